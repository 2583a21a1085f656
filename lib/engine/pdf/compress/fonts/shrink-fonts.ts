import { deflateSync } from "node:zlib";
import { ifReadable, Unreadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import { type Dict, type Entries, type Stream, streamOf } from "../../file/objects.ts";
import { rewriteCff } from "../../fonts/cff.ts";
import {
  type Demand,
  FILE_KEYS,
  type FontUse,
  MAX_FONT_BYTES,
  type Rewritten,
  subsetTag,
} from "../../fonts/font-use.ts";
import { glyphLists } from "../../fonts/glyph-lists.ts";
import { leanTrueType } from "../../fonts/lean-truetype.ts";
import { roundOutlines } from "../../fonts/round-outlines.ts";
import { isSfnt, readTables } from "../../fonts/sfnt.ts";
import { trimTables } from "../../fonts/trim-tables.ts";
import { rewriteTrueType } from "../../fonts/truetype.ts";
import { type1ToCff } from "../../fonts/type1-to-cff.ts";
import { isForScreen } from "../fidelity.ts";
import { isInTime, type Pass } from "../pass.ts";
import { demandOf, fontUses } from "./font-uses.ts";
import { joinSubsets, type Program, type Subset } from "./join-subsets.ts";

/** Subsets each embedded font to what its users need, turns Type 1 into CFF, and joins the subsets of one font. */
export async function shrinkFonts(pass: Pass, dicts: Dict[]): Promise<void> {
  const uses = fontUses(pass, dicts);
  const byFile = new Map<Stream, FontUse[]>();
  for (const use of uses) if (use.file) byFile.set(use.file, [...(byFile.get(use.file) ?? []), use]);
  const subsets: Subset[] = [];
  for (const [file, users] of byFile) {
    if (!(await isInTime(pass))) break;
    const subset = ifReadable(() => {
      const demand = demandOf(users, !isForScreen(pass.fidelity));
      return { ...rewrite(file, users, demand), users, demand };
    });
    if (subset) subsets.push(subset);
  }
  for (const program of joinSubsets(subsets)) installIfSmaller(program, pass);
  // Keep all widths of a font that is not embedded: some viewers use them to choose a substitute font.
  trimTables(uses.map((use) => (use.file ? use : { ...use, codes: undefined })));
}

function installIfSmaller(program: Program, pass: Pass): void {
  const { users, subtype, lostHints } = program;
  const files = [...new Set(users.flatMap(({ file }) => file ?? []))];
  const size = users.reduce((largest, use) => Math.max(largest, use.size ?? Infinity), 0);
  const mayRound = isForScreen(pass.fidelity) && Date.now() <= pass.deadline;
  const rounded = mayRound ? ifReadable(() => roundOutlines(program.bytes, pass.fidelity.grid / size)) : undefined;
  const outlines = rounded ?? program.bytes;
  const mayBeLean = mayRound && program.isSubset && isSfnt(outlines);
  const bytes = (mayBeLean && ifReadable(() => leanTrueType(outlines))) || outlines;
  if (deflateSync(bytes, { level: 3 }).length > files.reduce((sum, { stored }) => sum + stored.length, 0)) return;
  const lists = pass.standards.isOld ? ifReadable(() => glyphLists(bytes, users)) : {};
  if (!lists) return;
  install({ ...program, bytes }, lists);

  for (const file of files) {
    pass.changes.push({ kind: file.has("Length2") && subtype ? "font_converted" : "font_subset" });
    if (lostHints) pass.changes.push({ kind: "hints_removed" });
  }
  if (rounded) pass.changes.push({ kind: "rounded" });
}

function rewrite(file: Stream, users: FontUse[], demand: Demand): Rewritten {
  const font = decode(file, { maxBytes: MAX_FONT_BYTES });
  const allAre = (...subtypes: string[]) => users.every(({ leaf }) => subtypes.includes(leaf.name("Subtype") ?? ""));
  const cff = isSfnt(font) ? readTables(font).get("CFF ") : font[0] === 1 ? font : undefined;
  if (cff === font && allAre("Type1", "CIDFontType0")) return rewriteCff(cff, demand);
  if (cff && allAre("Type1")) return { ...rewriteCff(cff, demand), subtype: "Type1C" };
  if (cff && allAre("CIDFontType0")) return { ...rewriteCff(cff, demand), subtype: "CIDFontType0C" };
  if (!cff && isSfnt(font) && allAre("TrueType", "CIDFontType2")) return rewriteTrueType(font, demand);
  if (!cff && !isSfnt(font) && allAre("Type1")) return type1ToCff(font, demand);
  throw new Unreadable("the program is not of its font's kind");
}

function install({ bytes, subtype, isSubset, users }: Program, lists: Entries): void {
  const Subtype = subtype ?? users[0]?.file?.name("Subtype");
  const file = streamOf(bytes, { Subtype, Length1: Subtype ? undefined : bytes.length });
  const tag = subsetTag(bytes);
  const markSubset = (dict: Dict | undefined, key: string) => {
    const name = dict?.name(key);
    if (name && !/^[A-Z]{6}\+/.test(name)) dict?.set(key, `${tag}+${name}`);
  };
  for (const { font, leaf, descriptor, file: old } of users) {
    const key = FILE_KEYS.find((each) => descriptor?.get(each) === old);
    if (key)
      descriptor
        ?.assign({ [key]: undefined, CharSet: undefined, CIDSet: undefined, ...lists })
        .set(subtype ? "FontFile3" : key, file);
    if (!isSubset) continue;
    markSubset(font, "BaseFont");
    markSubset(leaf, "BaseFont");
    markSubset(descriptor, "FontName");
  }
}
