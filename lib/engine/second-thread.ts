// Lets one run use two cores. Jobs wait in one queue: the second thread takes them from the front, and the main thread
// from the back whenever it has nothing else to do. Where no second thread is allowed, the main thread does them all.
import { EventEmitter } from "node:events";
import { performance } from "node:perf_hooks";
import { setImmediate, setTimeout } from "node:timers/promises";
import { parentPort, Worker } from "node:worker_threads";

/** The main thread helps for this long before it looks for work of its own again. */
const HELPING_MS = 20;

interface Request {
  id: number;
  name: string;
  input: unknown;
  /** One shared number. The thread that changes it from 0 does the job. */
  claim: Int32Array;
}
type Reply = { id: number; output: unknown } | { id: number; threw: true };

interface Job extends Request {
  /** Whether the job is on offer to the second thread. If not, only the main thread may do it. */
  isOffered: boolean;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

/** On both threads, `ended` says that what was kept for the run can go. */
export const runEvents = new EventEmitter<{ ended: [] }>();

const functions = new Map<string, (input: never) => unknown>();
const unfinished = new Map<number, Job>();
let entry: URL | undefined;
let thread: Worker | undefined;
let lastId = 0;
let isHelping = false;

/**
 * Makes a function callable on whichever thread is free; `sandbox/shared-jobs.ts` must import its module. Input and
 * output may be copied on the way, so they must be plain data, and a Buffer may arrive as a Uint8Array.
 */
export function onEitherThread<Input, Output>(name: string, work: (input: Input) => Output | Promise<Output>) {
  functions.set(name, work);
  return (input: Input, { mayLeaveThread = true } = {}) =>
    new Promise<Output>((resolve, reject) => {
      const claim = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
      const request = { id: ++lastId, name, input, claim };
      const helper = mayLeaveThread ? startedThread() : undefined;
      helper?.postMessage(request);
      unfinished.set(request.id, { ...request, isOffered: helper !== undefined, resolve, reject });
      void help();
    });
}

/** `module` must call `serveJobs` when it is loaded in a worker thread. The thread starts with the first job. */
export function allowSecondThread(module: URL): void {
  entry = module;
}

export const hasSecondThread = () => entry !== undefined;

/** Whether a run has left the second thread work. If that is native code, only the process's end stops it. */
export const isSecondThreadBusy = () => [...unfinished.values()].some(({ isOffered }) => isOffered);

/** Drops the jobs that a failed run left behind. */
export function endRun(): void {
  unfinished.clear();
  thread?.postMessage("ended");
  runEvents.emit("ended");
}

/** The second thread's side. */
export function serveJobs(): void {
  let previous = Promise.resolve();
  const serve = async (request: Request | "ended") => {
    if (request === "ended") return void runEvents.emit("ended");
    if (!claims(request)) return;
    const { id } = request;
    const reply: Reply = await perform(request).then(
      (output) => ({ id, output }),
      () => ({ id, threw: true }),
    );
    parentPort?.postMessage(reply);
  };
  parentPort?.on("message", (request) => {
    previous = previous.then(() => serve(request));
  });
}

const claims = ({ claim }: Request) => Atomics.compareExchange(claim, 0, 0, 1) === 0;
const isUnclaimed = ({ claim }: Request) => Atomics.load(claim, 0) === 0;

async function perform({ name, input }: Request): Promise<unknown> {
  const work = functions.get(name);
  if (!work) throw new Error(`The module of the job ${name} is not loaded.`);
  return work(input as never);
}

function startedThread(): Worker | undefined {
  if (thread || !entry) return thread;
  thread = new Worker(entry);
  thread.on("message", (reply: Reply) => {
    const job = unfinished.get(reply.id);
    // An error loses its class between threads, so the main thread repeats the job to throw the original error.
    if ("threw" in reply) return job && takeBack(job);
    unfinished.delete(reply.id);
    job?.resolve(reply.output);
  });
  thread.on("error", (error) => console.error("The second thread failed.", error));
  thread.on("exit", () => {
    [thread, entry] = [undefined, undefined];
    for (const job of unfinished.values()) takeBack(job);
  });
  return thread;
}

function takeBack(job: Job): void {
  job.isOffered = false;
  void help();
}

/** The main thread's side. It runs while any job is unclaimed, or is the main thread's alone. */
async function help(): Promise<void> {
  if (isHelping) return;
  isHelping = true;
  for (let idleAt = -Infinity; ; ) {
    await setImmediate();
    const jobs = [...unfinished.values()];
    const own = jobs.find(({ isOffered }) => !isOffered);
    // The second thread is at work on the first job, or about to be.
    const spare = jobs.slice(1).findLast(isUnclaimed);
    if (own) await finish(own);
    else if (!spare) break;
    else if (performance.now() > idleAt + HELPING_MS) idleAt = (await isIdle()) ? performance.now() : -Infinity;
    else if (claims(spare)) await finish(spare);
  }
  isHelping = false;
}

function finish(job: Job): Promise<void> {
  unfinished.delete(job.id);
  return perform(job).then(job.resolve, job.reject);
}

/** Whether the event loop had to wait for a short timer, which it does only when nothing else is ready to run. */
async function isIdle(): Promise<boolean> {
  const before = performance.eventLoopUtilization();
  await setTimeout(1);
  return performance.eventLoopUtilization(before).idle > 0.2;
}
