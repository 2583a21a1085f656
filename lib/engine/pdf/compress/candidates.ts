import type { Bytes } from "../../bytes.ts";
import { Deflater } from "../../codecs/deflate/deflater.ts";
import type { WorkContext } from "../../work-context.ts";
import { surveyPages } from "../content/survey-pages.ts";
import { brokenPdf } from "../file/faults.ts";
import { examinePdf, type OpenPdf } from "../pages/open.ts";
import { drawsOnSecondThread } from "../pages/sketcher.ts";
import type { ShrunkPictures } from "./batches/shrunk-pictures.ts";
import type { Candidate } from "./candidate.ts";
import { EDITS, type Edit, editInPlace } from "./edit-in-place.ts";
import { fidelityAt, isLossy } from "./fidelity.ts";
import type { ChangeKind } from "./pass.ts";
import { type EveryPage, sketchesOf } from "./proof/every-page.ts";
import { Proof } from "./proof/proof.ts";
import type { QpdfCopy } from "./proof/qpdf-copy.ts";
import { Reference } from "./proof/reference.ts";
import { redistilled, suitsGhostscript } from "./redistill.ts";
import { SURVEYING_ENDS, type Surveyed, surveyed } from "./surveyed.ts";

/** The shares of the time by which each stage ends. The rest is kept for writing the result and proving it. */
const ENDS = { surveying: SURVEYING_ENDS, drawing: 0.35, editing: 0.7 };
/** If the survey took less than this share of the time, drawing will finish in time, so editing need not wait. */
const QUICK_SURVEY = 0.02;
/** Proving a result repeats the reading and drawing of the input, so reserve that time multiplied by this. */
const PROOF_MARGIN = 1.25;
/** Pictures are measured as they are encoded, and content is read back. Other edits can be checked only by drawing. */
const PROVED_WITHOUT_DRAWING: Edit[] = ["content", "images"];
const SAFER: Edit[][] = [["images"], ["content", "fonts"], []];
/** Tried before `SAFER`: dropping an unusual press profile shifts the colours enough to fail the proof. */
const ALL_BUT_PROFILES = EDITS.filter((edit) => edit !== "profiles");
/** Tried before `SAFER` too: PDFium may draw a rounded rule a pixel thicker, which should not cost the fonts' gain. */
const ALL_BUT_CONTENT: Edit[] = ["images", "fonts"];
const GHOSTSCRIPT_MUST_SAVE = 0.95;

export interface Setbacks {
  /** PDFium cannot draw this file. */
  undrawn: boolean;
  /** The edits left out after a candidate failed the proof. */
  withheld: (Edit | "some images")[];
  outOfTime: boolean;
}

/** Makes smaller versions of one document, each from the original, and proves them. */
export class Candidates {
  readonly setbacks: Setbacks;
  private readonly source: Bytes;
  private readonly editing: WorkContext;
  private readonly proof: Proof;
  private readonly scanLayers: boolean;
  private readonly shrunk: ShrunkPictures | undefined;
  /** Resolves once the input is drawn, and the fields below say how far that got. */
  private readonly inputDrawn: Promise<void>;
  /** Aborts a pass that started early, on the assumption that every page would be drawn. */
  private readonly hopefulPass = new AbortController();
  private deflater: Deflater;
  /** Pages from this index on could not be drawn in time, so no edit may touch what they use. */
  private pageLimit: number;
  private isAllDrawn = true;
  private unused: Surveyed | undefined;

  private constructor(
    pdf: OpenPdf | Surveyed,
    reference: Reference,
    context: WorkContext,
    scanLayers: boolean,
    shrunk?: ShrunkPictures,
  ) {
    const { deadline } = context;
    const began = Date.now();
    const endOf = (stage: keyof typeof ENDS) => began + (deadline - began) * ENDS[stage];
    const sketches = sketchesOf(pdf, endOf("drawing"), context.programs.pdfium, shrunk?.standIns);
    const input = "survey" in pdf ? pdf : surveyed(pdf, endOf("surveying"));
    this.unused = input;
    this.source = input.source;
    this.scanLayers = scanLayers;
    this.pageLimit = input.survey.pagesRead;
    this.shrunk = shrunk;
    this.setbacks = { undrawn: false, withheld: this.withheldBy(EDITS), outOfTime: shrunk?.outOfTime === true };
    this.editing = { ...context, deadline: endOf("editing") };
    this.deflater = new Deflater(this.editing.deadline);
    this.proof = new Proof(input, context, sketches, reference);
    this.inputDrawn = this.proof.everyPage.then((everyPage) => {
      this.editing.deadline = Math.min(endOf("editing"), deadline - (Date.now() - began) * PROOF_MARGIN);
      this.limitTo(everyPage, input.pages.length);
    });
  }

  /** `shrunk` is given if batches have done the pictures. */
  static async of(
    pdf: OpenPdf | Surveyed,
    context: WorkContext,
    scanLayers = true,
    shrunk?: ShrunkPictures,
    earlyCopy?: QpdfCopy,
  ): Promise<Candidates> {
    const began = Date.now();
    const reference = new Reference(pdf, context, earlyCopy);
    let candidates: Candidates | undefined;
    try {
      candidates = new Candidates(pdf, reference, context, scanLayers, shrunk);
      const hasAmpleTime = Date.now() - began < (context.deadline - began) * QUICK_SURVEY;
      if (!hasAmpleTime || !drawsOnSecondThread(pdf.source)) await candidates.inputDrawn;
      // Here `at` awaits the drawing later, and rethrows any error from it.
      else candidates.inputDrawn.catch(() => {});
      await candidates.proof.begun();
      return candidates;
    } catch (error) {
      await (candidates ?? reference).end();
      throw error;
    }
  }

  private limitTo(everyPage: EveryPage | undefined, pageCount: number): void {
    const { setbacks, unused } = this;
    this.pageLimit = everyPage?.pageLimit ?? this.pageLimit;
    setbacks.undrawn = !everyPage;
    setbacks.outOfTime ||= this.pageLimit < pageCount;
    this.isAllDrawn = !setbacks.undrawn && this.pageLimit === pageCount;
    if (this.isAllDrawn) return;
    this.hopefulPass.abort();
    // Time is short, so deflate many streams quickly instead of a few streams thoroughly.
    if (setbacks.outOfTime) this.deflater = new Deflater(0);
    if (unused && unused.survey.pagesRead > this.pageLimit)
      this.unused = { ...unused, survey: surveyPages(unused.pages, this.editing.deadline, this.pageLimit) };
  }

  /** Must be called, however the work ends: a program may be waiting for a candidate. */
  end(): Promise<void> {
    return this.proof.end();
  }

  /** Whether this many milliseconds are left for editing. If not, the result will say that time ran out. */
  hasTime(needed = 0): boolean {
    const isEnough = Date.now() + needed <= this.editing.deadline;
    this.setbacks.outOfTime ||= !isEnough;
    return isEnough;
  }

  async at(level: number, wanted: readonly Edit[] = EDITS): Promise<Candidate> {
    const edits = wanted
      .filter((edit) => this.isAllDrawn || PROVED_WITHOUT_DRAWING.includes(edit))
      .filter((edit) => edit !== "profiles" || !this.shrunk?.needsProfiles);
    const pdf = this.unused ?? this.reopened();
    this.unused = undefined;
    const fidelity = { ...fidelityAt(this.shrunk?.coarsestAt(level) ?? level, this.scanLayers), level };
    const shrunk = this.shrunk?.planAt(level, pdf);
    const stop = this.isAllDrawn ? this.hopefulPass.signal : undefined;
    const candidate = await editInPlace(pdf, { fidelity, edits, stop, shrunk }, this.editing, this.deflater);
    await this.inputDrawn;
    if (stop?.aborted) return this.at(level, wanted);
    this.noteIfLate();
    return candidate;
  }

  /** `first` if it passes the proof. Otherwise retries with fewer edits, until a candidate passes or time runs out. */
  async provedOrSafer(first: Candidate): Promise<Candidate | undefined> {
    let candidate = first;
    const has = (wanted: ChangeKind) => first.changes.some(({ kind }) => kind === wanted);
    const milder = [
      ...(has("profile_removed") ? [ALL_BUT_PROFILES] : []),
      ...(has("rounded") && (has("font_subset") || has("font_converted")) ? [ALL_BUT_CONTENT] : []),
    ];
    for (const edits of [...milder, ...SAFER, undefined]) {
      const verdict = await this.proof.judge(candidate);
      if (verdict === "passed") return candidate;
      this.setbacks.outOfTime ||= verdict === "late";
      if (verdict === "failed" || candidate !== first) this.setbacks.withheld = [...EDITS];
      if (verdict === "late" || !edits || !this.hasTime()) break;
      candidate = await this.at(first.fidelity.level, edits);
      this.setbacks.withheld = this.withheldBy(edits);
    }
    return undefined;
  }

  /** The edits that a candidate with only `edits` lacks, including those that the batches had to withhold. */
  private withheldBy(edits: readonly Edit[]): Setbacks["withheld"] {
    const { needsProfiles, isWithheld } = this.shrunk ?? {};
    const left = EDITS.filter((edit) => !edits.includes(edit) || (edit === "profiles" && needsProfiles));
    return isWithheld && edits.includes("images") ? [...left, "some images"] : left;
  }

  isWorthGhostscript(best: Candidate): boolean {
    const { gs, gsDamagesPdfs } = this.editing.programs;
    const isAllowed = this.isAllDrawn && gs !== undefined && !gsDamagesPdfs && isLossy(best.fidelity);
    // Not after batches: Ghostscript would rewrite the pictures, and only batches have the time to prove those.
    return isAllowed && !this.shrunk && suitsGhostscript(best) && this.hasTime();
  }

  /** Ghostscript's rewriting of `best`, if it is smaller and passes the proof. */
  async fromGhostscript(best: Candidate): Promise<Candidate | undefined> {
    const pdf = await redistilled(best, this.editing);
    if (!this.hasTime() || !pdf) return undefined;
    const plan = { fidelity: best.fidelity, edits: ["content", "fonts"] } as const;
    const repacked = await editInPlace(surveyed(pdf, this.editing.deadline), plan, this.editing, this.deflater);
    this.noteIfLate();
    if (repacked.bytes.length > best.bytes.length * GHOSTSCRIPT_MUST_SAVE) return undefined;

    const candidate = { ...repacked, changes: [...best.changes, ...repacked.changes, { kind: "rewritten" } as const] };
    const verdict = await this.proof.judge(candidate);
    this.setbacks.outOfTime ||= verdict === "late";
    return verdict === "passed" ? candidate : undefined;
  }

  private noteIfLate(): void {
    this.setbacks.outOfTime ||= Date.now() > this.editing.deadline;
  }

  private reopened(): Surveyed {
    const pdf = examinePdf(this.source);
    if (!pdf) throw brokenPdf();
    return surveyed(pdf, this.editing.deadline, this.pageLimit);
  }
}
