import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { MB } from "../../contract/ceilings.ts";

export interface Invocation {
  /** Fixed words and fixed file names only: never a user's text. */
  args: readonly string[];
  /** A private folder. The program runs in it. */
  folder: string;
  /** In epoch milliseconds. */
  deadline: number;
  maxOutputBytes?: number;
  /** For a secret, since arguments show in the list of processes, or for commands to a program that waits for them. */
  stdin?: string | Readable;
  /** Gets the standard output as it comes. */
  onOutput?(chunk: Buffer): void;
  /** Fixed settings, for a program that takes them only from its environment. */
  variables?: Readonly<Record<string, string>>;
  /** Ends the program once its result is no longer wanted. */
  signal?: AbortSignal;
}

export interface ProgramExit {
  /** Null if a signal ended it. */
  status: number | null;
  /** Why it was killed, if it was killed here. */
  stopped?: "deadline" | "output_limit" | "aborted";
  stdout: Buffer;
  /** For the log, never for a caller. */
  stderr: string;
}

const STDERR_KEPT = 16 * 1024;

/** Lets the sandbox count each program's memory, and end it if the process that started it dies. */
export const programEvents = new EventEmitter<{ started: [group: number]; ended: [group: number] }>();

// Folders are made and removed synchronously, or the next program would wait for several turns of a busy event loop.
export const newPrivateFolder = () => mkdtempSync(join(tmpdir(), "filemill-"));
export const removeFolder = (folder: string) => rmSync(folder, { recursive: true, force: true });

export async function withPrivateFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = newPrivateFolder();
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}

/** The one way to start a program: no shell, an empty environment, and a process group that dies at the deadline. */
export function runProgram(path: string, invocation: Invocation): Promise<ProgramExit> {
  const { args, folder, deadline, stdin, onOutput, variables, signal, maxOutputBytes = 512 * MB } = invocation;
  // Ghostscript's -dSAFER still lets a document read and write TMPDIR, so point TMPDIR at the private folder.
  const child = spawn(path, args, {
    cwd: folder,
    env: { ...variables, TMPDIR: folder },
    detached: true,
    stdio: "pipe",
  });
  // A program may end without reading its input.
  child.stdin.on("error", () => {});
  if (typeof stdin === "object") stdin.pipe(child.stdin);
  else child.stdin.end(stdin);
  const { pid } = child;
  if (pid) programEvents.emit("started", pid);

  const chunks: Buffer[] = [];
  let outputBytes = 0;
  let stderr = "";
  let stopped: ProgramExit["stopped"];
  const stop = (why: ProgramExit["stopped"]) => {
    stopped ??= why;
    if (pid) killGroup(pid);
  };
  const timer = timerFor(deadline, () => stop("deadline"));
  const abort = () => stop("aborted");
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  child.stdout.on("data", (chunk: Buffer) => {
    outputBytes += chunk.length;
    if (outputBytes > maxOutputBytes) stop("output_limit");
    else chunks.push(chunk);
    onOutput?.(chunk);
  });
  child.stderr.on("data", (chunk: Buffer) => {
    stderr = (stderr + chunk).slice(-STDERR_KEPT);
  });

  return new Promise<ProgramExit>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) => resolve({ status, stopped, stdout: Buffer.concat(chunks), stderr }));
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    if (pid) programEvents.emit("ended", pid);
  });
}

/** Node would fire a timer at once if its delay did not fit in 31 bits. */
export const timerFor = (deadline: number, act: () => void) =>
  setTimeout(act, Math.min(Math.max(0, deadline - Date.now()), 2 ** 31 - 1));

export function killGroup(group: number): void {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
