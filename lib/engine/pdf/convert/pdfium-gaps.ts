import { isFrameHeader, MARKER, readSegments } from "../../codecs/jpeg/segments.ts";
import type { PdfiumDocument } from "../../programs/pdfium/document.ts";
import { glyphsOf } from "../../programs/pdfium/glyphs.ts";
import { ifReadable } from "../file/faults.ts";
import { filtersOf, unwrap } from "../file/filters.ts";
import { type Dict, dictsUnder, isStream, reachable } from "../file/objects.ts";

/** Matches characters that PDFium's built-in fonts lack: all but Western letters, Symbol and ZapfDingbats. */
const NOT_BUILT_IN = /[^ -ÿŒœŠšŸŽžƒŁłı\u02c6-\u02dd\u2000-\u27bf\uf000-\uf8ff\ufb01\ufb02\p{Cc}]/u;
const HUFFMAN_FRAMES: number[] = [MARKER.baseline, MARKER.extended, MARKER.progressive];

/** What PDFium would silently leave out of a page. */
export interface Gaps {
  /** Text in a font that is not embedded, and that PDFium has no substitute for. */
  font: boolean;
  /** Text in such a font whose characters are also unknown, so that no program can substitute a font. */
  unknownFont: boolean;
  /** A JPEG with arithmetic coding, or of 12 bits. */
  image: boolean;
}

/** Prepares to find the gaps in the pages of an excerpt. */
export function gapFinder(excerpt: Dict): (document: PdfiumDocument, index: number) => Gaps {
  const pages = excerpt.dict("Pages")?.dicts("Kids") ?? [];
  const dicts = dictsUnder(excerpt);
  const bareFonts = dicts.filter(mayLackGlyphs);
  const hasBareCidFont = bareFonts.some((font) => font.has("CIDSystemInfo"));
  const rareJpegs = new Set<unknown>(dicts.filter(isRareJpeg));
  return (document, index) => {
    const bare = (bareFonts.length > 0 && glyphsOf(document, index)?.filter(({ run }) => !run.isEmbedded)) || [];
    const shown = ["Resources", "Annots"].map((key) => pages[index]?.get(key) ?? null);
    return {
      font: bare.some(({ text }) => NOT_BUILT_IN.test(text)),
      unknownFont: hasBareCidFont && bare.some(({ isUnmapped }) => isUnmapped),
      image: rareJpegs.size > 0 && reachable(shown).some((object) => rareJpegs.has(object)),
    };
  };
}

function mayLackGlyphs(font: Dict): boolean {
  const name = font.name("BaseFont") ?? "";
  const isFont = name !== "" || font.name("Subtype")?.startsWith("CIDFont");
  if (!isFont || font.has("DescendantFonts") || /Symbol|Dingbats/.test(name)) return false;
  const isEmbedded = [...(font.dict("FontDescriptor")?.keys() ?? [])].some((key) => key.startsWith("FontFile"));
  return !isEmbedded && (font.has("CIDSystemInfo") || font.dict("Encoding")?.has("Differences") === true);
}

function isRareJpeg(image: Dict): boolean {
  if (!isStream(image) || !filtersOf(image).includes("DCTDecode")) return false;
  const frame = ifReadable(() => readSegments(unwrap(image).data).segments.find(isFrameHeader));
  return frame !== undefined && (!HUFFMAN_FRAMES.includes(frame.marker) || frame.body[0] !== 8);
}
