// Builds dist/, which is what runs: Node 20 cannot run TypeScript itself.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import "./build-kernels.mjs";
import { buildSite } from "./build-site.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

// Build the site first: the date of dist/filemill.js, which is written last, marks the whole build as fresh.
await buildSite(root);

/** @type {import("esbuild").BuildOptions} */
const common = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
};

// One file that imports nothing, so that a page can load it without a bundler.
await build({ ...common, entryPoints: { client: "lib/client/index.ts" } });

rmSync(join(root, "dist", "chunks"), { recursive: true, force: true });
await build({
  ...common,
  entryPoints: {
    filemill: "bin/filemill.ts",
    sandbox: "lib/engine/sandbox/child.ts",
    "fetch-ocr": "bin/fetch-ocr.ts",
    cdk: "lib/stack/index.ts",
  },
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
});
