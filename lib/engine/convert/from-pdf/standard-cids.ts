import { hasIdentityCodes, surveyPages } from "../../pdf/content/survey.ts";
import { type Dict, isDict, reachable, streamOf } from "../../pdf/file/objects.ts";
import { cmapEntries } from "../../pdf/fonts/cmap-entries.ts";
import { type UnicodeMap, writeToUnicode } from "../../pdf/fonts/to-unicode.ts";
import type { OpenPdf } from "../../pdf/open.ts";
import { runProgram, withPrivateFolder } from "../../programs/run-program.ts";

/** For each of Adobe's character collections, its CMaps from Unicode, and one whose ASCII is the half-width set. */
const CMAPS = new Map([
  ["GB1", { unicode: "UniGB-UTF16", halfWidth: "GB-EUC-H" }],
  ["CNS1", { unicode: "UniCNS-UTF16", halfWidth: "ETen-B5-H" }],
  ["Japan1", { unicode: "UniJIS-UTF16", halfWidth: "90ms-RKSJ-H" }],
  ["Korea1", { unicode: "UniKS-UTF16", halfWidth: "KSCms-UHC-HW-H" }],
]);
/** In UTF-16 hex: radicals and compatibility ideographs, which share their glyph with an ordinary character. */
const LOOK_ALIKE = /^(2e[89a-f]|2f|f[9a]|d87e)/;
const UNKNOWN = "fffd";

/**
 * A Chinese, Japanese or Korean font needs no ToUnicode map if its CIDs are those of a standard collection, but
 * Ghostscript would give the CIDs as if they were characters. This adds the maps, from Ghostscript's own CMaps.
 */
export async function mapStandardCids(gs: string, { document, pages }: OpenPdf, deadline: number): Promise<void> {
  const fonts = reachable(document.catalog)
    .filter(isDict)
    .filter((font) => hasIdentityCodes(font) && !font.stream("ToUnicode") && CMAPS.has(collectionOf(font)));
  if (fonts.length === 0) return;
  const survey = surveyPages(pages, deadline);
  for (const [collection, { unicode, halfWidth }] of CMAPS) {
    const members = fonts.filter((font) => collectionOf(font) === collection);
    if (members.length === 0) continue;
    const sources = await Promise.all(
      [`${unicode}-H`, `${unicode}-V`, halfWidth].map((name) => readCMap(gs, name, deadline)),
    );
    const texts = textsByCid(sources);
    if (texts.size === 0) continue;
    // Ghostscript searches a map from its start for every glyph, so it holds only the CIDs in use, where they are known.
    const isKnown = members.every((font) => !survey.opaque.has(font));
    const cids = isKnown ? members.flatMap((font) => [...(survey.fonts.get(font)?.codes ?? [])]) : [...texts.keys()];
    const map = streamOf(writeToUnicode(new Map(cids.map((cid) => [cid, texts.get(cid) ?? UNKNOWN])), 2));
    for (const font of members) font.set("ToUnicode", map);
  }
}

function collectionOf(font: Dict): string {
  const system = font.dicts("DescendantFonts")[0]?.dict("CIDSystemInfo");
  return String(system?.bytes("Registry")) === "Adobe" ? String(system?.bytes("Ordering")) : "";
}

/** Empty if this Ghostscript has no such CMap. */
function readCMap(gs: string, name: string, deadline: number): Promise<Buffer> {
  const path = `currentsystemparams /GenericResourceDir get (CMap/${name}) concatstrings`;
  const print = `${path} (r) file { dup 4096 string readstring exch print not { exit } if } loop`;
  const args = ["-q", "-dSAFER", "-dNODISPLAY", "-dBATCH", "-c", print];
  return withPrivateFolder(async (folder) => {
    const { status, stdout } = await runProgram(gs, { args, folder, deadline });
    return status === 0 ? stdout : Buffer.alloc(0);
  });
}

function textsByCid([across, down, halfWidth]: Buffer[]): UnicodeMap {
  const texts: UnicodeMap = new Map();
  const add = (text: string, cid: number) => {
    const known = texts.get(cid);
    if (known === undefined || (LOOK_ALIKE.test(known) && !LOOK_ALIKE.test(text))) texts.set(cid, text);
  };
  for (const source of [across, down]) if (source) forEachCode(source, add);
  if (halfWidth) forEachCode(halfWidth, (code, cid) => /^[2-7].$/.test(code) && add(`00${code}`, cid));
  return texts;
}

/** Codes are in hex. */
function forEachCode(cmap: Buffer, visit: (code: string, cid: number) => void): void {
  for (const [first, last, cid] of cmapEntries(cmap, "cid")) {
    if (!(first instanceof Buffer && last instanceof Buffer)) continue;
    const [from, to] = [first.readUIntBE(0, first.length), last.readUIntBE(0, last.length)];
    for (let code = from; code <= to; code++) {
      visit(code.toString(16).padStart(2 * first.length, "0"), Number(cid) + code - from);
    }
  }
}
