import { linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { LazyBytes } from "../../../lib/engine/bytes.ts";
import { locatePrograms } from "../../../lib/engine/programs/locate.ts";
import { drawPage } from "../../../lib/engine/programs/pdfium/draw.ts";
import { keptOpen } from "../../../lib/engine/programs/pdfium/kept-open.ts";
import { endRun } from "../../../lib/engine/second-thread.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import { withAndWithoutGlyphs } from "../../fixtures/pdf/fonts.ts";
import { programs } from "../../support/engine.ts";
import { temporaryFolder } from "../../support/service.ts";

const SIDE = 100;
const drawn = (document, deadline = Infinity) => drawPage(document, 0, { width: SIDE, height: SIDE }, deadline)?.rgba;
const middleOf = (rgba) => [...rgba.subarray(4 * (50 * SIDE + 50)).subarray(0, 3)];
const filled = (colour) => pdfWith((pdf) => pdf.page(`${colour} rg 0 0 999 999 re f`));
const hasNative = programs.pdfium !== undefined;

// Other tests in this process draw without ending their runs.
beforeEach(endRun);

describe.each([["WebAssembly", undefined], ...(hasNative ? [["native", programs.pdfium]] : [])])(
  "the %s build",
  (_, native) => {
    test("draws two open documents, each with its own glyphs", async () => {
      const [whole, blank] = withAndWithoutGlyphs();
      const first = await keptOpen(1, whole, native);
      expect(drawn(first).some((level) => level < 128)).toBe(true);
      const second = await keptOpen(2, blank, native);
      expect(drawn(second).every((level) => level === 255)).toBe(true);
      expect([second.library === first.library, first.library.pointerBytes]).toEqual([true, native ? 8 : 4]);
    });

    test("closes the document that was used longest ago, and the rest when the run ends", async () => {
      const pdfs = ["1 0 0", "0 1 0", "0 0 1"].map(filled);
      const open = (id) => keptOpen(id, pdfs[id], native);
      const [red, green] = [await open(0), await open(1)];
      const closings = [red, green].map((document) => vi.spyOn(document, "close"));
      const counts = () => closings.map(({ mock }) => mock.calls.length);
      expect(await open(0)).toBe(red);
      expect([middleOf(drawn(await open(2))), counts()]).toEqual([
        [0, 0, 255],
        [0, 1],
      ]);
      endRun();
      expect([middleOf(drawn(await open(1))), counts()]).toEqual([
        [0, 255, 0],
        [1, 1],
      ]);
    });

    test("draws a font that is not embedded in the same way, whatever earlier runs drew", async () => {
      const withFont = (entries) =>
        pdfWith((pdf) => pdf.page(line("Total", "/F 60"), `/Font << /F << /Subtype /TrueType ${entries} >> >>`));
      const drawnAlone = async (entries) => {
        const rgba = drawn(await keptOpen(1, withFont(entries), native));
        endRun();
        return Buffer.from(rgba);
      };
      const first = await drawnAlone("/BaseFont /Plain");
      await drawnAlone(`/BaseFont /Heavy-Bold /FirstChar 0 /LastChar 127 /Widths [${"900 ".repeat(128)}]`);
      expect((await drawnAlone("/BaseFont /Plain")).equals(first)).toBe(true);
    });

    test("draws a form field's appearance", async () => {
      const form = pdfWith((pdf) => {
        const look = pdf.stream("1 0 0 rg 0 0 1 1 re f", "/Subtype /Form /BBox [0 0 1 1]");
        pdf.page("", "", `/Annots [<< /Subtype /Widget /FT /Tx /F 4 /Rect [0 0 999 999] /AP << /N ${look} >> >>]`);
      });
      expect(middleOf(drawn(await keptOpen(1, form, native)))).toEqual([255, 0, 0]);
    });

    test("reads a file that is not in memory, and passes on an error in reading it", async () => {
      const pdf = filled("0 1 0");
      const lazy = (fill) => keptOpen(fill, new LazyBytes(pdf.length, fill), native);
      const failing = () => {
        throw new Error("The disk is gone.");
      };
      await expect(lazy(failing)).rejects.toThrow("The disk is gone.");
      expect(middleOf(drawn(await lazy((target, position) => pdf.copy(target, 0, position))))).toEqual([0, 255, 0]);
    });

    test("stops at the deadline, and gives no document for what is no PDF", async () => {
      const busy = pdfWith((pdf) => pdf.page("0 0 9 9 re f ".repeat(1000)));
      const document = await keptOpen(1, busy, native);
      expect([drawn(document, 0), drawn(document).length]).toEqual([undefined, 4 * SIDE * SIDE]);
      expect(await keptOpen(2, Buffer.from("%PDF-1.7"), native)).toBeUndefined();
    });
  },
);

test("a crash in WebAssembly ends both documents, and they are opened again in a new instance", async () => {
  const pdf = filled("1 0 0");
  const [first, second] = [await keptOpen(1, pdf), await keptOpen(2, pdf)];
  second.withPage(0, (_, api) => api.FPDF_GetPageWidthF(0x7ffffff0));
  expect([first.isUsable, drawn(first)]).toEqual([false, undefined]);
  expect(middleOf(drawn(await keptOpen(1, pdf)))).toEqual([255, 0, 0]);
});

test("the native build is not used if its two copies are links to one file", () => {
  const folder = temporaryFolder();
  for (const name of ["bin", "lib"]) mkdirSync(join(folder, name));
  const [gs, first, second] = ["bin/gs", "lib/libpdfium.so", "lib/libpdfium-second.so"].map((name) =>
    join(folder, name),
  );
  for (const path of [gs, first, second]) writeFileSync(path, "", { mode: 0o755 });
  expect(locatePrograms(folder, "").pdfium).toEqual({ forMainThread: first, forSecondThread: second });
  rmSync(second);
  linkSync(first, second);
  expect(locatePrograms(folder, "").pdfium).toBeUndefined();
});

test.runIf(hasNative)(
  "the native build uses none of the machine's fonts, and so draws as WebAssembly does",
  async () => {
    const font = "<< /Type /Font /Subtype /TrueType /BaseFont /DejaVuSerif >>";
    const pdf = pdfWith((each) => each.page(line("Total", "/F 60"), `/Font << /F ${font} >>`));
    const [native, portable] = [drawn(await keptOpen(1, pdf, programs.pdfium)), drawn(await keptOpen(2, pdf))];
    expect(native.some((level) => level < 128)).toBe(true);
    expect(Math.max(...native.map((level, at) => Math.abs(level - portable[at])))).toBeLessThan(16);
  },
);
