import type { GlyphWidths } from "../content/text-placement.ts";
import { ifReadable } from "../file/faults.ts";
import type { Dict } from "../file/objects.ts";
import { cidWidths } from "./trim-tables.ts";

const known = new WeakMap<Dict, GlyphWidths | undefined>();

/** Undefined for Type 3 and vertical fonts, and for those whose codes or widths lie outside the file. */
export function glyphWidthsOf(font: Dict): GlyphWidths | undefined {
  if (!known.has(font))
    known.set(
      font,
      ifReadable(() => read(font)),
    );
  return known.get(font);
}

function read(font: Dict): GlyphWidths | undefined {
  const [leaf] = font.dicts("DescendantFonts");
  const descriptor = (leaf ?? font).dict("FontDescriptor");
  // If the font is not embedded, some viewers use the substitute font's own widths.
  if (![...(descriptor?.keys() ?? [])].some((key) => key.startsWith("FontFile"))) return undefined;
  if (leaf) {
    if (font.name("Encoding") !== "Identity-H") return undefined;
    const [widths, usual] = [cidWidths(leaf.array("W") ?? []), leaf.number("DW") ?? 1000];
    return { codeBytes: 2, of: (cid) => usable(Number.isNaN(widths[cid] ?? Number.NaN) ? usual : widths[cid]) };
  }
  const [widths, first, last] = [font.numbers("Widths"), font.number("FirstChar"), font.number("LastChar")];
  if (!widths || first === undefined || last === undefined || font.name("Subtype") === "Type3") return undefined;
  return { codeBytes: 1, of: (code) => usable(code <= last ? widths[code - first] : undefined) };
}

/** For a width of 0, some viewers ask the font program. Some keep widths in 16 bits. */
const usable = (width = 0) => (width > 0 && width < 2 ** 15 ? width : Number.NaN);
