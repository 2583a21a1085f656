import type { Job, Output, Workbench } from "../job.ts";
import { sharp } from "./sharp.ts";

export async function convertImage(job: Job<"convert-image">, _workbench: Workbench): Promise<Output> {
  const { format = job.format === "webp" ? "png" : "webp", quality, maxWidth, maxHeight } = job.options;
  const { data, info } = await sharp(job.bytes, { autoOrient: true })
    .resize(maxWidth, maxHeight, { fit: "inside", withoutEnlargement: true })
    .toFormat(format, { quality })
    .toBuffer({ resolveWithObject: true });
  return { bytes: data, format, notes: [], width: info.width, height: info.height };
}
