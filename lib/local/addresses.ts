import { join } from "node:path";

export const adminTokenPath = (dataDir: string) => join(dataDir, "admin-token");

/** How this machine reaches a server that listens on `host`. */
export function localOrigin(host: string, port: number): string {
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}
