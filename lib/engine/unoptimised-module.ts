import { setFlagsFromString } from "node:v8";
import { isSecondThreadBusy } from "./second-thread.ts";

/** With this flag, Node 20 optimises WebAssembly only by dynamic tiering, which each module has or lacks for good. */
export const ONLY_DYNAMIC_TIERING = "--no-wasm-tier-up";

/** Compiles WebAssembly so that it is never optimised, where Node allows that. */
export function unoptimisedModule(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module {
  // Flags hold for the whole process, so they would also catch a module that the second thread is compiling.
  if (!process.execArgv.includes(ONLY_DYNAMIC_TIERING) || isSecondThreadBusy()) return new WebAssembly.Module(bytes);
  setFlagsFromString("--no-wasm-dynamic-tiering");
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    setFlagsFromString("--wasm-dynamic-tiering");
  }
}
