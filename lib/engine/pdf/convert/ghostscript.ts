import { type Picture, pictureFrom, type Size } from "../../pixels/picture.ts";
import { sharp } from "../../pixels/sharp.ts";
import { pageAsTiff } from "../../programs/ghostscript.ts";
import type { WorkContext } from "../../work-context.ts";
import { type Dict, dictsUnder } from "../file/objects.ts";
import { writePdf } from "../file/write.ts";
import { excerptOf } from "../pages/excerpt.ts";
import type { Page } from "../pages/pages.ts";

/** In pixels. A smaller image is not smoothed: it is probably a barcode or chart whose pixels should stay square. */
const SMOOTHED_SIDE = 300;
const LOWEST_DPI = 10;

/** Undefined if there is no Ghostscript, or it fails too. */
export async function drawWithGhostscript(
  page: Page,
  { width, height }: Size,
  catalog: Dict,
  context: WorkContext,
): Promise<Picture | undefined> {
  // Ghostscript fails at a fraction of 1 dpi, so a huge page is scaled down first.
  const shrink = Math.min(1, (72 * width) / page.width / LOWEST_DPI);
  const excerpt = excerptOf([{ ...page, unit: page.unit * shrink }], catalog);
  for (const dict of dictsUnder(excerpt.catalog)) {
    // Without its field, a widget would be skipped.
    if (dict.name("Subtype") === "Widget") dict.set("Subtype", "Stamp");
    // Unless an image asks to be interpolated, Ghostscript shrinks it by dropping pixels, which breaks up scanned text.
    const side = Math.min(dict.number("Width") ?? 0, dict.number("Height") ?? 0);
    if (dict.name("Subtype") === "Image" && side >= SMOOTHED_SIDE) dict.set("Interpolate", true);
  }
  const dpi = [width / page.width, height / page.height].map((perPoint) => (72 * perPoint) / shrink);
  const tiff = await pageAsTiff(writePdf(excerpt), { width, height, dpi }, context);
  return tiff?.length ? pictureFrom(sharp(tiff, { ignoreIcc: true, limitInputPixels: false })) : undefined;
}
