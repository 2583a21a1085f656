import { setTimeout } from "node:timers/promises";
import type { Bytes } from "../../../bytes.ts";
import { extractedText } from "../../../programs/ghostscript.ts";
import type { GhostscriptDrawer, PageSample } from "../../../programs/ghostscript-drawer.ts";
import { takeDrawer } from "../../../programs/ghostscript-standby.ts";
import type { WorkContext } from "../../../work-context.ts";
import type { Fidelity } from "../fidelity.ts";
import type { Raster } from "../images/raster.ts";
import type { Surveyed } from "../surveyed.ts";
import { pageSimilarity, rastersOf, sampleOf } from "./ghostscript-drawing.ts";
import { pagesToDraw } from "./page-choice.ts";
import type { PagesIn, Reference } from "./reference.ts";

/** For a page without pictures, in lossy modes: rounding may move a glyph by a pixel, and nothing else may change. */
const TEXT_SIMILARITY = 0.82;
/** A candidate waits this long for the Ghostscript that draws the input, since starting another takes time too. */
const PATIENCE_MS = 500;
/** The edits wait this long for qpdf. Once they keep the main thread busy, its end is noticed late. */
const QPDF_WAIT_MS = 25;

/** A closer comparison, with Ghostscript, of the few pages likeliest to show a mistake. Runs beside the main thread. */
export class SecondOpinion {
  readonly reference: Reference;
  private readonly context: WorkContext;
  private readonly illustrated: Set<number>;
  private readonly sample: PageSample;
  /** Undefined if there is no page to draw. */
  private input: Promise<PagesIn> | undefined;
  /** Undefined if Ghostscript is missing, cannot draw the input, or has no page to draw. Never rejects. */
  private drawnInput: Promise<Raster[] | undefined>;
  private readonly drawers: GhostscriptDrawer[] = [];
  private hasEnded = false;

  /** Starts drawing the input, which must not have been edited yet. */
  constructor({ pages, survey }: Surveyed, reference: Reference, context: WorkContext) {
    this.reference = reference;
    this.context = context;
    this.illustrated = survey.illustrated;
    this.sample = sampleOf(pages, context.programs.gs ? pagesToDraw(pages, survey) : []);
    this.input = this.sample.indices.length > 0 ? reference.pages(this.sample.indices, survey) : undefined;
    const drawing = this.input ? this.draw(this.input) : Promise.resolve(undefined);
    this.drawnInput = drawing.catch(() => undefined);
  }

  /** Resolves once Ghostscript has a small file's input, or after a short wait. */
  async begun(): Promise<void> {
    if (!this.input || !this.reference.isNearlyReady) return;
    await Promise.race([this.input.catch(() => {}), setTimeout(QPDF_WAIT_MS)]);
  }

  /** Must be called. Resolves once Ghostscript and qpdf can write no more files. */
  async end(): Promise<void> {
    this.hasEnded = true;
    await Promise.all([...this.drawers.map((drawer) => drawer.end()), this.reference.end(), this.drawnInput]);
  }

  /**
   * Whether the candidate looks different. False also if Ghostscript did not draw the input, or ran out of time. Takes
   * one candidate at a time.
   */
  async objectsTo(candidate: Bytes, fidelity: Fidelity): Promise<boolean> {
    const look = await this.lookOf(candidate, fidelity);
    const input = await this.input?.catch(() => undefined);
    const mayLookAgain = input?.isExcerpt && !this.hasEnded && Date.now() < this.context.deadline;
    if (look === "alike" || !mayLookAgain) return look === "different";
    // qpdf mends a faulty page tree, in which Ghostscript may find other pages, or none.
    this.input = this.reference.bytes().then((pdf) => ({ pdf, indices: this.sample.indices }));
    this.drawnInput = this.draw(this.input).catch(() => undefined);
    await this.drawnInput;
    const second = await this.lookOf(candidate, fidelity);
    const ranOutOfTime = second === "unknown" && Date.now() >= this.context.deadline;
    return (ranOutOfTime ? look : second) === "different";
  }

  /** Compares all extracted text. For Ghostscript's rewrites, whose codes and operators cannot be compared. */
  async hasSameText(candidate: Bytes): Promise<boolean> {
    const words = async (pdf: Bytes) => (await extractedText(pdf, this.context))?.replace(/\s+/g, " ");
    const [before, after] = await Promise.all([this.reference.bytes().then(words), words(candidate)]);
    return before !== undefined && before === after;
  }

  private async lookOf(candidate: Bytes, fidelity: Fidelity): Promise<"alike" | "different" | "unknown"> {
    const { indices } = this.sample;
    const early = await Promise.race([this.drawnInput, setTimeout(PATIENCE_MS, "slow" as const, { ref: false })]);
    if (!early) return "unknown";
    const [before, after] = await Promise.all([
      this.drawnInput,
      this.draw({ pdf: candidate, indices }, early === "slow"),
    ]);
    if (!before || (!after && Date.now() >= this.context.deadline)) return "unknown";
    const least = (page: number) => Math.max(fidelity.pageSimilarity, this.illustrated.has(page) ? 0 : TEXT_SIMILARITY);
    const differs = (page: Raster, place: number) => pageSimilarity(page, after?.[place]) < least(indices[place] ?? 0);
    return before.some(differs) ? "different" : "alike";
  }

  /** Ghostscript starts while the PDF is being made ready. */
  private async draw(pages: PagesIn | Promise<PagesIn>, needsOwnDrawer = false): Promise<Raster[] | undefined> {
    const { programs, deadline } = this.context;
    if (!programs.gs || this.hasEnded) return undefined;
    const free = needsOwnDrawer ? undefined : this.drawers.find(({ hasEnded }) => !hasEnded);
    const drawer = free ?? takeDrawer(programs.gs);
    if (!free) this.drawers.push(drawer);
    const { pdf, indices } = await pages;
    return rastersOf(await drawer.draw(pdf, { ...this.sample, indices }, deadline));
  }
}
