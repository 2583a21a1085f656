import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { accepts } from "hono/accepts";
import type { Exchange } from "../door.ts";

/** Written by `bin/build-site.mjs`. Each of `files` lies beside it, gzipped, as `<name>.gz`. */
export interface Manifest {
  script: string;
  /** What `script` imports before it can run. */
  preloads: string[];
  style: string;
  font: string;
  icon: string;
  files: string[];
}

const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
};

export function builtSite(folder: string) {
  let kept: Manifest | undefined;
  async function manifest(): Promise<Manifest> {
    kept ??= JSON.parse(await readFile(join(folder, "manifest.json"), "utf8")) as Manifest;
    return kept;
  }

  /** Only a name that the manifest lists ever reaches the disk. */
  async function asset(name: string) {
    const mediaType = MEDIA_TYPES[extname(name)];
    if (!mediaType || !(await manifest()).files.includes(name)) return undefined;
    return { mediaType, gzipped: await readFile(join(folder, `${name}.gz`)) };
  }
  return { manifest, asset };
}

/** No door compresses for us, so everything is kept compressed, and expanded for the rare client that needs it. */
export async function sendCompressed(exchange: Exchange, gzipped: Buffer, headers: Record<string, string>) {
  const takesGzip =
    accepts(exchange, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" }) === "gzip";
  const body = takesGzip ? gzipped : await promisify(gunzip)(gzipped);
  return exchange.body(new Uint8Array(body), 200, {
    ...headers,
    ...(takesGzip && { "Content-Encoding": "gzip" }),
    "Content-Length": String(body.length),
    Vary: "Accept-Encoding",
  });
}
