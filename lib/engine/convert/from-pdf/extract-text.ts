import type { Output } from "../../job.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pdf/open.ts";
import { pageArchive } from "./archive.ts";
import { eachPage, inBatches } from "./ghostscript.ts";
import { type Fragment, fragmentsOf, TEXT_DPI } from "./lines.ts";
import { mapNamedGlyphs } from "./named-glyphs.ts";
import { pageText } from "./reading-order.ts";
import { placeStandIns } from "./stand-ins.ts";
import { mapStandardCids } from "./standard-cids.ts";

/** A page's listing takes some 300 KB of disk. */
const BATCH_PAGES = 100;
const DEVICE = ["-sDEVICE=txtwrite", "-dTextFormat=0", `-r${TEXT_DPI}`];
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
  mapNamedGlyphs(pdf);
  await mapStandardCids(gs, pdf, deadline);
  const standIns = placeStandIns(pdf, deadline);
  const found = new Map<number, Fragment[]>();
  const sideways: number[] = [];
  const list = (pages: number[], take: (page: number, fragments: Fragment[]) => void) => {
    const batches = inBatches(pages, () => 1, BATCH_PAGES);
    const run = { gs, pdf: bytesForGhostscript(pdf), deviceArgs: DEVICE, batches, deadline };
    return eachPage(run, (page, listing) => take(page, fragmentsOf(listing.toString("latin1"), standIns)));
  };
  await list(numbers, (page, fragments) => {
    found.set(page, fragments.filter(isLevel));
    if (!fragments.every(isLevel)) sideways.push(page);
  });
  // Ghostscript gives no widths for text that runs up or down, so such pages are read again, turned.
  for (const page of sideways.flatMap((number) => pdf.pages[number - 1] ?? []))
    page.dict.set("Rotate", (page.rotation + 90) % 360);
  if (sideways.length > 0) {
    await list(sideways, (page, fragments) => {
      const turned = fragments.filter(isLevel).map((fragment) => ({ ...fragment, turn: fragment.turn + 1 }));
      found.set(page, turned.concat(found.get(page) ?? []));
    });
  }

  const files = [...found].map(([page, fragments]) => ({ page, bytes: Buffer.from(pageText(fragments) || "\n") }));
  const summary = { pages: files.length, notes: files.every(({ bytes }) => bytes.length === 1) ? [NO_TEXT] : [] };
  if (zip) return { ...summary, format: "zip", bytes: pageArchive(files, "text", pdf.pages.length) };
  return { ...summary, format: "text", bytes: Buffer.from(files.map(({ bytes }) => bytes).join(PAGE_BREAK)) };
}

const isLevel = ({ turn }: Fragment) => turn % 2 === 0;
