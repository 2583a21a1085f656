import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PDFDocument } from "pdf-lib";
import { ServiceError } from "../../contract/errors.ts";
import { selectPages } from "../../contract/page-ranges.ts";
import { sharp } from "../image/sharp.ts";
import type { Job, Output, Workbench } from "../job.ts";
import { runProgram, withPrivateFolder } from "../programs/run-program.ts";

export async function convertPdf(job: Job<"convert-pdf">, { programs, deadline }: Workbench): Promise<Output> {
  const { gs } = programs;
  if (!gs) throw new ServiceError("program_missing", "convert-pdf needs Ghostscript, which is not installed.");
  const { format, dpi } = job.options;
  const document = await PDFDocument.load(job.bytes);
  const pages = selectPages(job.options.pages, document.getPageCount()).slice(0, format === "text" ? undefined : 1);
  const { stdout } = await withPrivateFolder(async (folder) => {
    await writeFile(join(folder, "in.pdf"), await document.save());
    const device = format === "text" ? "txtwrite" : "png16m";
    const args = ["-q", "-dSAFER", `-sDEVICE=${device}`, `-r${dpi}`, `-sPageList=${pages}`, "-o", "-", "in.pdf"];
    return runProgram(gs, { args, folder, deadline });
  });
  const bytes = format === "text" ? stdout : await sharp(stdout).toFormat(format).toBuffer();
  return { bytes, format, notes: [], pages: pages.length };
}
