import type { Bytes } from "../../../bytes.ts";
import type { NativePdfium } from "../../../programs/locate.ts";
import type { OpenPdf } from "../../pages/open.ts";
import { largestGap, type Sketch } from "../../pages/sketch.ts";
import { drawsOnSecondThread, PIXELS } from "../../pages/sketcher.ts";
import type { Verdict } from "../candidate.ts";
import { type Fidelity, isLossy } from "../fidelity.ts";
import type { Surveyed } from "../surveyed.ts";
import { type Drawer, InputSketches } from "./input-sketches.ts";

/** In a file with more pages than this, only the pages in `survey.novel` are drawn. */
const LONG_FILE = 300;
/**
 * The allowed gap, in levels out of 255, for a page without pictures in a lossy mode. A lost word of body text scores
 * about 20.
 */
const TEXT_GAP = 10;

/** The second thread starts on the pages of a short file at once, while the main thread surveys them. */
export function sketchesOf(pdf: OpenPdf, deadline: number, native?: NativePdfium, drawer?: Drawer): InputSketches {
  const input = new InputSketches(pdf, deadline, native, drawer);
  const early = drawsOnSecondThread(pdf.source) && pdf.pages.length <= LONG_FILE ? pdf.pages : [];
  // `EveryPage.of` awaits the same sketches later, and rethrows any error.
  for (const index of early.keys()) input.coarse(index).catch(() => {});
  return input;
}

/** Compares candidates with the input, page by page, as PDFium draws them. */
export class EveryPage {
  /** The count of pages, from the first, that there was time for. */
  pageLimit: number;
  private readonly input: InputSketches;
  private readonly illustrated: Set<number>;
  private readonly coarse = new Map<number, Sketch>();

  private constructor({ pages, survey }: Surveyed, input: InputSketches) {
    this.input = input;
    const showsPictures = (index: number) => input.drawer.showsPictures(index, pages.length);
    this.illustrated = new Set([...survey.illustrated].filter(showsPictures));
    this.pageLimit = survey.pagesRead;
  }

  /** Draws the input's pages, until the deadline of `input`. Undefined if PDFium can draw none of them. */
  static async of(pdf: Surveyed, input: InputSketches): Promise<EveryPage | undefined> {
    const { pages, survey } = pdf;
    const all = new EveryPage(pdf, input);
    const indices = [...pages.keys()].filter(
      (index) => index < survey.pagesRead && (pages.length <= LONG_FILE || survey.novel.has(index)),
    );
    const draw = async (index: number) => {
      const sketch = await input.coarse(index);
      if (sketch) all.coarse.set(index, sketch);
      else if (Date.now() > input.deadline) all.pageLimit = Math.min(all.pageLimit, index);
    };
    await Promise.all(indices.map(draw));
    return all.coarse.size > 0 || all.pageLimit < pages.length ? all : undefined;
  }

  /** After `stop`, the verdict means nothing. */
  async judge(bytes: Bytes, fidelity: Fidelity, deadline: number, stop?: AbortSignal): Promise<Verdict> {
    const candidate = this.input.sketcherFor(bytes);
    stop?.addEventListener("abort", () => candidate.stop());
    let verdict: Verdict = "passed";
    const compare = async ([index, coarse]: [number, Sketch]) => {
      const allowed = isLossy(fidelity) && !this.illustrated.has(index) ? TEXT_GAP : fidelity.pageGap;
      const matches = (before: Sketch | undefined, after: Sketch | undefined) =>
        before !== undefined && after !== undefined && largestGap(before, after) <= allowed;
      if (matches(coarse, await candidate.sketch(index, PIXELS.coarse, deadline))) return;
      const fine = await candidate.sketch(index, PIXELS.fine, deadline);
      if (fine && verdict === "passed" && matches(await this.input.fine(index, deadline), fine)) return;
      if (verdict === "passed") verdict = Date.now() > deadline ? "late" : "failed";
      candidate.stop();
    };
    const drawn = [...this.coarse].filter(([index]) => index < this.pageLimit);
    await Promise.all(drawn.sort(([a], [b]) => a - b).map(compare));
    return verdict;
  }
}
