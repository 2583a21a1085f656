import { deflateSync, inflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ServiceError } from "../../../lib/contract/errors.ts";
import { deflateHard } from "../../../lib/engine/codecs/deflate/deflate-hard.ts";
import { surveyPages } from "../../../lib/engine/pdf/content/survey-pages.ts";
import { tighten } from "../../../lib/engine/pdf/content/tighten.ts";
import { ifReadable, Unreadable } from "../../../lib/engine/pdf/file/faults.ts";
import { decode } from "../../../lib/engine/pdf/file/filters.ts";
import { Lexer } from "../../../lib/engine/pdf/file/lexer.ts";
import { dictOf, dictsUnder, streamOf } from "../../../lib/engine/pdf/file/objects.ts";
import { spell } from "../../../lib/engine/pdf/file/syntax.ts";
import { rewriteCff } from "../../../lib/engine/pdf/fonts/cff.ts";
import { cffJoiner } from "../../../lib/engine/pdf/fonts/join-cff.ts";
import { trueTypeJoiner } from "../../../lib/engine/pdf/fonts/join-truetype.ts";
import { roundOutlines } from "../../../lib/engine/pdf/fonts/round-outlines.ts";
import { readTables, writeTables } from "../../../lib/engine/pdf/fonts/sfnt.ts";
import { readToUnicode, writeToUnicode } from "../../../lib/engine/pdf/fonts/to-unicode.ts";
import { rewriteTrueType } from "../../../lib/engine/pdf/fonts/truetype.ts";
import { type1ToCff } from "../../../lib/engine/pdf/fonts/type1-to-cff.ts";
import { examinePdf } from "../../../lib/engine/pdf/pages/open.ts";
import { line, pdfWith, withSignatureField } from "../../fixtures/pdf/document.ts";
import { simpleTrueType, type1Program, wholeTrueType } from "../../fixtures/pdf/fonts.ts";
import { photo } from "../../fixtures/pdf/pictures.ts";
import { compressed, ghostscript, qpdf } from "../../fixtures/pdf/readers.ts";

const RUNS = { seed: 11, numRuns: 120 };
const mutated = (original: Buffer, within = original.length) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(within - 1)), fc.noBias(fc.nat(255))), { minLength: 1, maxLength: 6 })
    .map((edits) => {
      const bytes = Buffer.from(original);
      for (const [at, byte] of edits) bytes[at] = byte;
      return bytes;
    });

/** Only a deliberate refusal, or Buffer's check on a read, may stop a parser. This does not rely on `ifReadable`. */
function outcomeOf(read: () => unknown) {
  try {
    read();
    return "read";
  } catch (error) {
    const isBufferRead =
      /^ +at (\w+\.)?read\w+ \(node:internal\/buffer/m.test(error.stack) && /"offset"|bounds/.test(error.message);
    if (error instanceof Unreadable || error.reason === "too_costly" || isBufferRead) return "refused";
    throw error;
  }
}

const shareOf = (outcomes, kind) => outcomes.filter((outcome) => outcome === kind).length / outcomes.length;

test("a read past the end of a buffer is a fault of the data, and any other RangeError is not", () => {
  for (const bytes of [Buffer.alloc(1), Buffer.alloc(9)])
    expect(ifReadable(() => bytes.readUInt32BE(8))).toBeUndefined();
  const recurse = () => 1 + recurse();
  const bugs = [recurse, () => new Array(-1), () => Buffer.alloc(-1), () => Buffer.alloc(1).writeUInt8(256)];
  for (const bug of bugs) expect(() => ifReadable(bug)).toThrow(RangeError);
});

const tightened = (content, grid = 0) =>
  tighten(Buffer.from(content, "latin1"), { grid }).bytes.toString("latin1").trim();

const readings = [65, 66, 67].map((code) => ({ code, characters: [code] }));
const demand = { name: "F", everything: false, ids: new Set(), readings, needsCharacterMap: true, keepHints: true };
const unhinted = { ...demand, keepHints: false };
const joinedBy = (joiner) => (bytes) => joiner.join([joiner.read(bytes, demand)]);
const CONTENT =
  "q 1 0 0 1 5 5 cm BT /F 9 Tf 1 0 0 1 9 9 Tm [(a\\)) 5 <41>] TJ ET BI /W 1 /H 1 /CS /G /BPC 8 ID x EI 0 0 m 9 9 l S Q";
const UNICODE = new Map([
  [1, "0041"],
  [2, "0042"],
  [300, "00660069"],
]);

test.each([
  ["content", Buffer.from(CONTENT), (bytes) => tighten(bytes, { grid: 0.1 })],
  ["TrueType", wholeTrueType(), (bytes) => rewriteTrueType(bytes, demand), 300],
  ["Type 1", type1Program().bytes, (bytes) => type1ToCff(bytes, demand), 1800],
  ["CFF", type1ToCff(type1Program().bytes, demand).bytes, (bytes) => rewriteCff(bytes, demand)],
  ["CFF to round", type1ToCff(type1Program().bytes, unhinted).bytes, (bytes) => roundOutlines(bytes, 1) ?? bytes],
  ["TrueType to round", rewriteTrueType(wholeTrueType(), unhinted).bytes, (bytes) => roundOutlines(bytes, 1) ?? bytes],
  ["CFF to join", type1ToCff(type1Program().bytes, demand).bytes, joinedBy(cffJoiner)],
  ["TrueType to join", rewriteTrueType(wholeTrueType(), demand).bytes, joinedBy(trueTypeJoiner)],
  ["ToUnicode", writeToUnicode(UNICODE, 2), (bytes) => readToUnicode(streamOf(bytes), new Set([1, 300]), 2)],
])("damaged %s is rewritten or left alone, and never crashes", (_, original, read, within) => {
  expect(read(original)).toBeDefined();
  const outcomes = fc.sample(mutated(original, within), RUNS).map((bytes) => outcomeOf(() => read(bytes)));
  expect(new Set(outcomes)).toEqual(new Set(["read", "refused"]));
});

test("a font with an empty table of glyph offsets, or offsets of no known size, is refused", () => {
  const trueType = writeTables(readTables(wholeTrueType()).set("loca", Buffer.alloc(0)));
  expect(() => rewriteTrueType(trueType, { ...demand, everything: true })).toThrow(Unreadable);
  const cff = type1ToCff(type1Program().bytes, demand).bytes.fill(9, 6, 7);
  expect(() => rewriteCff(cff, demand)).toThrow(Unreadable);
});

test.each(["disable", "generate"])(
  "a damaged file fails only with the service's own error (object streams: %s)",
  (streams) => {
    const original = qpdf(withSignatureField(true), `--object-streams=${streams}`, "--compress-streams=n", "out").file;
    const outcomes = fc.sample(mutated(original), RUNS).map((bytes) => {
      try {
        return examinePdf(bytes) ? "read" : "refused";
      } catch (error) {
        expect(error).toBeInstanceOf(ServiceError);
        return "refused";
      }
    });
    expect(shareOf(outcomes, "read")).toBeGreaterThan(0.5);
    expect(outcomes).toContain("refused");
  },
);

test("a damaged file is compressed or refused, and never grows", async () => {
  const original = pdfWith((pdf) => {
    pdf.page(
      `${line("A", "/F 9")} 9 0 0 9 0 0 cm /I Do`,
      `/Font << /F ${simpleTrueType(pdf)} >> /XObject << /I ${pdf.image(photo(40))} >>`,
    );
  });
  const packed = qpdf(original, "out").file;
  const outcomes = [];
  for (const bytes of fc.sample(mutated(packed, 1200), { ...RUNS, numRuns: 30 })) {
    const result = await compressed(bytes, {}, { programs: {} }).catch((error) => {
      if (!(error instanceof ServiceError)) throw error;
    });
    if (result) expect(result.bytes.length).toBeLessThanOrEqual(bytes.length);
    outcomes.push(result ? (result.bytes.length < bytes.length ? "smaller" : "unchanged") : "refused");
  }
  expect(shareOf(outcomes, "smaller")).toBeGreaterThan(0.5);
});

test("a form that draws itself at ever new sizes is left alone", () => {
  const input = pdfWith((pdf) => {
    const form = pdf.stream("2 0 0 2 0 0 cm /X Do .3 0 0 .7 0 0 cm /X Do", "/Subtype /Form /BBox [0 0 9 9]");
    pdf.page("/X Do", `/XObject << /X ${form} >>`);
  });
  const { opaque } = surveyPages(examinePdf(input).pages, Infinity);
  expect([...opaque].some((each) => each.get?.("Subtype") === "Form")).toBe(true);
});

test("any name, string and array reads back as it was spelled", () => {
  const bytes = fc.uint8Array().map((each) => Buffer.from(each));
  const leaf = fc.oneof(
    bytes,
    bytes.map((each) => each.toString("latin1")),
    fc.integer().map((n) => n / 1000),
    fc.boolean(),
  );
  fc.assert(
    fc.property(
      fc.array(leaf),
      (value) => void expect(new Lexer(Buffer.from(spell(value), "latin1")).value()).toEqual(value),
    ),
    RUNS,
  );
});

test.each(["LZW", "ASCII85", "RunLength", "ASCIIHex"])(
  "%s data written by Ghostscript decodes, and noise does not crash",
  (name) => {
    const plain = Buffer.concat([Buffer.alloc(300), photo(70).data]);
    const parameters = name === "RunLength" ? "0" : "";
    const program = `(out) (w) file dup ${parameters} /${name}Encode filter dup <${plain.toString("hex")}> writestring closefile closefile`;
    const Filter = `${name}Decode`;
    expect(
      decode(streamOf(ghostscript(program, "-dNODISPLAY", "--permit-file-write=out"), { Filter })).equals(plain),
    ).toBe(true);
    fc.assert(
      fc.property(fc.uint8Array(), (noise) => void outcomeOf(() => decode(streamOf(Buffer.from(noise), { Filter })))),
      RUNS,
    );
  },
);

test("hard deflating is exact, and beats zlib on path data", () => {
  const paths = Buffer.from(
    Array.from({ length: 30_000 }, (_, step) => `${(300 * Math.sin(step / 99)).toFixed(2)} ${step % 700} l`).join(" "),
  );
  expect(inflateSync(deflateHard(paths)).equals(paths)).toBe(true);
  expect(deflateHard(paths).length).toBeLessThan(0.95 * deflateSync(paths, { level: 9 }).length);
  const repetitive = fc
    .array(fc.tuple(fc.string(), fc.nat(200)))
    .map((runs) => Buffer.from(runs.map(([text, n]) => text.repeat(n)).join("")));
  fc.assert(
    fc.property(repetitive, (data) => inflateSync(deflateHard(data)).equals(data)),
    { ...RUNS, numRuns: 60 },
  );
});

test("tightening drops repeated settings but not one that a restore undid", () => {
  expect(tightened("1.0 0.50 0 rg 1 .5 0 rg q 0 g Q 1 .5 0 rg 0 g")).toBe("1 .5 0 rg q 0 g Q 0 g");
});

test("rounding keeps a hairline's width", () => {
  expect(tightened("10.123 10.004 200.456 .012 re f", 0.1)).toBe("10.123 10.004 200.456 .012 re f");
  expect(tightened("10.123 10.004 200.456 50.01 re f", 0.1)).toBe("10.1 10 200.5 50 re f");
});

test("a string of any length reads back the same, literal or hex, whatever strings are read after it", () => {
  const string = fc.oneof(fc.uint8Array({ maxLength: 2 }), fc.uint8Array({ minLength: 28, maxLength: 36 }));
  const property = fc.property(fc.array(fc.tuple(string, fc.boolean())), (items) => {
    const strings = items.map(([bytes]) => Buffer.from(bytes));
    const spelled = strings.map((bytes, index) => (items[index][1] ? `<${bytes.toString("hex")}>` : spell(bytes)));
    expect(new Lexer(Buffer.from(`[${spelled.join("")}]`, "latin1")).value()).toEqual(strings);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("the dictionaries under an object are those among all that it leads to, in the same order", () => {
  const [inner, deep, last] = [dictOf({ N: 1 }), dictOf({ N: 2 }), dictOf({ N: 3 })];
  const loop = [deep];
  loop.push(loop);
  const root = dictOf({ Box: [0, 0, 1, 1], Kids: [1, [inner]], Long: [...Array(20).fill(0), loop], Last: last });
  inner.set("Parent", root);
  expect(dictsUnder(root).map((dict) => dict.number("N"))).toEqual([undefined, 1, 2, 3]);
});
