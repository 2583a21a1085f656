import type { Bytes } from "../../../bytes.ts";
import { extractedText } from "../../../programs/ghostscript.ts";
import { decryptedPdf } from "../../../programs/qpdf.ts";
import type { WorkContext } from "../../../work-context.ts";
import { readPdf } from "../../file/read.ts";
import { bytesForGhostscript } from "../../pages/open.ts";
import type { Page } from "../../pages/pages.ts";
import type { Fidelity } from "../fidelity.ts";
import type { Raster } from "../images/raster.ts";
import type { Surveyed } from "../surveyed.ts";
import { drawForComparison, pageSimilarity } from "./ghostscript-drawing.ts";
import { pagesToDraw } from "./page-choice.ts";

/** For a page without pictures, in lossy modes: rounding may move a glyph by a pixel, and nothing else may change. */
const TEXT_SIMILARITY = 0.82;

/** A closer comparison, with Ghostscript, of the few pages likeliest to show a mistake. Runs beside the main thread. */
export class SecondOpinion {
  readonly isPortfolio: boolean;
  /** The input's pages and then the first candidate's, from one run. Undefined if any is missing. Never rejects. */
  private readonly drawnPair: Promise<Raster[] | undefined>;
  /** Gives that run its candidate. Undefined once it has been called. */
  private completePair?: (candidate: Bytes | undefined) => void;
  /** Undefined if Ghostscript is missing, cannot draw the input, or has no page to draw. Never rejects. */
  private drawnInput?: Promise<Raster[] | undefined>;
  private readonly source: Bytes;
  private readonly pages: Page[];
  private readonly context: WorkContext;
  private readonly illustrated: Set<number>;
  private readonly sample: number[];
  private rewritten?: Promise<Bytes>;

  /** Starts drawing the input, which must not have been edited yet. */
  constructor({ source, document, pages, survey }: Surveyed, context: WorkContext) {
    this.source = source;
    this.pages = pages;
    this.context = context;
    this.illustrated = survey.illustrated;
    this.isPortfolio = document.catalog.has("Collection");
    this.sample = context.programs.gs ? pagesToDraw(pages, survey) : [];
    const firstCandidate = new Promise<Bytes | undefined>((resolve) => {
      this.completePair = resolve;
    });
    this.drawnPair = this.draw(() => this.reference(), firstCandidate).catch(() => undefined);
  }

  /** Stops a Ghostscript that still waits for a candidate. Resolves once it has exited. */
  async end(): Promise<void> {
    this.completePair?.(undefined);
    await this.drawnPair;
  }

  /** Whether the candidate looks different. False also if Ghostscript did not draw the input, or ran out of time. */
  async objectsTo(candidate: Bytes, fidelity: Fidelity): Promise<boolean> {
    const [before, after] = await this.drawnWith(candidate);
    if (!before || (!after && Date.now() >= this.context.deadline)) return false;
    const least = (page: number) => Math.max(fidelity.pageSimilarity, this.illustrated.has(page) ? 0 : TEXT_SIMILARITY);
    return before.some((page, place) => pageSimilarity(page, after?.[place]) < least(this.sample[place] ?? 0));
  }

  /** Compares all extracted text. For Ghostscript's rewrites, whose codes and operators cannot be compared. */
  async hasSameText(candidate: Bytes): Promise<boolean> {
    const words = async (pdf: Bytes) => (await extractedText(pdf, this.context))?.replace(/\s+/g, " ");
    const [before, after] = await Promise.all([this.reference().then(words), words(candidate)]);
    return before !== undefined && before === after;
  }

  /** The input's pages and the candidate's. If the shared run failed, separate runs tell which file is to blame. */
  private async drawnWith(candidate: Bytes) {
    const { completePair } = this;
    this.completePair = undefined;
    completePair?.(candidate);
    const pair = await this.drawnPair;
    const { length } = this.sample;
    if (pair && completePair) return [pair.slice(0, length), pair.slice(length)];
    this.drawnInput ??= pair
      ? Promise.resolve(pair.slice(0, length))
      : this.draw(() => this.reference()).catch(() => undefined);
    return Promise.all([this.drawnInput, this.draw(async () => candidate)]);
  }

  private async draw(pdf: () => Promise<Bytes>, next?: Promise<Bytes | undefined>): Promise<Raster[] | undefined> {
    if (this.sample.length === 0) return undefined;
    return drawForComparison(await pdf(), this.pages, this.sample, this.context, next);
  }

  /** The input as qpdf rewrites it, so that a mistake in this engine's parser shows as a difference. */
  private reference(): Promise<Bytes> {
    this.rewritten ??= decryptedPdf(this.source, this.context).then((bytes) =>
      bytes && !this.isPortfolio ? bytes : bytesForGhostscript({ document: readPdf(bytes ?? this.source) }),
    );
    return this.rewritten;
  }
}
