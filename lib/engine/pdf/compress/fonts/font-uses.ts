import { hasIdentityCodes } from "../../content/font-survey.ts";
import { Unreadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import type { Dict } from "../../file/objects.ts";
import { type Demand, FILE_KEYS, type FontUse } from "../../fonts/font-use.ts";
import { baseEncodingOf, readingsOf } from "../../fonts/glyph-names.ts";
import type { Pass } from "../pass.ts";
import { namesForTyping } from "../structure/resources.ts";

const ALL_CODES = new Set(Array(256).keys());
const RICH_TEXT = 1 << 25;

/** `dicts` are all those of the document. */
export function fontUses({ document, survey, pinned }: Pass, dicts: Dict[]): FontUse[] {
  const candidates = dicts.filter((dict) => dict.has("DescendantFonts") || dict.has("FontDescriptor"));
  const descendants = new Set(candidates.flatMap((dict) => dict.dicts("DescendantFonts")));
  const { typing, spare } = formFonts(dicts, document.catalog);
  const fonts = candidates.filter((dict) => dict.has("DescendantFonts") || !descendants.has(dict));
  return fonts.map((font) => {
    const leaf = font.dicts("DescendantFonts")[0] ?? font;
    const descriptor = leaf.dict("FontDescriptor");
    const file = FILE_KEYS.map((key) => descriptor?.stream(key)).find(Boolean);
    const seen = survey.fonts.get(font);
    const isExpert = baseEncodingOf(font) === "MacExpertEncoding";
    const isFollowed = leaf === font ? !isExpert : hasIdentityCodes(font) && !spare.has(font);
    const isKnown = isFollowed && !pinned.has(font) && !typing.has(font);
    const codes = spare.has(font) ? ALL_CODES : seen?.codes;
    const size = pinned.has(font) || typing.has(font) || spare.has(font) ? undefined : seen?.size;
    return { font, leaf, descriptor, file, codes: isKnown ? codes : undefined, size };
  });
}

/** `typing`: fonts that form fields may type in. `spare`: the form's other fonts, which keep every encoded glyph. */
function formFonts(dicts: Dict[], catalog: Dict) {
  const names = namesForTyping(dicts);
  const mayUseAny =
    catalog.get("NeedsRendering") === true ||
    dicts.some((dict) => dict.name("FT") === "Tx" && (dict.number("Ff") ?? 0) & RICH_TEXT);
  const [typing, spare] = [new Set<unknown>(), new Set<unknown>()];
  for (const dict of dicts.filter((each) => each.has("Font") || each.has("DR"))) {
    for (const [name, font] of dict.dict("Font") ?? []) if (names.has(name)) typing.add(font);
    for (const font of dict.dict("DR")?.dict("Font")?.values() ?? []) (mayUseAny ? typing : spare).add(font);
  }
  return { typing, spare };
}

export function demandOf(uses: FontUse[], keepHints: boolean): Demand {
  const [simple, composite] = [
    uses.filter((use) => use.leaf === use.font),
    uses.filter((use) => use.leaf !== use.font),
  ];
  return {
    name: uses[0]?.leaf.name("BaseFont") ?? "",
    everything: uses.some(({ codes }) => !codes),
    ids: new Set(composite.flatMap(glyphIds)),
    readings: simple.flatMap(({ font, codes = [] }) => readingsOf(font, codes)),
    needsCharacterMap: simple.length > 0 || composite.some(({ font }) => !font.stream("ToUnicode")),
    keepHints,
  };
}

function glyphIds({ leaf, codes = new Set(), descriptor }: FontUse): number[] {
  const stream = leaf.stream("CIDToGIDMap");
  if (!stream) return [...codes];
  if (!descriptor?.has("FontFile2")) throw new Unreadable("viewers differ on a glyph map for CFF");
  const map = decode(stream);
  // Beyond the map's end, some viewers draw glyph 0 and others the glyph with the code's own number.
  return [...codes].map((cid) => (cid * 2 + 2 <= map.length ? map.readUInt16BE(cid * 2) : cid));
}
