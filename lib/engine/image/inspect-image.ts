import type { Job } from "../job.ts";
import { formatFor } from "./convert-image.ts";
import { undecodable } from "./faults.ts";
import { openImage, pagesOf } from "./read/source.ts";
import { plannedSize, type ResultFormat, TARGETS } from "./targets.ts";

/** The check of a create: the limits from the headers first, then a decoding whose pixels are thrown away. */
export async function inspectImage(job: Job): Promise<void> {
  const source = await openImage(job.bytes, job.format);
  if (job.operation === "convert-image") plannedSize(source, TARGETS[formatFor(job)], job.options);
  if (job.operation === "image-to-webp") plannedSize(source, TARGETS.webp, job.options);
  if (job.operation === "compress-image") plannedSize(source, TARGETS[job.format as ResultFormat], job.options);
  for (const page of job.operation === "convert-to-pdf" ? await pagesOf(source) : [source])
    await page.verify().catch(undecodable);
}
