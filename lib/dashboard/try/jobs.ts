import { signal } from "@preact/signals";
import { FilemillClient, type ProcessedFile, type Progress, type TaskRequest } from "../../client/index.ts";
import type { InputFormat } from "../../contract/formats.ts";
import { API_URL } from "../facts.ts";
import { firstOrderFor, guessFormat, type Order } from "./orders.ts";

export type Run =
  | { state: "running"; progress?: Progress; cancel(): void }
  | { state: "done"; order: Order; result: ProcessedFile; blob: Blob }
  | { state: "failed"; error: Error; at: number };

/** A chosen file, and what has become of it. */
export interface Job {
  id: number;
  file: File;
  format?: InputFormat;
  order: Order;
  run?: Run;
}

// These outlive a visit to another page, and nothing more: no file or key is stored in the browser.
export const jobs = signal<Job[]>([]);
export const chosenId = signal(0);
export const apiKey = signal("");

/** A short wait is sat out. A longer one is shown, and trying again is left to the user. */
const RETRIES = { retries: 2, patienceSeconds: 4 };

let lastId = 0;
let lastInLine = Promise.resolve();

export async function addFiles(files: File[]): Promise<void> {
  const formats = await Promise.all(files.map(guessFormat));
  const added = files.map((file, at) => ({
    id: ++lastId,
    file,
    format: formats[at],
    order: firstOrderFor(formats[at]),
  }));
  jobs.value = [...jobs.value, ...added];
  chosenId.value = added[0]?.id ?? chosenId.value;
}

export function changeJob(id: number, change: Partial<Job>): void {
  jobs.value = jobs.value.map((job) => (job.id === id ? { ...job, ...change } : job));
}

export function removeJob({ id, run }: Job): void {
  if (run?.state === "running") run.cancel();
  jobs.value = jobs.value.filter((job) => job.id !== id);
}

/** One at a time, which every preset of limits allows. */
export function runJob({ id, file }: Job, order: Order): void {
  const stop = new AbortController();
  const report = (run: Run) => stop.signal.aborted || changeJob(id, { run });
  const cancel = () => {
    stop.abort();
    changeJob(id, { run: undefined });
  };
  changeJob(id, { order, run: { state: "running", cancel } });

  lastInLine = lastInLine.then(async () => {
    try {
      const client = new FilemillClient({ url: API_URL, apiKey: apiKey.value.trim() || undefined, ...RETRIES });
      const result = await client.process(file, { operation: order.operation, ...order.options } as TaskRequest, {
        signal: stop.signal,
        onProgress: (progress) => report({ state: "running", progress, cancel }),
      });
      report({ state: "done", order, result, blob: new Blob([result.bytes], { type: result.mediaType }) });
    } catch (error) {
      report({ state: "failed", error: error as Error, at: Date.now() });
    }
  });
}
