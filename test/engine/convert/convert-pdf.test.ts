import { unzipSync } from "fflate";
import { degrees, PDFName, rgb } from "pdf-lib";
import { describe, expect, test } from "vitest";
import { inBatches } from "../../../lib/engine/convert/from-pdf/ghostscript.ts";
import { fragmentsOf } from "../../../lib/engine/convert/from-pdf/lines.ts";
import { drawnPdf } from "../../fixtures/image/pdfs.ts";
import { codesOf, cornersOf, farthest, opaque, painted, pixelAt, shown } from "../../fixtures/image/pictures.ts";
import { line, pdfWith, textPdf } from "../../fixtures/pdf/document.ts";
import { wholeTrueType } from "../../fixtures/pdf/fonts.ts";
import { structureOf } from "../../fixtures/pdf/readers.ts";
import { processed } from "../../support/workbench.ts";

const converted = (pdf, options = {}, changes = {}) => processed("convert-pdf", pdf, options, changes);
const drawn = async (pdf) => shown((await converted(pdf, { dpi: 72 })).bytes);
const textOf = async (pdf, options = {}) => (await converted(pdf, { format: "text", ...options })).bytes.toString();
const [WHITE, RED] = [
  [255, 255, 255],
  [255, 0, 0],
];
const redBox = (page, box) => page.drawRectangle({ ...box, color: rgb(1, 0, 0) });
const numbered = (pages) => drawnPdf((page, number) => page.drawText(`Page ${number}`, { x: 20, y: 40 }), { pages });
const inkIn = ({ rgba }) => rgba.filter((level, at) => at % 4 === 0 && level < 128).length;

test.each(["png", "jpeg", "webp"])("one page becomes one %s, on white, at its dpi", async (format) => {
  const output = await converted(await drawnPdf((page) => redBox(page, { x: 0, y: 50, width: 100, height: 50 })), {
    format,
    dpi: 144,
  });
  expect(output).toMatchObject({ format, width: 400, height: 200, pages: 1 });
  expect(farthest(cornersOf(await shown(output.bytes)), [RED, WHITE, WHITE, WHITE])).toBeLessThan(5);
});

test("only the crop box is drawn, turned as the page says", async () => {
  const pdf = await drawnPdf((page) => {
    redBox(page, { x: 100, y: 50, width: 40, height: 20 });
    page.setCropBox(100, 30, 80, 40);
    page.setRotation(degrees(90));
  });
  const page = await drawn(pdf);
  expect([page.width, page.height, cornersOf(page)]).toEqual([40, 80, [WHITE, RED, WHITE, WHITE]]);
});

test.each([true, false])(
  "a form's value is drawn, and extracted if it has an appearance stream (%s)",
  async (hasAppearance) => {
    const pdf = await drawnPdf((page, _, document) => {
      const form = document.getForm();
      const field = form.createTextField("name");
      field.setText("Ada Lovelace");
      field.addToPage(page, { x: 10, y: 30, width: 180, height: 30, borderWidth: 0 });
      form.updateFieldAppearances();
      if (hasAppearance) return;
      field.acroField.getWidgets()[0].dict.delete(PDFName.of("AP"));
      form.acroForm.dict.set(PDFName.of("NeedAppearances"), document.context.obj(true));
      form.updateFieldAppearances = () => {};
    });
    expect(inkIn(await drawn(pdf))).toBeGreaterThan(200);
    if (hasAppearance) expect(await textOf(pdf)).toContain("Ada Lovelace");
  },
);

test("an annotation that is not marked for printing is drawn", async () => {
  const pdf = await drawnPdf((page, _, { context }) => {
    const look = context.register(context.stream("1 0 0 rg 0 0 1 1 re f", { Subtype: "Form", BBox: [0, 0, 1, 1] }));
    page.node.addAnnot(
      context.register(context.obj({ Type: "Annot", Subtype: "Stamp", Rect: [100, 0, 200, 50], AP: { N: look } })),
    );
  });
  expect(cornersOf(await drawn(pdf))).toEqual([WHITE, WHITE, WHITE, RED]);
});

test("a fine scan is averaged down, not thinned", async () => {
  const lines = await opaque(painted(600, 600, (x) => Array(3).fill(x % 6 < 3 ? 0 : 255)))
    .png()
    .toBuffer();
  const pdf = await drawnPdf(async (page, _, document) =>
    page.drawImage(await document.embedPng(lines), { width: 100, height: 100 }),
  );
  expect(farthest(pixelAt(await drawn(pdf), 50, 50), [128, 128, 128])).toBeLessThan(30);
});

test("a ZIP holds the pages asked for, under names that sort in page order", async () => {
  const pdf = await drawnPdf((page, number) => page.setSize(10 * number, 20), { pages: 12 });
  const output = await converted(pdf, { pages: "9-, 1-2", dpi: 72, format: "jpeg" });
  const files = unzipSync(output.bytes);
  expect(output).toMatchObject({ format: "zip", pages: 6 });
  expect(Object.keys(files)).toEqual(["01", "02", "09", "10", "11", "12"].map((number) => `page-${number}.jpg`));
  expect(await Promise.all(Object.values(files).map(async (file) => (await shown(file)).width))).toEqual([
    10, 20, 90, 100, 110, 120,
  ]);
  expect(Object.keys(unzipSync((await converted(pdf, { pages: "3", zip: true })).bytes))).toEqual(["page-03.png"]);
});

test("batches stay within their weight, but for a page that is heavier alone", () => {
  expect(inBatches([1, 2, 3, 9, 4], (page) => page, 6)).toEqual([[1, 2, 3], [9], [4]]);
});

test("a page too large to draw is refused with the limit, yet gives its text", async () => {
  const pdf = await drawnPdf((page) => page.drawText("Vast"), { size: [14_400, 14_400] });
  await expect(converted(pdf)).rejects.toMatchObject({
    reason: "too_many_pixels",
    message: expect.stringContaining("120 megapixels"),
  });
  expect(await textOf(pdf)).toBe("Vast\n");
});

test("without Ghostscript, or without time, the task fails with a reason", async () => {
  await expect(converted(await numbered(1), {}, { programs: {} })).rejects.toMatchObject({ reason: "program_missing" });
  await expect(converted(await numbered(3), {}, { deadline: Date.now() })).rejects.toMatchObject({
    reason: "too_costly",
  });
});

describe("text", () => {
  const written = (lines, turn = 0) =>
    drawnPdf(
      (page) => {
        for (const [text, x, y] of lines) page.drawText(text, { x, y, size: 10 });
        page.setRotation(degrees(turn));
      },
      { size: [400, 200] },
    );

  test("pages are parted by form feeds, across batches", async () => {
    expect((await textOf(await numbered(103))).split("\f")).toEqual(
      Array.from({ length: 103 }, (_, index) => `Page ${index + 1}\n`),
    );
  });

  test.each([0, 90, 180, 270])("columns are read one after the other on a page turned by %i", async (turn) => {
    const line = (side, row) => `Line ${row} of the ${side} column of prose`;
    const rows = [3, 2, 1].flatMap((row) => [
      [line("right", row), 210, 160 - 12 * row],
      [line("left", row), 20, 160 - 12 * row],
    ]);
    const title = "A title that is set right across both columns: naïve & <bold>";
    const text = await textOf(await written([...rows, [title, 60, 180]], turn));
    expect(text.split(/\n+/)).toEqual([
      title,
      ...["left", "right"].flatMap((side) => [1, 2, 3].map((row) => line(side, row))),
      "",
    ]);
  });

  test("a table's cells stay in their rows", async () => {
    const cells = [
      ["Item", "Tea", "Milk"],
      ["Price", "3.20", "0.90"],
    ].flatMap((column, x) => column.map((text, y) => [text, 20 + 150 * x, 150 - 12 * y]));
    expect(await textOf(await written(cells))).toBe("Item\tPrice\nTea\t3.20\nMilk\t0.90\n");
  });

  test("Hebrew is put back in the order that it is read, and ligatures are spelt out", () => {
    const glyphs = [..."ﬁn םולש 42 םלוע"].map(
      (letter, at) => `<char bbox="${50 * at} 0 ${50 * at + 50} 0" c="&#x${letter.charCodeAt(0).toString(16)};"/>\n`,
    );
    const [{ text }] = fragmentsOf(`<span bbox="0 0 900 0" font="Any" size="10">\n${glyphs.join("")}</span>`);
    expect(text).toBe("fin עולם 42 שלום");
  });

  test.each([
    ["a word, nothing and a ligature", ["006f00660066006900630065", "", "00660069"], "officefi"],
    ["an Arabic ligature among letters", ["0645", "06440627", "0633"], "سلام"],
    ["an emoji and a private-use character", ["d83dde00", "e000", "0041"], "😀\ue000A"],
  ])("glyphs that are mapped to %s give just that", async (_name, targets, expected) => {
    const entries = targets.map((target, at) => `<4${at + 1}> <${target}>`).join("\n");
    const map = `begincmap 1 begincodespacerange <00> <ff> endcodespacerange 3 beginbfchar ${entries} endbfchar endcmap`;
    const pdf = await drawnPdf(({ node }, _number, { context }) => {
      const ToUnicode = context.register(context.flateStream(map));
      const F = context.register(context.obj({ Type: "Font", Subtype: "Type1", BaseFont: "Helvetica", ToUnicode }));
      node.set(PDFName.of("Resources"), context.obj({ Font: { F } }));
      node.set(PDFName.of("Contents"), context.register(context.stream("BT /F 12 Tf 20 40 Td (ABC) Tj ET")));
    });
    expect(await textOf(pdf)).toBe(`${expected}\n`);
  });

  test.each([
    ["GB1", [4559, 3795, 846], "中文A"],
    ["CNS1", [661, 726, 13_681], "中文A"],
    ["Japan1", [3284, 3722, 843, 264], "日本あA"],
    ["Korea1", [3296, 1238, 8127], "한글A"],
  ])("an embedded font of the collection %s needs no map of its own", async (ordering, cids, expected) => {
    const pdf = pdfWith((builder) => {
      const file = builder.deflated(wholeTrueType());
      const leaf = builder.add(`<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Jagged /CIDToGIDMap /Identity
        /CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 2 >>
        /FontDescriptor << /Type /FontDescriptor /FontName /Jagged /Flags 4 /FontFile2 ${file} >> >>`);
      const font = `<< /Type /Font /Subtype /Type0 /BaseFont /Jagged /Encoding /Identity-H /DescendantFonts [${leaf}] >>`;
      const codes = cids.map((cid) => cid.toString(16).padStart(4, "0")).join("");
      builder.page(`BT /F 12 Tf 20 40 Td <${codes}> Tj ET`, `/Font << /F ${builder.add(font)} >>`);
    });
    expect(await textOf(pdf)).toBe(`${expected}\n`);
  });

  test("a TrueType font that numbers its glyphs from 1 is read by their names, and by its base encoding", async () => {
    const pdf = pdfWith((builder) => {
      const file = builder.deflated(wholeTrueType());
      const font = builder.add(`<< /Type /Font /Subtype /TrueType /BaseFont /Jagged
        /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /C /a /f /eacute /space /u1D703] >>
        /FirstChar 0 /LastChar 255 /Widths [${"600 ".repeat(256)}]
        /FontDescriptor << /Type /FontDescriptor /FontName /Jagged /Flags 4 /FontFile2 ${file} >> >>`);
      builder.page("BT /F 12 Tf 20 40 Td <01020304050642> Tj ET", `/Font << /F ${font} >>`);
    });
    expect(await textOf(pdf)).toBe("Café 𝜃B\n");
  });

  test("a portfolio gives its own pages, not those of the files in it", async () => {
    const pdf = pdfWith((builder) => {
      builder.page(line("Cover"));
      const inner = builder.deflated(textPdf(), "/Type /EmbeddedFile /Subtype /application#2Fpdf");
      const file = builder.add(`<< /Type /Filespec /F (a.pdf) /EF << /F ${inner} >> >>`);
      return { catalog: `/Collection << /View /D >> /Names << /EmbeddedFiles << /Names [(a.pdf) ${file}] >> >>` };
    });
    expect(await textOf(pdf)).toBe("Cover\n");
    expect(structureOf((await processed("compress-pdf", pdf)).bytes).catalog["/Collection"]).toEqual({ "/View": "/D" });
  });

  test("pages with none get a note", async () => {
    expect(codesOf(await converted(await drawnPdf(() => {}), { format: "text" }))).toEqual(["no_text"]);
  });
});
