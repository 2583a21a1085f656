import type { Output } from "../../job.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pdf/open.ts";
import { type PageFile, pageArchive } from "./archive.ts";
import { eachPage, inBatches } from "./ghostscript.ts";
import { fragmentsOf, TEXT_DPI } from "./lines.ts";
import { pageText } from "./reading-order.ts";

/** A page's listing takes some 300 KB of disk. */
const BATCH_PAGES = 100;
const PAGE_BREAK = "\f";
const NO_TEXT = { code: "no_text", message: "These pages hold no text. A scan needs OCR first." };

/** One file with a form feed between pages, or with `zip` a file for each page. */
export async function extractText(
  gs: string,
  pdf: OpenPdf,
  numbers: number[],
  zip: boolean,
  deadline: number,
): Promise<Output> {
  const deviceArgs = ["-sDEVICE=txtwrite", "-dTextFormat=0", `-r${TEXT_DPI}`];
  const batches = inBatches(numbers, () => 1, BATCH_PAGES);
  const files: PageFile[] = [];
  await eachPage({ gs, pdf: bytesForGhostscript(pdf), deviceArgs, batches, deadline }, (page, listing) => {
    files.push({ page, bytes: Buffer.from(pageText(fragmentsOf(listing.toString("latin1"))) || "\n") });
  });
  const summary = { pages: files.length, notes: files.every(({ bytes }) => bytes.length === 1) ? [NO_TEXT] : [] };
  if (zip) return { ...summary, format: "zip", bytes: pageArchive(files, "text", pdf.pages.length) };
  return { ...summary, format: "text", bytes: Buffer.from(files.map(({ bytes }) => bytes).join(PAGE_BREAK)) };
}
