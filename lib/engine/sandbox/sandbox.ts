import { fork } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { MB } from "../../contract/ceilings.ts";
import { ServiceError } from "../../contract/errors.ts";
import { counted } from "../../contract/wording.ts";
import { killGroup } from "../programs/run-program.ts";
import { ONLY_DYNAMIC_TIERING } from "../unoptimised-module.ts";
import type { Assignment, Report, Update } from "./messages.ts";
import { startWatchdog } from "./watchdog.ts";

export interface SandboxSetup {
  /** The built `child.ts`. */
  entry: string;
  /** The path prefix of each sandbox's private folder. */
  scratchPrefix: string;
  memoryMb: number;
  /** A process that has grown beyond this gets no more work. */
  retireAboveMb?: number;
  /** V8's semi-space size; its young generation takes three times this. Less saves memory, but slows long work. */
  youngHeapMb?: number;
  /** Added to an otherwise empty environment: the process sees no credentials. */
  environment?: Record<string, string>;
}

export interface PerformOptions {
  /** In epoch milliseconds. Then the sandbox is killed. */
  killAt: number;
  /** An earlier time to kill it, if it has handed over a fallback by then. */
  settleAt?: number;
  /** The time limit to quote in the error message. */
  seconds: number;
  signal?: AbortSignal;
  onUpdate?(update: Update): void;
}

/** One child process, which can be stopped whatever it is doing. */
export interface Sandbox {
  /** If the sandbox is killed, the promise settles only after the process has ended and can write no more files. */
  perform(assignment: Assignment, terms: PerformOptions): Promise<unknown>;
  /** False once it has ended, is still busy with an old run, or has grown so large that a fresh one is better. */
  isFit(): boolean;
  end(): Promise<void>;
}

/** The process died of a fault in native code, rather than being killed. */
export class NativeCrash extends Error {}
const FAULT_SIGNALS = new Set<string | null>(["SIGSEGV", "SIGBUS", "SIGILL", "SIGTRAP", "SIGFPE", "SIGABRT"]);

const WATCH_EVERY_MS = 100;
const RETIRE_ABOVE = { mb: 450, shareOfLimit: 0.7 };
/**
 * Node 20 optimises code that has hardly run, spends long on inlining it, and garbage-collects a small heap again and
 * again. Later versions have a cheaper compiler for such code, and lack `--interrupt-budget`.
 */
const V8_TUNING = process.versions.node.startsWith("20.")
  ? [
      "--interrupt-budget=700000",
      "--max-inlined-bytecode-size-cumulative=300",
      "--wasm-tiering-budget=20000000",
      ONLY_DYNAMIC_TIERING,
      "--initial-old-space-size=64",
    ]
  : [];
/** By default glibc keeps freed memory: in an arena for each of libvips' threads, and in blocks of up to 32 MB. */
const FRUGAL_MALLOC = {
  MALLOC_ARENA_MAX: "2",
  MALLOC_MMAP_THRESHOLD_: String(4 * MB),
  MALLOC_TRIM_THRESHOLD_: String(8 * MB),
};

/** From glibc 2.35. A large picture's memory then costs a few page faults rather than thousands. */
const HUGE_PAGES = { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1" };

const tooCostly = (limit: string) =>
  new ServiceError("too_costly", `The file is too costly to work on: it needs more than ${limit}.`, { field: "file" });

export function startSandbox(setup: SandboxSetup): Sandbox {
  const { entry, scratchPrefix, memoryMb, youngHeapMb = 8, environment } = setup;
  const retireAboveMb = setup.retireAboveMb ?? Math.min(RETIRE_ABOVE.mb, RETIRE_ABOVE.shareOfLimit * memoryMb);
  const folder = mkdtempSync(scratchPrefix);
  const child = fork(entry, [folder], {
    env: { ...environment, ...FRUGAL_MALLOC, ...HUGE_PAGES, TMPDIR: folder },
    execArgv: [
      `--max-old-space-size=${memoryMb}`,
      `--max-semi-space-size=${youngHeapMb}`,
      "--expose-gc",
      // Code that one kind of file needs would otherwise be dropped while other kinds are worked on.
      "--no-flush-bytecode",
      ...V8_TUNING,
    ],
    serialization: "advanced",
    // Its own process group: if the child were killed with this process's group, it could not end its programs.
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const programs = new Set<number>();
  const watchdog = startWatchdog(folder);
  const tellWatchdog = () => watchdog.guard(child.pid ? [child.pid, ...programs] : []);
  tellWatchdog();
  let pending:
    | { resolve(output: unknown): void; reject(error: unknown): void; update(update: Update): void }
    | undefined;
  let alive = true;
  let isSpent = false;
  let stderr = "";
  let isOutOfHeap = false;

  child.stderr?.on("data", (text) => {
    isOutOfHeap ||= (stderr + text).includes("heap out of memory");
    stderr = (stderr + text).slice(-2000);
  });
  child.on("message", (report: Report) => {
    if (report.kind === "program") trackProgram(report.group, report.running);
    else if (report.kind === "spent") isSpent = true;
    else if (report.kind === "done") pending?.resolve(report.output);
    else if (report.kind === "refused") pending?.reject(new ServiceError(report.reason, report.message, report));
    else if (report.kind === "threw") stop(new Error(`The engine threw: ${report.stack}`));
    else pending?.update(report);
  });
  const ended = new Promise<void>((resolve) => {
    const finish = (error: unknown) => {
      stop(error);
      rm(folder, { recursive: true, force: true, maxRetries: 3 })
        .catch(() => {})
        .then(watchdog.dismiss)
        .then(resolve);
    };
    child.on("error", finish);
    child.on("close", (status, signal) => {
      const message = `The engine's process ended with ${signal ?? status}. ${stderr}`;
      const crash = FAULT_SIGNALS.has(signal) ? new NativeCrash(message) : new Error(message);
      finish(isOutOfHeap ? tooCostly(`${memoryMb} MB of memory`) : crash);
    });
  });

  function trackProgram(group: number, running: boolean) {
    // The report may still have been on its way when the sandbox was killed.
    if (running && !alive) return killGroup(group);
    programs[running ? "add" : "delete"](group);
    tellWatchdog();
  }

  function stop(why: unknown) {
    // A program that has only just started may not have been reported yet, and a killed sandbox never will report it.
    // Frozen first, so that it starts no other meanwhile.
    if (alive && child.kill("SIGSTOP")) for (const pid of childrenOf(child.pid)) killStarting(pid);
    alive = false;
    child.kill("SIGKILL");
    programs.forEach(killGroup);
    programs.clear();
    pending?.reject(why);
  }

  const megabytes = () => [child.pid, ...programs].reduce((sum: number, pid) => sum + residentMb(pid), 0);

  return {
    perform(assignment, { killAt, settleAt = killAt, seconds, signal, onUpdate }) {
      let fallback: unknown;
      const update = (update: Update) => {
        if (update.kind === "fallback") fallback = update.output;
        onUpdate?.(update);
      };
      const watch = setInterval(() => {
        if (Date.now() >= (fallback ? settleAt : killAt)) {
          if (fallback) pending?.resolve(fallback);
          stop(tooCostly(counted(Math.round(seconds), "second")));
        } else if (megabytes() > memoryMb) stop(tooCostly(`${memoryMb} MB of memory`));
      }, WATCH_EVERY_MS);
      const abort = () => stop(signal?.reason);
      signal?.addEventListener("abort", abort);
      return new Promise((resolve, reject) => {
        pending = { resolve, reject, update };
        signal?.throwIfAborted();
        // Check here too, since a series of short assignments could each end before the `watch` timer fires.
        if (Date.now() >= killAt) throw tooCostly(counted(Math.round(seconds), "second"));
        child.send(assignment);
      }).finally(async () => {
        pending = undefined;
        clearInterval(watch);
        signal?.removeEventListener("abort", abort);
        if (!alive) await ended;
      });
    },
    isFit: () => alive && !isSpent && megabytes() < retireAboveMb,
    end() {
      stop(new Error("The engine was stopped."));
      return ended;
    },
  };
}

/** A program that has only just been forked has no process group of its own yet. */
function killStarting(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
  killGroup(pid);
}

/** None where there is no /proc. */
function childrenOf(pid: number | undefined): number[] {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, "latin1").split(" ").filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

/** 0 where there is no /proc; there only the JavaScript heap is limited. */
function residentMb(pid: number | undefined): number {
  try {
    return (Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0) * 1024) / MB;
  } catch {
    return 0;
  }
}
