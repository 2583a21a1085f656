// Forces a garbage collection after a run. V8 would otherwise keep the run's files, and its instances of PDFium, until
// several more runs had ended.
import { MB } from "../../contract/ceilings.ts";

/** `external` counts WebAssembly memory too. */
const WORTH_COLLECTING = { arrayBuffers: 8 * MB, external: 24 * MB };
/** A collection keeps every core busy, so it waits while the parent stores the result. */
const DELAY_MS = 70;

let timer: NodeJS.Timeout | undefined;

export function releaseMemorySoon(): void {
  timer ??= setTimeout(releaseMemoryNow, DELAY_MS).unref();
}

/** Does what `releaseMemorySoon` put off, if anything, so that the next run starts with its whole limit. */
export function releaseMemoryNow(): void {
  if (!timer) return;
  clearTimeout(timer);
  timer = undefined;
  const { arrayBuffers, external } = process.memoryUsage();
  if (arrayBuffers > WORTH_COLLECTING.arrayBuffers || external > WORTH_COLLECTING.external) globalThis.gc?.();
}
