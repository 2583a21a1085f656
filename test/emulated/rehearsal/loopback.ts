import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";

export type Handler = (incoming: IncomingMessage, outgoing: ServerResponse) => Promise<unknown>;

export async function serveOnLoopback(port: number, handle: Handler) {
  const server = createServer((incoming, outgoing) => handle(incoming, outgoing).catch(() => outgoing.destroy()));
  // A client must never find that a connection was closed just as it reused it.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Starts the same request at another origin. The caller sends its body. */
export function onward(incoming: IncomingMessage, origin: string, headers: OutgoingHttpHeaders) {
  const sent = request(origin, { method: incoming.method, path: incoming.url, headers, agent: false });
  sent.on("error", () => {});
  const answered = once(sent, "response").then(([answer]) => answer as IncomingMessage);
  answered.catch(() => {});
  return { sent, answered };
}

export function relay(answer: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { connection: _, "keep-alive": __, ...headers } = answer.headers;
  return pipeline(answer, outgoing.writeHead(answer.statusCode, headers));
}
