import fc from "fast-check";
import { expect, test } from "vitest";
import { writeCodedCff } from "../../../lib/engine/pdf/fonts/cff-writer.ts";
import { leanTrueType } from "../../../lib/engine/pdf/fonts/lean-truetype.ts";
import { harfBuzzFont } from "../../../lib/engine/pdf/fonts/outlines.ts";
import { roundOutlines } from "../../../lib/engine/pdf/fonts/round-outlines.ts";
import { readTables, words, writeTables } from "../../../lib/engine/pdf/fonts/sfnt.ts";
import { glyphReader, rewriteTrueType } from "../../../lib/engine/pdf/fonts/truetype.ts";
import { encoded } from "../../../lib/engine/pdf/fonts/type2-charstring.ts";
import { pdfWith } from "../../fixtures/pdf/document.ts";
import { compositeTrueType, fontOf, simpleTrueType, type1Font, wholeTrueType } from "../../fixtures/pdf/fonts.ts";
import { compressed, drawn, inkOf, looksTheSame, meanGap, structureOf, textOf } from "../../fixtures/pdf/readers.ts";

/** As HarfBuzz draws it. */
const pointsOf = (sfnt: Buffer, glyph: number) =>
  harfBuzzFont(sfnt)
    .glyphToJson(glyph)
    .flatMap(({ values }) => values);
const onGrid = (points: number[], step: number) => points.map((value) => Math.round(value / step) * step + 0);

const cffOf = (glyphs: Record<string, number[]>, facts = {}) =>
  writeCodedCff({
    name: "Jagged",
    glyphs: new Map(Object.entries({ ".notdef": [14], ...glyphs }).map(([name, bytes]) => [name, Buffer.from(bytes)])),
    width: 600,
    hints: new Map(),
    ...facts,
  });

/** For each operator that draws, counts of operands that it takes. */
const COUNTS = { 5: [2, 6], 6: [1, 2, 5], 7: [1, 4], 8: [6, 12], 24: [8, 14], 25: [8, 10], 26: [4, 5, 9], 27: [4, 9] };
const ALTERNATING = { 30: [4, 5, 8, 9, 12, 13], 31: [4, 5, 8, 9, 17] };

test("rounding a CFF font puts each point of each operator on the nearest point of the grid", () => {
  const commands = Object.entries({ ...COUNTS, ...ALTERNATING }).flatMap(([operator, counts]) =>
    counts.map((count) =>
      fc
        .array(fc.integer({ min: 20, max: 1200 }), { minLength: count, maxLength: count })
        .map((operands) => [...operands.flatMap((value) => encoded(value / 4)), Number(operator)]),
    ),
  );
  const starts = fc.constantFrom([150, 4], [200, 150, 22], [150, 160, 21], [200, 150, 160, 21]);
  const collection = fc.constantFrom(undefined, { registry: "Adobe", ordering: "Identity", supplement: 0 });
  const wrapped = (cff) => writeTables(new Map(Object.entries({ "CFF ": cff, maxp: words(0, 0x5000, 2) })));
  const property = fc.property(starts, fc.tuple(...commands), collection, (start, all, collection) => {
    const drawing = Buffer.from([...start, ...all.flat(), 14]);
    const glyphs = new Map([[collection ? 0 : ".notdef", Buffer.of(14)]]).set(collection ? 7 : "A", drawing);
    const font = cffOf({}, { glyphs, collection });
    const before = pointsOf(wrapped(font), 1);
    expect(before.length).toBeGreaterThan(200);
    expect(pointsOf(wrapped(roundOutlines(font, 1)), 1)).toEqual(onGrid(before, 4));
  });
  fc.assert(property, { seed: 1, numRuns: 12, endOnFailure: true });
});

test("a TrueType font is rounded to the grid that is asked for, once, and not if it has hints", () => {
  const demand = { name: "", everything: false, ids: new Set([5, 90]), readings: [], keepHints: false };
  const font = rewriteTrueType(wholeTrueType(), demand).bytes;
  const rounded = roundOutlines(font, 0.003);
  expect(pointsOf(font, 90)).not.toEqual(onGrid(pointsOf(font, 90), 3));
  expect(pointsOf(rounded, 90)).toEqual(onGrid(pointsOf(font, 90), 3));
  expect(roundOutlines(rounded, 0.003).equals(rounded)).toBe(true);
  expect(roundOutlines(wholeTrueType(), 0.003)).toBeUndefined();
});

test("glyphs that state one common box are drawn where they were, and a font with hints keeps its boxes", () => {
  const demand = { name: "", everything: false, ids: new Set([5, 90]), readings: [], keepHints: false };
  const tables = readTables(rewriteTrueType(wholeTrueType(), demand).bytes);
  // The second glyph's box starts further left than its bearing says, which shifts the glyph.
  glyphReader(tables).glyph(90).writeInt16BE(-40, 2);
  const [font, lean] = [writeTables(tables), leanTrueType(writeTables(tables))];
  const boxes = [5, 90].map((id) => glyphReader(readTables(lean)).glyph(id).toString("hex", 2, 10));
  expect(boxes[0]).toBe(boxes[1]);
  for (const id of [5, 90]) expect(pointsOf(lean, id)).toEqual(pointsOf(font, id));
  expect(leanTrueType(wholeTrueType()).equals(wholeTrueType())).toBe(true);
});

test("an encoding keeps the names of the codes in use, also where two fonts share it", async () => {
  const names = [..."BACDEFGHIJKLMNOP"].map((letter) => `/${letter}`).join("");
  let encoding: string;
  const font = (pdf) => {
    encoding ??= pdf.add(`<< /BaseEncoding /WinAnsiEncoding /Differences [65 ${names}] >>`);
    return fontOf(
      pdf,
      "TrueType",
      `/FontFile2 ${pdf.deflated(wholeTrueType())}`,
      `/Encoding ${encoding} /Name /N${pdf.objects.length}`,
    );
  };
  const input = writing(["(AD)", "(BC)"].map((text) => [font, text]));
  const { bytes } = await compressed(input, { compressionMode: "lossless" });
  const differences = structureOf(bytes).dicts.flatMap((dict) => dict["/Encoding"]?.["/Differences"]?.join(" ") ?? []);
  expect(differences.sort()).toEqual(["65 /B 68 /D", "66 /A /C"]);
  expect([looksTheSame(input, bytes), textOf(bytes)]).toEqual([true, textOf(input)]);
});

test("a TrueType font whose glyphs are stored out of order is left alone", () => {
  const tables = readTables(wholeTrueType());
  const loca = tables.get("loca");
  loca.writeUInt16BE(loca.readUInt16BE(2 * 50), 2 * 5);
  const demand = { name: "", everything: false, ids: new Set([5]), readings: [], keepHints: false };
  expect(() => rewriteTrueType(writeTables(tables), demand)).toThrow("a glyph was lost");
});

/** One line for each font. */
const writing = (lines: [font: (pdf) => string, text: string][], size = 60) =>
  pdfWith((pdf) => {
    const content = lines.map(([, text], row) => `BT /F${row} ${size} Tf 9 ${160 - 50 * row} Td ${text} Tj ET`);
    pdf.page(content.join(" "), `/Font << ${lines.map(([font], row) => `/F${row} ${font(pdf)}`).join(" ")} >>`);
  });
const programCount = (pdf: Buffer) =>
  new Set(structureOf(pdf).dicts.flatMap((dict) => dict["/FontFile2"] ?? dict["/FontFile3"] ?? [])).size;

test.each([simpleTrueType, type1Font])(
  "balanced rounds small letters, which look as before; high does not",
  async (font) => {
    const input = writing([[font, "(ABBA)"]], 12);
    const { bytes, codes } = await compressed(input);
    const [before, after] = [input, bytes].map((pdf) => drawn(pdf, { dpi: 300 }));
    expect(codes).toContain("coordinates_rounded");
    expect(Math.abs(inkOf(after) / inkOf(before) - 1)).toBeLessThan(0.03);
    expect(meanGap(before, after)).toBeLessThan(0.05);
    expect((await compressed(input, { compressionMode: "high" })).codes).not.toContain("coordinates_rounded");
  },
);

function trueTypeSubset(text: string, change = (tables) => tables) {
  const readings = [...Buffer.from(text)].map((code) => ({ code, characters: [code] }));
  const demand = { name: "", everything: false, ids: new Set(), readings, needsCharacterMap: true, keepHints: true };
  const { bytes } = rewriteTrueType(writeTables(change(readTables(wholeTrueType()))), demand);
  return (pdf) => fontOf(pdf, "TrueType", `/FontFile2 ${pdf.stream(bytes)}`);
}

const triangle = (height: number, width = []) => [...width, 150, 22, ...encoded(400), ...encoded(height), 6, 14];
const cffSubset =
  (glyphs, facts = {}) =>
  (pdf) =>
    fontOf(
      pdf,
      "Type1",
      `/FontFile3 ${pdf.stream(Buffer.concat([cffOf(glyphs, facts), Buffer.alloc(200)]), "/Subtype /Type1C")}`,
      "",
    );
const [A, B, C] = [triangle(300), triangle(500), triangle(700)];
const coded = (...names) => ({ encoding: names.map((name, at) => [65 + at, name]) });
const shiftedMap = (tables) =>
  tables.set("cmap", Buffer.concat([tables.get("cmap").subarray(0, 36), words(-30, 1, 0, 0)]));
const composite = (pdf) =>
  compositeTrueType(pdf, [
    [34, "A"],
    [99, "x"],
  ]);

test.each([
  ["TrueType subsets", 1, [trueTypeSubset("AB"), "(AB)"], [trueTypeSubset("BC"), "(BC)"]],
  ["a simple and a composite TrueType font", 1, [trueTypeSubset("AB"), "(AB)"], [composite, "<00010002>"]],
  [
    "TrueType subsets in which a code has two glyphs",
    2,
    [trueTypeSubset("AB"), "(AB)"],
    [trueTypeSubset("B", shiftedMap), "(B)"],
  ],
  [
    "a TrueType subset that lacks a glyph of the other's",
    2,
    [trueTypeSubset("A"), "(AB)"],
    [trueTypeSubset("B"), "(B)"],
  ],
  ["CFF subsets", 1, [cffSubset({ A, B }), "(AB)"], [cffSubset({ B, C }), "(BC)"]],
  [
    "CFF subsets that count widths differently",
    1,
    [cffSubset({ A }), "(A)"],
    [cffSubset({ A: triangle(300, [239]), C }, { width: 500 }), "(AC)"],
  ],
  [
    "CFF subsets with codes of their own",
    1,
    [cffSubset({ C }, coded("C")), "(A)"],
    [cffSubset({ C, B }, coded("C", "B")), "(AB)"],
  ],
  [
    "CFF subsets in which a code has two glyphs",
    2,
    [cffSubset({ C }, coded("C")), "(A)"],
    [cffSubset({ B }, coded("B")), "(A)"],
  ],
  ["CFF subsets in which a name has two outlines", 2, [cffSubset({ A }), "(A)"], [cffSubset({ A: C }), "(A)"]],
  ["a CFF subset that lacks a glyph of the other's", 2, [cffSubset({ A }), "(AB)"], [cffSubset({ B }), "(B)"]],
])("%s end as %i, and look and read as before", async (_, count, ...lines) => {
  const input = writing(lines);
  const { bytes, codes } = await compressed(input, { compressionMode: "lossless" });
  expect([programCount(input), programCount(bytes)]).toEqual([2, count]);
  expect(codes).not.toContain("steps_withheld");
  expect(inkOf(drawn(bytes))).toBeGreaterThan(300);
  expect(looksTheSame(bytes, input)).toBe(true);
  expect(textOf(bytes)).toBe(textOf(input));
});

test("a written font's words add up to OpenType's magic number", () => {
  const tables = fc.dictionary(fc.constantFrom("glyf", "loca", "name"), fc.uint8Array({ minLength: 1 }));
  const addsUp = (others) => {
    const given = Object.entries({ ...others, head: new Uint8Array(54).fill(201) });
    const font = writeTables(new Map(given.map(([tag, bytes]) => [tag, Buffer.from(bytes)])));
    const all = Array.from({ length: font.length / 4 }, (_, index) => font.readUInt32BE(4 * index));
    expect(all.reduce((sum, word) => sum + word) % 2 ** 32).toBe(0xb1b0afba);
  };
  fc.assert(fc.property(tables, addsUp), { seed: 16, numRuns: 30 });
});
