import { deflateSync, inflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ServiceError } from "../../../lib/contract/errors.ts";
import { surveyPages } from "../../../lib/engine/pdf/content/survey.ts";
import { tighten } from "../../../lib/engine/pdf/content/tighten.ts";
import { deflateHard } from "../../../lib/engine/pdf/deflate/deflate-hard.ts";
import { ifReadable } from "../../../lib/engine/pdf/faults.ts";
import { decode } from "../../../lib/engine/pdf/file/filters.ts";
import { Lexer } from "../../../lib/engine/pdf/file/lexer.ts";
import { streamOf } from "../../../lib/engine/pdf/file/objects.ts";
import { spell } from "../../../lib/engine/pdf/file/syntax.ts";
import { rewriteCff } from "../../../lib/engine/pdf/fonts/cff.ts";
import { readToUnicode, writeToUnicode } from "../../../lib/engine/pdf/fonts/to-unicode.ts";
import { rewriteTrueType } from "../../../lib/engine/pdf/fonts/truetype.ts";
import { type1ToCff } from "../../../lib/engine/pdf/fonts/type1-to-cff.ts";
import { examinePdf } from "../../../lib/engine/pdf/open.ts";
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
const tightened = (content, grid = 0) => tighten(Buffer.from(content, "latin1"), { grid }).toString("latin1").trim();

const readings = [65, 66, 67].map((code) => ({ code, characters: [code] }));
const demand = { name: "F", everything: false, ids: new Set(), readings, needsCharacterMap: true, keepHints: true };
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
  ["ToUnicode", writeToUnicode(UNICODE, 2), (bytes) => readToUnicode(streamOf(bytes), new Set([1, 300]), 2)],
])("damaged %s is rewritten or left alone, and never crashes", (_, original, read, within) => {
  expect(read(original)).toBeDefined();
  fc.assert(
    fc.property(mutated(original, within), (bytes) => void ifReadable(() => read(bytes))),
    RUNS,
  );
});

test.each(["disable", "generate"])(
  "a damaged file fails only with the service's own error (object streams: %s)",
  (streams) => {
    const original = qpdf(withSignatureField(true), `--object-streams=${streams}`, "--compress-streams=n", "out").file;
    const property = fc.property(mutated(original), (bytes) => {
      try {
        examinePdf(bytes);
      } catch (error) {
        expect(error).toBeInstanceOf(ServiceError);
      }
    });
    fc.assert(property, RUNS);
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
  const property = fc.asyncProperty(mutated(packed, 1200), async (bytes) => {
    const outcome = await compressed(bytes, {}, { programs: {} }).catch((error) => error);
    if (!(outcome instanceof ServiceError)) expect(outcome.bytes?.length ?? outcome).toBeLessThanOrEqual(bytes.length);
  });
  await fc.assert(property, { ...RUNS, numRuns: 30 });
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
      fc.property(fc.uint8Array(), (noise) => void ifReadable(() => decode(streamOf(Buffer.from(noise), { Filter })))),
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

test("rounding keeps a hairline's width, and its errors do not add up along a line", () => {
  expect(tightened("10.123 10.004 200.456 .012 re f", 0.1)).toBe("10.123 10.004 200.456 .012 re f");
  expect(tightened("10.123 10.004 200.456 50.01 re f", 0.1)).toBe("10.1 10 200.5 50 re f");
  const moves = tightened(`BT ${"1.004 0 Td ".repeat(100)}ET`, 0.1).match(/[\d.]+(?= 0 Td)/g);
  expect(moves.reduce((sum, move) => sum + Number(move), 0)).toBeCloseTo(100.4, 2);
});
