import { ifReadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import { type Dict, dictOf } from "../../file/objects.ts";
import type { FontProgram } from "../../fonts/font-program.ts";
import { cidWidths, widthRuns } from "../../fonts/trim-tables.ts";
import type { Outline } from "../../fonts/type1-outline.ts";
import { textsOfCodes, textsOfGlyphs } from "./cid-texts.ts";
import { type CMap, cidOf, codesIn } from "./cmap-reader.ts";
import { addToUnicode, cmapStream } from "./cmap-writer.ts";
import { copyOf, embedGlyphs, keepProgram, refuseIfBuiltByHints } from "./embed.ts";
import { type FontToFix, isSameWidth, type Outcome } from "./font-to-fix.ts";
import { Obstacle } from "./obstacle.ts";
import { hasIdentityCMap } from "./shown-text.ts";
import { fitted, NO_INK, PLACEHOLDER, StandIn } from "./stand-in.ts";

const LAST_CID = 0xfffe;

/** Fixes a Type 0 font and the CID font under it. */
export async function fixCompositeFont(toFix: FontToFix): Promise<Outcome> {
  const { font, program, resources } = toFix;
  const leaf = copyOf(font.dicts("DescendantFonts")[0]).assign({ Type: "Font" });
  leaf.set("BaseFont", leaf.name("BaseFont") ?? toFix.name);
  font.assign({ Subtype: "Type0", DescendantFonts: [leaf] });
  const cmap = await resources.cmap(font.get("Encoding"));
  if (!cmap) throw new Obstacle("uses a CMap that is neither embedded nor known");
  const collection = settleCollection(leaf, cmap);

  const [cids, visible] = [new Map<string, number>(), new Set<number>()];
  for (const [text, isVisible] of toFix.shown) {
    for (const code of codesIn(text, cmap)) {
      cids.set(code, cidOf(code, cmap));
      if (isVisible) visible.add(cidOf(code, cmap));
    }
  }
  const widths = settleWidths(leaf, new Set(cids.values()));
  const glyphOf = program ? glyphFinder(leaf, program) : () => undefined;
  const conforms = ([cid, width]: [number, number]) => {
    const glyph = cid === 0 ? undefined : glyphOf(cid);
    return program && glyph && (!visible.has(cid) || isSameWidth(program.width(glyph), width));
  };
  const isTrueType = program?.format === "TrueType";
  const isUsual = program?.isRegular && !program.type1 && (isTrueType || !isMapped(leaf));
  const isKept = program && isUsual && [...widths].every(conforms);
  const needsTexts = !program || (!font.stream("ToUnicode") && !(isKept && hasIdentityCMap(font)));
  const texts = needsTexts ? await textsOfCodes(toFix, cmap, cids, collection.ordering) : new Map<string, string>();

  if (isKept) {
    const CIDToGIDMap = isTrueType ? (leaf.stream("CIDToGIDMap") ?? "Identity") : undefined;
    keepProgram(leaf.assign({ Subtype: isTrueType ? "CIDFontType2" : "CIDFontType0", CIDToGIDMap }), program);
  } else {
    refuseIfBuiltByHints(program, toFix.name);
    const standIn = new StandIn(toFix.name, leaf.dict("FontDescriptor"), resources);
    const byGlyph = program && needsTexts ? textsOfGlyphs(program) : undefined;
    const glyphs = new Map<number, Outline>();
    for (const [code, cid] of cids) {
      const [width, text] = [widths.get(cid) ?? 0, texts.get(code) ?? byGlyph?.get(glyphOf(cid) ?? 0)];
      if (text) texts.set(code, text);
      if (program) glyphs.set(cid, { ...program.outline(glyphOf(cid) ?? 0), width });
      else glyphs.set(cid, fitted(await standInGlyph(standIn, cid === 0 ? "" : text, visible.has(cid)), width));
    }
    if (glyphs.has(0)) moveNotdef(font, cids, glyphs);
    const sorted = [...glyphs.set(0, NO_INK)].sort(([a], [b]) => a - b);
    const BaseFont = embedGlyphs(leaf, toFix.name, { glyphs: new Map(sorted), collection }, false);
    leaf.assign({ CIDToGIDMap: undefined, W: widthRuns(sorted.slice(1).map(([cid, { width }]) => [cid, width])) });
    font.assign({ BaseFont });
  }
  // A newly written CMap is sure to agree with the font's collection and writing mode, and refers to no other CMap.
  if (!hasIdentityCMap(font)) font.set("Encoding", cmapStream(cmap, cids, leaf.dict("CIDSystemInfo") ?? dictOf({})));
  addToUnicode(font, cmap.spaces, texts);
  return isKept ? "kept" : program ? "rebuilt" : "substituted";
}

function settleCollection(leaf: Dict, cmap: CMap) {
  const given = leaf.dict("CIDSystemInfo");
  const text = (key: string) =>
    given
      ?.bytes(key)
      ?.toString("latin1")
      .match(/^[\w .+-]{1,60}/)?.[0];
  const ordering = (cmap.predefined ? cmap.ordering : undefined) ?? text("Ordering") ?? "Identity";
  const [registry, supplement] = [
    text("Registry") ?? "Adobe",
    Math.max(0, Math.trunc(given?.number("Supplement") ?? 0)),
  ];
  leaf.set(
    "CIDSystemInfo",
    dictOf({ Registry: Buffer.from(registry), Ordering: Buffer.from(ordering), Supplement: supplement }),
  );
  return { registry, ordering, supplement };
}

/** The width of each of these CIDs. A `W` that gives some CID two widths is written anew. */
function settleWidths(leaf: Dict, cids: Set<number>): Map<number, number> {
  const entries = leaf.array("W") ?? [];
  const strict = ifReadable(() => cidWidths(entries));
  const all = strict ?? cidWidths(entries, true);
  if (!strict) leaf.set("W", widthRuns([...all.entries()]));
  const widthOf = (cid: number) => (Number.isNaN(all[cid] ?? Number.NaN) ? leaf.number("DW") : all[cid]) ?? 1000;
  return new Map([...cids].map((cid) => [cid, widthOf(cid)]));
}

/** Viewers follow a `CIDToGIDMap` only where the CID font says that it is TrueType. */
const isMapped = (leaf: Dict) => leaf.name("Subtype") === "CIDFontType2" && leaf.stream("CIDToGIDMap") !== undefined;

function glyphFinder(leaf: Dict, program: FontProgram): (cid: number) => number | undefined {
  const stream = isMapped(leaf) || program.format === "TrueType" ? leaf.stream("CIDToGIDMap") : undefined;
  const map = stream && decode(stream);
  return (cid) => {
    const mapped = !map ? cid : 2 * cid + 2 <= map.length ? map.readUInt16BE(2 * cid) : 0;
    const glyph = program.format === "CID-keyed CFF" ? program.glyphLabelled(mapped) : mapped;
    return glyph && glyph < program.glyphCount ? glyph : undefined;
  };
}

async function standInGlyph(standIn: StandIn, text: string | undefined, isVisible: boolean): Promise<Outline> {
  const outline = text === undefined ? undefined : await standIn.glyphFor(text);
  if (outline || !isVisible) return outline ?? PLACEHOLDER;
  const why = text === undefined ? "does not say which characters it shows" : "no stand-in has all of its characters";
  throw new Obstacle(`is not embedded, and ${why}`);
}

/** PDF/A forbids showing CID 0, so its codes move to a spare CID with the same glyph. That needs a custom CMap. */
function moveNotdef(font: Dict, cids: Map<string, number>, glyphs: Map<number, Outline>): void {
  let spare = LAST_CID;
  while (glyphs.has(spare) && spare > 1) spare--;
  glyphs.set(spare, glyphs.get(0) ?? NO_INK);
  for (const [code, cid] of cids) if (cid === 0) cids.set(code, spare);
  font.delete("Encoding");
}
