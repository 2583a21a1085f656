import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Candidates } from "../../../lib/engine/pdf/compress/candidates.ts";
import { fidelityAt, LEVELS } from "../../../lib/engine/pdf/compress/fidelity.ts";
import { EveryPage, sketchesOf } from "../../../lib/engine/pdf/compress/proof/every-page.ts";
import { rastersOf } from "../../../lib/engine/pdf/compress/proof/ghostscript-drawing.ts";
import { Reference } from "../../../lib/engine/pdf/compress/proof/reference.ts";
import { SecondOpinion } from "../../../lib/engine/pdf/compress/proof/second-opinion.ts";
import { surveyed } from "../../../lib/engine/pdf/compress/surveyed.ts";
import { surveyPages } from "../../../lib/engine/pdf/content/survey-pages.ts";
import { writePdf } from "../../../lib/engine/pdf/file/write.ts";
import { examinePdf } from "../../../lib/engine/pdf/pages/open.ts";
import * as sketcher from "../../../lib/engine/pdf/pages/sketcher.ts";
import { GhostscriptDrawer } from "../../../lib/engine/programs/ghostscript-drawer.ts";
import { PdfiumDocument } from "../../../lib/engine/programs/pdfium/document.ts";
import { killGroup, programEvents } from "../../../lib/engine/programs/run-program.ts";
import { swatch, withLetterhead } from "../../fixtures/pdf/borrowing.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import { withAndWithoutGlyphs } from "../../fixtures/pdf/fonts.ts";
import { photo } from "../../fixtures/pdf/pictures.ts";
import { programs, workContext } from "../../support/engine.ts";

const report = ({ text = "Total 100", decode = "", catalog = "/Lang (en)", turn = 0 } = {}) =>
  pdfWith((pdf) => {
    const image = pdf.image(photo(90, 1), `/ColorSpace /DeviceGray /BitsPerComponent 8 ${decode}`);
    pdf.page(
      `${line(text)} 140 0 0 140 0 0 cm /I Do`,
      `/XObject << /I ${image} >>`,
      `/MediaBox [0 0 216 216] /Rotate ${turn}`,
    );
    return { catalog };
  });

async function candidatesOf(pdf, context) {
  const candidates = await Candidates.of(pdf, context);
  onTestFinished(() => candidates.end());
  return candidates;
}

test.each([
  ["is faithful", {}, true],
  ["changes a digit", { text: "Total 700" }, false],
  ["shows a negative", { decode: "/Decode [1 0]" }, false],
  ["drops the language", { catalog: "" }, false],
  ["turns the page", { turn: 90 }, false],
])("a candidate that %s", async (_, fault, passes) => {
  const candidates = await candidatesOf(examinePdf(report()), workContext());
  const candidate = {
    bytes: report(fault),
    fidelity: fidelityAt(LEVELS.strong),
    changes: [{ kind: "image_resampled" }],
  };
  const chosen = await candidates.provedOrSafer(candidate);
  expect(chosen === candidate).toBe(passes);
  expect(chosen.bytes.length).toBeGreaterThan(0);
  expect(candidates.setbacks.withheld.length > 0).toBe(!passes);
});

test("after a failure with rounded content, the edits of pictures and fonts are tried without it", async () => {
  const candidates = await candidatesOf(examinePdf(report()), workContext());
  const changes = [{ kind: "rounded" }, { kind: "font_subset" }];
  await candidates.provedOrSafer({ bytes: report({ turn: 90 }), fidelity: fidelityAt(LEVELS.strong), changes });
  expect(candidates.setbacks.withheld).toEqual(["profiles", "content"]);
});

describe.runIf(programs.gs)("Ghostscript's drawing", () => {
  function opinionOn(pdf) {
    const [input, context] = [surveyed(examinePdf(pdf), Infinity), workContext()];
    return new SecondOpinion(input, new Reference(input, context), context);
  }

  /** With `isLate`, the candidates come once the input is drawn. */
  async function objections(input, candidates, isLate = true) {
    const opinion = opinionOn(input);
    if (isLate) await opinion.drawnInput;
    const verdicts = [];
    for (const bytes of candidates) verdicts.push(await opinion.objectsTo(bytes, fidelityAt(LEVELS.strong)));
    await opinion.end();
    return verdicts;
  }

  function programsInTest() {
    const [started, running] = [[], new Set()];
    const onStart = (pid) => started.push(pid) && running.add(pid);
    const onEnd = (pid) => running.delete(pid);
    programEvents.on("started", onStart).on("ended", onEnd);
    onTestFinished(() => void programEvents.off("started", onStart).off("ended", onEnd));
    // One Ghostscript, and qpdf for the pages. After an objection, qpdf copies the whole file too.
    return { started, running, forInput: programs.qpdf ? 2 : 1, forObjection: programs.qpdf ? 3 : 1 };
  }

  test.each([
    ["a negative", report({ decode: "/Decode [1 0]" })],
    ["a negative that asks to be smoothed", report({ decode: "/Decode [1 0] /Interpolate true" })],
    ["a file that it cannot draw", Buffer.from("%PDF-1.4\n")],
  ])("alone catches %s, as the first candidate or a later one", async (_, damaged) => {
    expect(await objections(report(), [report(), damaged])).toEqual([false, true]);
    expect(await objections(report(), [damaged, report()])).toEqual([true, false]);
    expect(await objections(report(), [damaged, report()], false)).toEqual([true, false]);
  });

  test("of the input and the first candidate is one run, in which the input's glyphs do not stand in", async () => {
    const [whole, blank] = withAndWithoutGlyphs();
    const { started, forObjection } = programsInTest();
    expect(await objections(whole, [blank])).toEqual([true]);
    expect(started).toHaveLength(forObjection);
    expect(await objections(whole, [whole])).toEqual([false]);
  });

  test("of later candidates is the same run, and none is judged by the pages of the one before", async () => {
    const { started, forObjection } = programsInTest();
    const candidates = [report(), report({ decode: "/Decode [1 0]" }), report(), Buffer.from("%PDF-1.4\n")];
    expect(await objections(report(), candidates)).toEqual([false, true, false, true]);
    expect(started).toHaveLength(forObjection);
  });

  test.each([120, 81])("at %i dpi has that resolution, and draws equal rules equally thick", async (dpi) => {
    const rules = Array.from({ length: 12 }, (_, index) => `${20 + 14.3 * index} 0 m ${20 + 14.3 * index} 216 l S`);
    const pdf = pdfWith((builder) => void builder.page(`0.9 w ${rules.join(" ")}`));
    const drawer = new GhostscriptDrawer(programs.gs);
    onTestFinished(() => drawer.end());
    const [{ width, data }] = rastersOf(await drawer.draw(pdf, { indices: [0], dpi }, Infinity));
    const row = data.subarray(3 * width * 20, 3 * width * 21).filter((_, at) => at % 3 === 0);
    const inks = row
      .join()
      .split(/(?:^|,)(?:255(?:,|$))+/)
      .filter(Boolean);
    const pixelsWide = inks.map((ink) => Math.round(ink.split(",").reduce((sum, level) => sum + 255 - level, 0) / 85));
    expect([width, pixelsWide.length, new Set(pixelsWide).size]).toEqual([dpi, 12, 1]);
  });

  describe.runIf(programs.qpdf)("of a few pages", () => {
    /** Only the last of three pages has a picture. */
    const appendix = ({ decode = "", isLayered = false }) =>
      pdfWith((pdf) => {
        const image = pdf.image(photo(90, 1), `/ColorSpace /DeviceGray /BitsPerComponent 8 ${decode}`);
        const layer = pdf.add("<< /Type /OCG /Name (Draft) >>");
        for (const text of ["One", "Two"]) pdf.page(line(text));
        const cover = isLayered ? "/OC /L BDC 0 0 1 1 re f EMC" : "";
        pdf.page(
          `${line("Three")} 140 0 0 140 0 0 cm /I Do ${cover}`,
          `/XObject << /I ${image} >> /Properties << /L ${layer} >>`,
        );
        return { catalog: isLayered ? `/OCProperties << /OCGs [${layer}] /D << /OFF [${layer}] >> >>` : "" };
      });

    test.each([
      [false, 1],
      [true, 3],
    ])("with a hidden layer: %s, is from a copy of %i pages, and tells damage from none", async (isLayered, count) => {
      const input = surveyed(examinePdf(appendix({ isLayered })), Infinity);
      const reference = new Reference(input, workContext());
      onTestFinished(() => reference.end());
      const { pdf, indices } = await reference.pages([2], input.survey);
      expect([examinePdf(pdf).pages.length, indices]).toEqual([count, [count - 1]]);
      const candidates = [appendix({ isLayered }), appendix({ isLayered, decode: "/Decode [1 0]" })];
      expect(await objections(input.source, candidates)).toEqual([false, true]);
    });

    test("does not blame a candidate for a page tree that only qpdf can follow", async () => {
      const { document } = examinePdf(appendix({}));
      document.catalog.dict("Pages").set("Count", 4).array("Kids").unshift(null);
      const input = writePdf(document);
      expect(await objections(input, [input])).toEqual([false]);
    });

    test("gives way to the whole input if it is of the wrong pages", async () => {
      const negative = report({ decode: "/Decode [1 0]" });
      const pages = async () => ({ pdf: negative, indices: [0], isExcerpt: true });
      const reference = { pages, bytes: async () => report(), end() {} };
      const opinion = new SecondOpinion(surveyed(examinePdf(report()), Infinity), reference, workContext());
      onTestFinished(() => opinion.end());
      const objectsTo = (bytes) => opinion.objectsTo(bytes, fidelityAt(LEVELS.strong));
      expect([await objectsTo(report()), await objectsTo(negative)]).toEqual([false, true]);
    });

    test("stands if time runs out for the whole input, and starts nothing once it has been ended", async () => {
      const [{ started }, context] = [programsInTest(), workContext()];
      const pages = async () => ({ pdf: report(), indices: [0], isExcerpt: true });
      const bytes = async () => {
        context.deadline = 0;
        throw new Error("too late");
      };
      const opinion = new SecondOpinion(surveyed(examinePdf(report()), Infinity), { pages, bytes, end() {} }, context);
      onTestFinished(() => opinion.end());
      const objects = () => opinion.objectsTo(report({ decode: "/Decode [1 0]" }), fidelityAt(LEVELS.strong));
      expect(await objects()).toBe(true);

      const ended = opinionOn(report());
      await ended.drawnInput;
      await ended.end();
      const count = started.length;
      await ended.objectsTo(report(), fidelityAt(LEVELS.strong));
      expect(started).toHaveLength(count);
    });
  });

  test("of a candidate does not wait for an input that is slow to draw", async () => {
    const [input, context] = [surveyed(examinePdf(report()), Infinity), workContext()];
    const { started } = programsInTest();
    // The input comes only once a second Ghostscript has started.
    const pages = () =>
      vi.waitUntil(() => started.length === 2 && { pdf: report(), indices: [0] }, { timeout: 20_000 });
    const opinion = new SecondOpinion(input, { pages, end() {} }, context);
    onTestFinished(() => opinion.end());
    expect(await opinion.objectsTo(report({ decode: "/Decode [1 0]" }), fidelityAt(LEVELS.strong))).toBe(true);
  });

  test.each([false, true])("ends if no candidate comes; after the input is drawn: %s", async (isLate) => {
    const { started, running, forInput } = programsInTest();
    const opinion = opinionOn(report());
    if (isLate) await opinion.drawnInput;
    await opinion.end();
    await expect.poll(() => [started.length, running.size], { timeout: 20_000 }).toEqual([forInput, 0]);
  });

  test("that is under way has exited by the time that it has been ended", async () => {
    const { running } = programsInTest();
    const drawer = new GhostscriptDrawer(programs.gs);
    const drawing = drawer.draw(report(), { indices: [0], dpi: 120 }, Infinity);
    await drawer.end();
    expect([running.size, await drawing]).toEqual([0, undefined]);
  });

  test("gives a candidate a new run if the one that waited has died", async () => {
    const { started, running } = programsInTest();
    const opinion = opinionOn(report());
    onTestFinished(() => opinion.end());
    await opinion.drawnInput;
    killGroup(started.at(-1));
    await expect.poll(() => running.size).toBe(0);
    const objectsTo = (bytes) => opinion.objectsTo(bytes, fidelityAt(LEVELS.strong));
    expect([await objectsTo(report()), await objectsTo(report({ decode: "/Decode [1 0]" }))]).toEqual([false, true]);
  });
});

test("edits that began before the input was drawn are dropped if it cannot be drawn", async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const input = pdfWith((pdf) => {
    pdf.page(line("Proof"));
    return { catalog: `/OutputIntents [<< /S /GTS_PDFX /DestOutputProfile ${pdf.stream("profile", "/N 3")} >>]` };
  });
  const editedAtOnce = async () => {
    const candidates = await candidatesOf(examinePdf(input), workContext({ programs: {} }));
    const { changes } = await candidates.at(LEVELS.strong);
    return { undrawn: candidates.setbacks.undrawn, changes: changes.map(({ kind }) => kind) };
  };
  vi.spyOn(sketcher, "drawsOnSecondThread").mockReturnValue(true);
  expect(await editedAtOnce()).toEqual({ undrawn: false, changes: ["profile_removed"] });
  vi.spyOn(PdfiumDocument, "openIn").mockReturnValue(undefined);
  expect(await editedAtOnce()).toEqual({ undrawn: true, changes: [] });
});

const helvetica = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>";
const soundEntries = (pdf) => ({ font: helvetica, logo: swatch(pdf, 200, 0, 0) });

/** Each gives the entries of the damaged page, and says whether following the names can show it without a drawing. */
const DAMAGE = {
  "a borrowed logo is pruned": [() => ({ logo: undefined }), true],
  "a borrowed font is pruned": [() => ({ font: undefined }), true],
  "a logo has other pixels": [(pdf) => ({ logo: swatch(pdf, 0, 0, 200) }), false],
  "a font draws other glyphs": [
    () => ({ font: helvetica.replace(">>", "/Encoding << /Differences [72 /space] >> >>") }),
    false,
  ],
};

/** The letterhead is a form. Only the last page but one differs from the others, by `change`. */
const letters = (pages, change = () => ({})) =>
  withLetterhead({
    pages,
    entriesOf(pdf, page) {
      const { font, logo } = { ...soundEntries(pdf), ...(page === pages - 1 && change(pdf)) };
      return [
        ["Font", "F", font],
        ["XObject", "Logo", logo],
      ].filter(([, , object]) => object);
    },
  });
const tracesOf = (pdf) => surveyPages(examinePdf(pdf).pages, Infinity).traces;
function everyPageOf(pdf) {
  const input = surveyed(examinePdf(pdf), Infinity);
  return EveryPage.of(input, sketchesOf(input, Infinity, programs.pdfium));
}

test.each(Object.keys(DAMAGE))("on page 39 of 40, it is caught that %s", async (kind) => {
  const [change, showsInNames] = DAMAGE[kind];
  const [input, damaged] = [letters(40), letters(40, change)];
  const candidate = { bytes: damaged, fidelity: fidelityAt(LEVELS.strong), changes: [] };
  const candidates = await candidatesOf(examinePdf(input), workContext());
  expect(await candidates.provedOrSafer({ ...candidate, bytes: input })).toMatchObject({ bytes: input });
  expect(await candidates.provedOrSafer(candidate)).not.toBe(candidate);
  expect(candidates.setbacks).toMatchObject({ withheld: expect.arrayContaining(["content"]), outOfTime: false });

  const before = tracesOf(input);
  const changedPages = tracesOf(damaged).flatMap((trace, index) => (trace === before[index] ? [] : index + 1));
  expect(changedPages).toEqual(showsInNames ? [39] : []);
});

test("PDFium's drawing alone catches a pruned logo", async () => {
  const everyPage = await everyPageOf(letters(12));
  const damaged = letters(12, () => ({ logo: undefined }));
  expect(await everyPage.judge(damaged, fidelityAt(LEVELS.strong), Infinity)).toBe("failed");
});

test("of a very long file, a late page is drawn if it has a combination of resources of its own", async () => {
  const withLogo = (...colour) => letters(400, (pdf) => ({ logo: swatch(pdf, ...colour) }));
  const everyPage = await everyPageOf(withLogo(0, 0, 0));
  const verdictOn = (bytes) => everyPage.judge(bytes, fidelityAt(LEVELS.strong), Infinity);
  expect([await verdictOn(withLogo(0, 0, 0)), await verdictOn(withLogo(0, 200, 0))]).toEqual(["passed", "failed"]);
});

test("a lost word fails the drawing, and a rule that rounding moves to the next pixel does not", async () => {
  const page = (words, edge) =>
    pdfWith((pdf) => pdf.page(`${line(words, "/H 10")} 20 ${edge} 170 2 re f`, "", "/MediaBox [0 0 400 400]"));
  const everyPage = await everyPageOf(page("Payment is not due", 100.04));
  const verdictOn = (bytes) => everyPage.judge(bytes, fidelityAt(LEVELS.strong), Infinity);
  expect(await verdictOn(page("Payment is not due", 100))).toBe("passed");
  expect(await verdictOn(page("Payment is not", 100))).toBe("failed");
});
