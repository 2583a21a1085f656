import { ifReadable, Unreadable } from "../file/faults.ts";
import { decode } from "../file/filters.ts";
import { Dict, isNumber, type Stream, streamOf, type Value } from "../file/objects.ts";
import type { FontUse } from "./font-use.ts";
import { differencesOf } from "./glyph-names.ts";
import { readToUnicode, writeToUnicode } from "./to-unicode.ts";

/** Always kept: text extractors measure gaps by the width of the space, even if no space is shown. */
const SPACE = 32;
const MAX_CID = 0xffff;

/** Cuts the widths and maps of these fonts down to the codes in use. */
export function trimTables(uses: FontUse[]): void {
  for (const [leaf, codes] of codesBy(uses, (use) => use.leaf)) {
    ifReadable(() => (leaf.has("Widths") ? trimWidths(leaf, codes) : trimCidTables(leaf, codes)));
  }
  for (const { font, codes } of uses) if (codes && font.has("Widths")) trimDifferences(font, codes);
  for (const [stream, codes] of codesBy(uses, ({ font }) => font.stream("ToUnicode"))) {
    const sharers = uses.filter(({ font }) => font.get("ToUnicode") === stream);
    const trimmed = ifReadable(() => trimmedMap(stream, codes, sharers));
    if (trimmed) for (const { font } of sharers) font.set("ToUnicode", trimmed);
  }
}

/** Groups the fonts by `keyOf` and unites each group's codes. A group with any unknown codes is left out. */
function codesBy<Key>(uses: FontUse[], keyOf: (use: FontUse) => Key | undefined): Map<Key, Set<number>> {
  const unions = new Map<Key, Set<number>>();
  for (const use of uses) {
    const key = keyOf(use);
    if (key) unions.set(key, new Set([...(unions.get(key) ?? []), ...(use.codes ?? [])]));
  }
  for (const use of uses) if (!use.codes) unions.delete(keyOf(use) as Key);
  return unions;
}

function trimmedMap(stream: Stream, codes: Set<number>, sharers: FontUse[]): Stream | undefined {
  const widths = new Set(sharers.map(({ font, leaf }) => (font === leaf ? 1 : 2)));
  const [codeBytes] = widths;
  if (!codeBytes || widths.size > 1 || stream.has("UseCMap")) return undefined;
  const map = readToUnicode(stream, codes, codeBytes);
  return map.size > 0 ? streamOf(writeToUnicode(map, codeBytes)) : undefined;
}

function trimWidths(font: Dict, codes: Set<number>): void {
  const [widths, offset] = [font.numbers("Widths"), font.number("FirstChar")];
  if (!widths || offset === undefined) return;
  const kept = [SPACE, ...codes].filter((code) => widths[code - offset] !== undefined);
  if (kept.length === 0) return;
  const [first, last] = [Math.min(...kept), Math.max(...kept)];
  const trimmed = widths
    .slice(first - offset, last - offset + 1)
    .map((width, at) => (kept.includes(first + at) ? width : 0));
  font.assign({ FirstChar: first, LastChar: last, Widths: trimmed });
}

/** The font gets its own encoding, because fonts that are not listed here may share the present one. */
function trimDifferences(font: Dict, codes: Set<number>): void {
  const all = differencesOf(font);
  const kept = new Map([...all].filter(([code, name]) => codes.has(code) || code === SPACE || name === "space"));
  if (kept.size === 0 || kept.size > all.size / 2) return;
  const Differences = [...kept]
    .sort(([a], [b]) => a - b)
    .flatMap(([code, name]) => (kept.has(code - 1) ? [name] : [code, name]));
  font.set("Encoding", new Dict(font.dict("Encoding")).assign({ Differences }));
}

function trimCidTables(font: Dict, codes: Set<number>): void {
  const cids = [...codes].sort((a, b) => a - b);
  const stream = font.stream("CIDToGIDMap");
  if (stream) {
    const whole = decode(stream);
    const map = Buffer.alloc(Math.min(whole.length, 2 * (cids.at(-1) ?? 0) + 2));
    for (const cid of cids) if (2 * cid < map.length) whole.copy(map, 2 * cid, 2 * cid, 2 * cid + 2);
    font.set("CIDToGIDMap", streamOf(map));
  }
  const given = font.array("W");
  if (!given) return;
  const widths = cidWidths(given);
  const trimmed = widthRuns(cids.map((cid) => [cid, widths[cid] ?? Number.NaN]));
  if (trimmed.flat().length < given.flat().length) font.set("W", trimmed);
}

/** The `W` array for these CIDs, which must be in ascending order. A width of NaN is left to the default. */
export function widthRuns(widths: [cid: number, width: number][]): (number | number[])[] {
  const runs: (number | number[])[] = [];
  let previous = -2;
  for (const [cid, width] of widths) {
    if (Number.isNaN(width)) continue;
    const run = runs.at(-1);
    if (cid === previous + 1 && Array.isArray(run)) run.push(width);
    else runs.push(cid, [width]);
    previous = cid;
  }
  return runs;
}

/**
 * Widths by CID, up to the last that has one, with NaN where the default applies. With `mayRepeat`, a repeated CID
 * keeps its first width.
 */
export function cidWidths(entries: Value[], mayRepeat = false): Float64Array {
  let repeatsLeft = mayRepeat ? 16 * MAX_CID : 0;
  const widths = new Float64Array(MAX_CID + 1).fill(Number.NaN);
  let end = 0;
  const set = (cid: number, width: Value | undefined) => {
    const isNew = Number.isNaN(widths[cid]);
    if (!isNumber(width) || (!isNew && --repeatsLeft < 0)) throw new Unreadable("viewers differ on these widths");
    if (!isNew) return;
    widths[cid] = width;
    end = Math.max(end, cid + 1);
  };
  for (let at = 0; at < entries.length; ) {
    const [first, next] = [entries[at++], entries[at++]];
    if (!isNumber(first) || !(isNumber(next) || Array.isArray(next))) throw new Unreadable("bad widths");
    if (Array.isArray(next)) for (const [step, width] of next.entries()) set(first + step, width);
    else for (let cid = first, width = entries[at++]; cid <= next; cid++) set(cid, width);
  }
  return widths.slice(0, end);
}
