import { facts } from "../facts.ts";
import type { Sheet, Viewable } from "./viewable.ts";

/** A worker for each document: ending it frees the memory, and stops a page that takes too long. */
export async function openPdf(blob: Blob): Promise<Viewable> {
  const worker = new Worker(`${facts.sitePath}/assets/${PDF_WORKER_FILE}`, { type: "module" });
  const broken = new Promise<never>((_, reject) => worker.addEventListener("error", reject));

  function ask<Answer>(question: Blob | number): Promise<Answer> {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage(question, [port2]);
    const answered = new Promise<Answer>((resolve, reject) => {
      port1.onmessage = ({ data }) => (data instanceof Error ? reject(data) : resolve(data));
    });
    return Promise.race([answered, broken]).finally(() => port1.close());
  }

  const pages = await ask<number>(blob).catch((error) => {
    worker.terminate();
    throw error;
  });
  return {
    pages,
    sheet: (index) => ask<Sheet>(index).catch(() => ({ kind: "none", why: "This page cannot be shown here." })),
    close: () => worker.terminate(),
  };
}
