import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { LockedPackages } from "../../../layers/locked-packages.ts";
import { packagePath } from "../../package-path.ts";

/** What a bundle needs beside its own modules. */
export interface Needs {
  /** It parses files, and so ships the sandbox, the WebAssembly packages and, as a rule, the sharp layer. */
  engine?: boolean;
  /** The layer with its programs. No function has room for both. */
  programs?: "ghostscript" | "ocr";
  site?: boolean;
}

/** One for each file in `functions`. */
export const BUNDLES = {
  "create-task": { engine: true },
  "get-task": {},
  download: {},
  site: { site: true },
  "pdf-worker": { engine: true, programs: "ghostscript" },
  "image-worker": { engine: true },
  "ocr-worker": { engine: true, programs: "ocr" },
  courier: {},
  sweep: {},
  "dead-letters": {},
  web: { engine: true, site: true },
} satisfies Record<string, Needs>;

export type BundleName = keyof typeof BUNDLES;

export const needsOf = (name: BundleName): Needs => BUNDLES[name];

/** What the build leaves for synthesis, which may run from an installed package with no source and no bundler. */
export interface Manifest {
  /** Each bundle's modules. Bundles share most of them. */
  modules: Record<BundleName, string[]>;
  sharp: LockedPackages;
  /** The packages that hold WebAssembly or an addon. They find it beside their own files, so they ship as they are. */
  unbundled: LockedPackages;
}

export const BUILT_FOLDER = packagePath("dist/functions");
export const MANIFEST_FILE = join(BUILT_FOLDER, "manifest.json");

export function readManifest(): Manifest {
  if (!existsSync(MANIFEST_FILE)) throw new Error("The functions are not built. Run: npm run build:functions");
  return JSON.parse(readFileSync(MANIFEST_FILE, "utf8"));
}
