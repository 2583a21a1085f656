// A job from start to end in one process, for a caller that has no queue to spread its batches.
import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { inParallel } from "../../in-parallel.ts";
import type { Engine, Handover, Job, Packed, Results, Watch } from "../engine.ts";
import { newPathIn } from "./packed.ts";
import { sum } from "./parts.ts";

export async function runWhole(engine: Engine, job: Job, watch: Watch = {}, batchesAtOnce = 1): Promise<Results> {
  let outcome = await engine.run(job, watch);
  while (!("download" in outcome)) {
    const batchOutputs = await runBatches(engine, outcome, job, watch, batchesAtOnce);
    outcome = await engine.run({ ...job, earlier: outcome, batchOutputs }, watch);
  }
  return outcome;
}

/** The first error aborts the other batches, and is thrown only after they have all stopped writing. */
async function runBatches(engine: Engine, handover: Handover, job: Job, watch: Watch, atOnce: number) {
  const { step, batches = [] } = handover;
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(watch.signal ? [watch.signal] : [])]);
  const progress = { step, done: 0, total: sum(batches.map(({ pages }) => pages)) };
  const outputs: Packed[] = [];
  watch.onProgress?.({ ...progress });
  await inParallel([...batches.entries()], atOnce, async ([index, { bytes, pages }]) => {
    try {
      signal.throwIfAborted();
      const start = handover.bytes + sum(batches.slice(0, index).map((batch) => batch.bytes));
      const input = { path: newPathIn(job.folder), bytes };
      const batch = createReadStream(handover.path, { start, end: start + bytes - 1 });
      await pipeline(batch, createWriteStream(input.path, { mode: 0o600 }));
      outputs[index] = await engine.runBatch({ ...job, step, input }, { signal });
      progress.done += pages;
      watch.onProgress?.({ ...progress });
    } catch (error) {
      failed.abort(error);
    }
  });
  signal.throwIfAborted();
  return outputs;
}
