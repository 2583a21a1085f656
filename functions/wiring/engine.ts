import { mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Engine } from "../../lib/engine/engine.ts";
import { type EngineSetup, sandboxedEngine } from "../../lib/engine/sandbox/sandboxed-engine.ts";

/** All of a bundle's modules lie in this one folder. */
export const BUNDLE_FOLDER = dirname(fileURLToPath(import.meta.url));

/** Memory kept for the function's own process, which streams the files and makes the ZIP. */
const RESERVED_MB = 400;

/** What Node needs to start on Lambda and to find the sharp layer. Credentials are not among them. */
const PASSED_ON = ["LD_LIBRARY_PATH", "NODE_PATH"];

type Work = Partial<
  Pick<EngineSetup, "inspectors" | "workers" | "ocrWorkers" | "programs" | "seconds" | "memoryMb" | "onCrash">
>;

export function functionEngine(work: Work): Engine {
  // Lambda keeps /tmp when it restarts a function that timed out or crashed.
  const scratch = join(tmpdir(), "filemill");
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  const engine = sandboxedEngine({
    entry: join(BUNDLE_FOLDER, "sandbox.mjs"),
    environment: Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name] ?? ""])),
    scratchPrefix: join(scratch, "sandbox-"),
    programs: {},
    inspectors: 0,
    workers: 0,
    seconds: 0,
    memoryMb: Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE) - RESERVED_MB,
    ...work,
  });
  engine.warm();
  return engine;
}
