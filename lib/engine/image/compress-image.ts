import type { Job, Output, Workbench } from "../job.ts";
import { convertImage } from "./convert-image.ts";

export async function compressImage(job: Job<"compress-image">, workbench: Workbench): Promise<Output> {
  const format = job.format as "jpeg" | "png" | "webp";
  const options = { ...job.options, format };
  const output = await convertImage({ ...job, operation: "convert-image", options }, workbench);
  if (output.bytes.length < job.bytes.length) return output;
  return { ...output, bytes: job.bytes, notes: [{ code: "already_optimal", message: "The image is already small." }] };
}
