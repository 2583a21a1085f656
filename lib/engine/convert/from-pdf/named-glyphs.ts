import { isDict, reachable, streamOf } from "../../pdf/file/objects.ts";
import { readingsOf } from "../../pdf/fonts/glyph-names.ts";
import { type UnicodeMap, writeToUnicode } from "../../pdf/fonts/to-unicode.ts";
import type { OpenPdf } from "../../pdf/open.ts";

const CODES = [...Array(256).keys()];
const LAST_CHARACTER = 0x10ffff;

/** Ghostscript ignores the names that an encoding gives a TrueType font's glyphs. This adds them as a ToUnicode map. */
export function mapNamedGlyphs({ document }: OpenPdf): void {
  for (const font of reachable(document.catalog).filter(isDict)) {
    if (font.name("Subtype") !== "TrueType" || font.stream("ToUnicode") || !font.dict("Encoding")) continue;
    const map: UnicodeMap = new Map();
    for (const { code, name, characters } of readingsOf(font, CODES)) {
      // Of the characters that share a name, such as the space and the no-break space, the plainest comes first.
      const character = Math.min(...characters);
      if (name === undefined || character > LAST_CHARACTER) continue;
      map.set(code, Buffer.from(String.fromCodePoint(character), "utf16le").swap16().toString("hex"));
    }
    if (map.size > 0) font.set("ToUnicode", streamOf(writeToUnicode(map, 1)));
  }
}
