import { cpSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { cachedFolder } from "../cache.ts";
import { type Cpu, installedPackages, type LockedPackages } from "../locked-packages.ts";

/** Puts sharp, with its binary for Lambda on this processor and no other, into a `node_modules` folder. */
export function copySharp(sharp: LockedPackages, cpu: Cpu, modules: string): void {
  const installed = installedPackages(sharp, cpu);
  if (!existsSync(join(installed, "@img", `sharp-linux-${cpu}`))) {
    throw new Error(`npm left out sharp's binary for Linux on ${cpu}. Use npm 10.4 or later, and delete ${installed}.`);
  }
  // npm tells glibc from musl only where the lock file does, and installs the WebAssembly build on any platform.
  const isForLambda = (path: string) => !/^sharp-.*(musl|wasm32)|^@emnapi$/.test(basename(path));
  cpSync(installed, modules, { recursive: true, filter: isForLambda });
}

export const sharpLayerFolder = (sharp: LockedPackages): string =>
  cachedFolder("sharp-layer", sharp, (folder) => copySharp(sharp, "x64", join(folder, "nodejs", "node_modules")));
