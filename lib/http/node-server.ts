import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { App } from "./app.ts";
import type { Arrival } from "./door.ts";

/** 20 MB in this time is about 35 KB a second. */
const UPLOAD_SECONDS = 600;

/** Serves the app from Node's own HTTP server, as the local server and the Web Function do. */
export async function listen(
  app: App,
  { port, host }: { port: number; host: string },
  arrivalOf: (incoming: IncomingMessage) => Arrival,
): Promise<Server> {
  const listener = getRequestListener(
    (request, { incoming }) => app.fetch(request, arrivalOf(incoming as IncomingMessage)),
    {
      overrideGlobalObjects: false,
    },
  );
  // An idle connection outlasts a proxy's usual 60 s, or the proxy would reuse one just as it closes.
  const timeouts = { requestTimeout: UPLOAD_SECONDS * 1000, headersTimeout: 70_000, keepAliveTimeout: 65_000 };
  const server = createServer(timeouts, listener).listen({ port, host, backlog: 2048 });
  await once(server, "listening");
  return server;
}

/** Lets requests under way finish, for a while. */
export async function stopListening(server: Server, graceMilliseconds: number): Promise<void> {
  const closed = once(server.close(), "close");
  const closeIdle = setInterval(() => server.closeIdleConnections(), 50);
  const closeAll = setTimeout(() => server.closeAllConnections(), graceMilliseconds);
  await closed;
  clearInterval(closeIdle);
  clearTimeout(closeAll);
}
