import { tmpdir } from "node:os";
import { join } from "node:path";
import { OCR_TIME_FACTOR } from "../../contract/ceilings.ts";
import { needsProgram, type Step } from "../../contract/steps.ts";
import type { Engine, Job, Packed, Watch } from "../engine.ts";
import { runBatch } from "../pipeline/batches.ts";
import { inspectJob } from "../pipeline/inspect-job.ts";
import { runJob } from "../pipeline/run-job.ts";
import type { RunOutput } from "../pipeline/run-operation.ts";
import type { Runner } from "../pipeline/runner.ts";
import type { Programs } from "../programs/locate.ts";
import type { Update } from "./messages.ts";
import { sandboxPool } from "./pool.ts";
import { NativeCrash, type PerformOptions, type Sandbox, type SandboxSetup } from "./sandbox.ts";

export interface EngineSetup extends Pick<SandboxSetup, "entry" | "environment"> {
  programs: Programs;
  scratchPrefix?: string;
  /** Told of a crash that the task survives, by running again. */
  onCrash?(error: Error): void;
  /** Inspection has processes of its own, so that creating a task never waits behind a long task. */
  inspectors: number;
  /** How long a create may wait for a free inspector. */
  inspectionWaitSeconds?: number;
  workers: number;
  /** Separate processes for OCR, so that no other work waits behind it. If unset, OCR shares `workers`. */
  ocrWorkers?: number;
  /** How long an idle OCR process is kept. By default, for ever. */
  ocrIdleSeconds?: number;
  /** The limits of one attempt at a job or batch. OCR gets `OCR_TIME_FACTOR` times as long, and enough memory. */
  seconds: number;
  memoryMb: number;
}

export interface SandboxedEngine extends Engine {
  warm(): void;
  close(): Promise<void>;
}

const INSPECTION_SECONDS = 20;
/** With the inspection itself, this stays inside API Gateway's 29 seconds. */
const INSPECTION_WAIT_SECONDS = 8;
const INSPECTION_MEMORY_MB = 1024;
/** OCR of one page may need 1.2 GB on top of its document, whatever the limit for other work. */
const LEAST_OCR_MEMORY_MB = 1800;
/** With its models loaded, an OCR sandbox is larger than the usual limit for keeping a sandbox. */
const RETIRE_OCR_ABOVE_MB = 600;
/** The share of a run's time after which it should settle for what it has. */
const DEADLINE_SHARE = 0.85;
/** A run gets at least this long past its deadline, since to kill it and start another process takes time too. */
const LEAST_GRACE_MS = 2000;
/** Long enough to be worth a message, and short enough that other callers soon get their turn. */
const BATCH_SECONDS = 10;
/** Keeps a batch well inside an attempt: a time estimate can be several times too low, and a machine can be slow. */
const LEAST_BATCHES_IN_AN_ATTEMPT = 8;

/** The engine in child processes, under limits of time and memory. */
export function sandboxedEngine(setup: EngineSetup): SandboxedEngine {
  const { entry, environment, programs, memoryMb, onCrash, scratchPrefix = join(tmpdir(), "filemill-") } = setup;
  const common = { entry, environment, scratchPrefix };
  const inspectors = sandboxPool(
    setup.inspectors,
    { ...common, memoryMb: Math.min(memoryMb, INSPECTION_MEMORY_MB), youngHeapMb: 2 },
    { maxWaitSeconds: setup.inspectionWaitSeconds ?? INSPECTION_WAIT_SECONDS },
  );
  const workers = sandboxPool(setup.workers, { ...common, memoryMb });
  const forOcr = { ...common, memoryMb: Math.max(memoryMb, LEAST_OCR_MEMORY_MB), retireAboveMb: RETIRE_OCR_ABOVE_MB };
  const ocrWorkers = setup.ocrWorkers
    ? sandboxPool(setup.ocrWorkers, forOcr, { maxIdleSeconds: setup.ocrIdleSeconds })
    : workers;

  /** Lends a sandbox, and the time, for these steps. */
  function withRunner<T>(steps: Step[], watch: Watch | undefined, work: (runner: Runner) => Promise<T>): Promise<T> {
    const isOcr = needsProgram(steps, "tesseract");
    const seconds = Math.min(setup.seconds * (isOcr ? OCR_TIME_FACTOR : 1), watch?.seconds ?? Infinity);
    return (isOcr ? ocrWorkers : workers).borrow((sandbox) => {
      const began = Date.now();
      const terms = { killAt: began + seconds * 1000, seconds, signal: watch?.signal };
      return work({
        programs,
        deadline: began + seconds * DEADLINE_SHARE * 1000,
        batchSeconds: Math.min(BATCH_SECONDS, seconds / LEAST_BATCHES_IN_AN_ATTEMPT),
        perform: performerIn(sandbox, terms, onCrash),
        performPart: (first) =>
          outlivingPdfium(first, onCrash, (run) => sandbox().perform({ kind: "part", run }, terms) as Promise<Packed>),
      });
    });
  }

  return {
    inspect: (job) => inspectors.borrow((sandbox) => inspectIn(sandbox, job, INSPECTION_SECONDS)),
    inspectAsWork: (job, watch) =>
      (setup.workers > 0 ? workers : ocrWorkers).borrow((sandbox) =>
        inspectIn(sandbox, job, Math.max(INSPECTION_SECONDS, setup.seconds), watch?.signal),
      ),
    run: (job, watch) =>
      withRunner(job.steps.slice(job.earlier?.step, job.until), watch, (runner) => runJob(job, runner, watch)),
    runBatch: (job, watch) =>
      withRunner(job.steps.slice(job.step, job.step + 1), watch, (runner) => runBatch(job, runner, watch?.signal)),
    warm() {
      inspectors.warm();
      (setup.workers > 0 ? workers : ocrWorkers).warm();
    },
    async close() {
      await Promise.all([inspectors.close(), workers.close(), ocrWorkers.close()]);
    },
  };
}

function inspectIn(sandbox: () => Sandbox, job: Job, seconds: number, signal?: AbortSignal): Promise<void> {
  const terms = { killAt: Date.now() + seconds * 1000, seconds, signal };
  return inspectJob(job, (inspection, onStep) => {
    const onUpdate = (update: Update) => update.kind === "checking" && onStep(update.step);
    return sandbox().perform({ kind: "inspect", inspection }, { ...terms, onUpdate }) as Promise<number>;
  });
}

function performerIn(
  sandbox: () => Sandbox,
  terms: PerformOptions,
  onCrash: EngineSetup["onCrash"],
): Runner["perform"] {
  return (run, hooks) => {
    const grace = Math.max(LEAST_GRACE_MS, (run.deadline - Date.now()) * (1 / DEADLINE_SHARE - 1));
    const settleAt = run.deadline < run.jobDeadline ? Math.min(terms.killAt, run.deadline + grace) : terms.killAt;
    const onUpdate = (update: Update) => {
      if (update.kind === "pages") hooks.onPages(update.done, update.total);
      if (update.kind === "file") hooks.onFile(update.index);
      if (update.kind === "fallback") void hooks.onFallback(update.output);
    };
    const options = { ...terms, settleAt, onUpdate };
    return outlivingPdfium(
      run,
      onCrash,
      (each) => sandbox().perform({ kind: "run", run: each }, options) as Promise<RunOutput>,
    );
  };
}

/** A file that crashes the native PDFium takes its sandbox along. The WebAssembly build only fails on that page. */
async function outlivingPdfium<Run extends { programs: Programs }, T>(
  run: Run,
  onCrash: EngineSetup["onCrash"],
  perform: (run: Run) => Promise<T>,
) {
  try {
    return await perform(run);
  } catch (error) {
    if (!(error instanceof NativeCrash) || !run.programs.pdfium) throw error;
    onCrash?.(error);
    return perform({ ...run, programs: { ...run.programs, pdfium: undefined } });
  }
}
