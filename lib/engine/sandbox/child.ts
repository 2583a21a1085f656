// The entry point of a sandbox process: it takes one assignment at a time from its parent.
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isMainThread } from "node:worker_threads";
import { ServiceError } from "../../contract/errors.ts";
import { inspectFile } from "../pipeline/inspect-file.ts";
import { type RunHooks, runOperation } from "../pipeline/run-operation.ts";
import { runPart } from "../pipeline/run-part.ts";
import { renewStandby } from "../programs/ghostscript-standby.ts";
import { killGroup, programEvents } from "../programs/run-program.ts";
import { allowSecondThread, endRun, isSecondThreadBusy } from "../second-thread.ts";
import type { Assignment, Report } from "./messages.ts";
import { releaseMemoryNow, releaseMemorySoon } from "./release-memory.ts";

// Node makes `Buffer` a getter, which the parsers would call for every `instanceof`.
Object.defineProperty(globalThis, "Buffer", { value: Buffer, writable: true });

// The second thread starts from this file too, so no bundle needs another entry point.
// The events below never fire on that thread.
if (!isMainThread) void import("./shared-jobs.ts");
else if (availableParallelism() > 1) allowSecondThread(new URL(import.meta.url));

/** A sandbox counts as idle once the parent has had time to store its result, and to send it more work. */
const IDLE_AFTER_MS = 100;

let idleTimer: NodeJS.Timeout | undefined;
const programs = new Set<number>();
// Without a callback, a report to a parent that has just died would crash this process.
const report = (message: Report) => process.connected && process.send?.(message, () => {});

const hooks: RunHooks = {
  onPages: (done, total) => report({ kind: "pages", done, total }),
  onFile: (index) => report({ kind: "file", index }),
  // Resolves once it is sent: the work that follows may block this thread until the process is killed.
  onFallback: (output) =>
    new Promise((resolve) => process.send?.({ kind: "fallback", output } satisfies Report, () => resolve())),
};

programEvents.on("started", (group) => {
  programs.add(group);
  report({ kind: "program", group, running: true });
});
programEvents.on("ended", (group) => {
  programs.delete(group);
  report({ kind: "program", group, running: false });
});

async function perform(assignment: Assignment) {
  if (assignment.kind === "run") return runOperation(assignment.run, hooks);
  if (assignment.kind === "part") return runPart(assignment.run);
  return inspectFile(assignment.inspection, (step) => report({ kind: "checking", step }));
}

const retireIfBusy = () => isSecondThreadBusy() && report({ kind: "spent" });

process.on("message", async (assignment: Assignment) => {
  clearTimeout(idleTimer);
  releaseMemoryNow();
  try {
    return report({ kind: "done", output: await perform(assignment).finally(retireIfBusy) });
  } catch (error) {
    if (!(error instanceof ServiceError))
      return report({ kind: "threw", stack: String((error as Error)?.stack ?? error) });
    const { reason, message, field, cause } = error;
    return report({ kind: "refused", reason, message, field, cause: cause ? String(cause) : undefined });
  } finally {
    endRun();
    releaseMemorySoon();
    idleTimer = setTimeout(() => renewStandby().catch(() => {}), IDLE_AFTER_MS).unref();
  }
});

// Ignore these: a service manager signals every process, and the parent decides what happens to the current work.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

// Also after a crash: the parent may not have heard of the latest program.
process.on("exit", () => programs.forEach(killGroup));

process.on("disconnect", () => {
  programs.forEach(killGroup);
  const [, , privateFolder] = process.argv;
  if (privateFolder) rmSync(privateFolder, { recursive: true, force: true });
  process.exit();
});
