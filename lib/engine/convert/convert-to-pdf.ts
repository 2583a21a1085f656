import { PDFDocument } from "pdf-lib";
import { sharp } from "../image/sharp.ts";
import type { Job, Output, Workbench } from "../job.ts";

export async function convertToPdf(job: Job<"convert-to-pdf">, _workbench: Workbench): Promise<Output> {
  const document = await PDFDocument.create();
  const image = await document.embedPng(await sharp(job.bytes, { autoOrient: true }).png().toBuffer());
  document.addPage([image.width, image.height]).drawImage(image);
  return { bytes: Buffer.from(await document.save()), format: "pdf", notes: [], pages: 1 };
}
