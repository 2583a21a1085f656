import { ServiceError } from "../../contract/errors.ts";
import { selectPages } from "../../contract/page-ranges.ts";
import type { Job, Output, Workbench } from "../job.ts";
import { openPdf } from "../pdf/open.ts";
import { drawPages } from "./from-pdf/draw-pages.ts";
import { extractText } from "./from-pdf/extract-text.ts";

export async function convertPdf({ bytes, options }: Job<"convert-pdf">, workbench: Workbench): Promise<Output> {
  const { programs, deadline } = workbench;
  const { gs } = programs;
  if (!gs) throw new ServiceError("program_missing", "convert-pdf needs Ghostscript, which is not installed.");
  const pdf = await openPdf(bytes, workbench);
  const numbers = selectPages(options.pages, pdf.pages.length);
  const { format } = options;
  return format === "text"
    ? extractText(gs, pdf, numbers, options.zip, deadline)
    : drawPages(gs, pdf, numbers, { ...options, format }, deadline);
}
