import { PdfiumDocument } from "../../programs/pdfium/document.ts";
import { type Glyph, glyphsOf } from "../../programs/pdfium/glyphs.ts";
import { type Dict, dictsUnder } from "../file/objects.ts";
import { writePdf } from "../file/write.ts";
import { excerptOf } from "../pages/excerpt.ts";
import { hiddenLayersOf } from "../pages/layers.ts";
import type { Box, Page } from "../pages/pages.ts";
import { correctStatedSizes } from "./directions.ts";
import { type Fragment, fragmentsOf } from "./fragments.ts";
import { dropHiddenLayers } from "./hidden-layers.ts";
import { withoutOverprint } from "./overprint.ts";
import { completeUnicodeMaps } from "./unicode-maps.ts";

export interface PageText {
  fragments: Fragment[];
  /** The page has glyphs that their font maps to no character. */
  hasUnmapped: boolean;
}

/**
 * Prepares to read the text that these pages show, without their annotations. The function that it returns takes an
 * index into `pages`, and gives undefined if PDFium fails on that page. Their fonts and layers are changed in place.
 */
export async function textReaderFor(pages: Page[], catalog: Dict): Promise<(index: number) => PageText | undefined> {
  const excerpt = excerptOf(pages, catalog);
  const dicts = dictsUnder(excerpt.catalog);
  const clusters = completeUnicodeMaps(dicts);
  const isHidden = hiddenLayersOf(catalog);
  const prepare = isHidden && dropHiddenLayers(dicts, isHidden);
  for (const page of dicts.filter((dict) => dict.name("Type") === "Page")) {
    // On a rotated page, PDFium mistakes lines for columns.
    page.assign({ Annots: undefined, Rotate: undefined });
  }
  const document = await PdfiumDocument.open(writePdf(excerpt));
  return (index) => {
    const box = pages[index]?.box;
    const read = (byLetter: boolean) =>
      document && box && glyphsOf(document, index, { prepare, byLetter })?.filter((glyph) => isWithin(glyph, box));
    const drawn = read(false);
    let glyphs = drawn && withoutOverprint(correctStatedSizes(drawn));
    // An overprinted word may be cut into runs differently from the original, so compare letter by letter.
    if (drawn && glyphs?.hasOverprint) glyphs = withoutOverprint(correctStatedSizes(read(true) ?? drawn));
    if (!glyphs) return undefined;
    return {
      fragments: fragmentsOf(glyphs.kept, clusters),
      hasUnmapped: glyphs.kept.some(({ isUnmapped }) => isUnmapped),
    };
  };
}

/** Text that is cropped away is no part of the page, but a letter that is partly shown is. */
function isWithin({ x, y, width, run }: Glyph, box: Box): boolean {
  const { cos, sin, size } = run;
  const [across, up] = [x + (cos * width) / 2, y + (sin * width) / 2];
  const reachAcross = Math.abs(cos * width) / 2 + Math.abs(sin * size);
  const reachUp = Math.abs(sin * width) / 2 + Math.abs(cos * size);
  return (
    across >= box[0] - reachAcross && across <= box[2] + reachAcross && up >= box[1] - reachUp && up <= box[3] + reachUp
  );
}
