import { availableParallelism, totalmem } from "node:os";
import { MB } from "../contract/ceilings.ts";
import type { LocalSettings } from "../contract/settings.ts";
import type { Programs } from "../engine/programs/locate.ts";
import { type SandboxedEngine, sandboxedEngine } from "../engine/sandbox/sandboxed-engine.ts";
import { packagePath } from "../package-path.ts";
import type { Log } from "../service/ports.ts";
import { clearedScratchPrefix } from "./scratch.ts";

export const sandboxEntry = () => packagePath("dist/sandbox.js");

/** A page may need 1.2 GB, so by default OCR can take at most half of the memory. */
const MEMORY_FOR_AN_OCR_WORKER = 2400 * MB;
/** An idle OCR process is ended after this long: its models take much memory, and are quick to load again. */
const OCR_IDLE_SECONDS = 30;

export function ocrWorkersOf({ workers, ocrWorkers }: Pick<LocalSettings, "workers" | "ocrWorkers">): number {
  // Without a container's limit, Node gives 0 or a huge number.
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return ocrWorkers ?? Math.min(workers, Math.max(1, Math.floor(memory / MEMORY_FOR_AN_OCR_WORKER)));
}

export function localEngine(settings: LocalSettings, programs: Programs, log: Log): SandboxedEngine {
  return sandboxedEngine({
    entry: sandboxEntry(),
    programs,
    onCrash: (error) => log.warn("Run repeated", { error }),
    scratchPrefix: clearedScratchPrefix(settings.dataDir),
    inspectors: Math.min(4, availableParallelism()),
    workers: settings.workers,
    ocrWorkers: ocrWorkersOf(settings),
    ocrIdleSeconds: OCR_IDLE_SECONDS,
    seconds: settings.workerSeconds,
    memoryMb: settings.workerMemoryMb,
  });
}
