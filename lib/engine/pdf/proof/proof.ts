import { setTimeout } from "node:timers/promises";
import type { Workbench } from "../../job.ts";
import { surveyPages } from "../content/survey.ts";
import type { Surveyed } from "../edit-in-place.ts";
import { ifReadable } from "../faults.ts";
import type { Fidelity } from "../fidelity.ts";
import { readPdf } from "../file/read.ts";
import { throughGhostscript } from "../ghostscript.ts";
import type { Raster } from "../images/raster.ts";
import { bytesForGhostscript, rewriteWithQpdf } from "../open.ts";
import { type Page, pagesOf } from "../pages.ts";
import type { Change } from "../pass.ts";
import { hasSameContent, hasSameStructure, type Inventory, inventoryOf } from "./inventory.ts";
import { pagesToDraw } from "./page-choice.ts";

/** For a page without pictures, in lossy modes: rounding may move a glyph by a pixel, and nothing else may change. */
const TEXT_SIMILARITY = 0.82;

// Loaded on first use, since it needs sharp and many files need no drawing.
const drawing = () => import("./drawing.ts");

export interface Candidate {
  bytes: Buffer;
  fidelity: Fidelity;
  changes: Change[];
  /** In fonts and content that no step could work on. */
  stubbornBytes: number;
}

/** `undrawable` is the input's fault, and says nothing about the candidate. */
export type Verdict = "passed" | "failed" | "undrawable";

/** Holds candidates against the input. */
export class Proof {
  private readonly source: Buffer;
  private readonly pages: Page[];
  private readonly inventory: Inventory;
  private readonly workbench: Workbench;
  private readonly illustrated: Set<number>;
  private readonly sample: number[];
  private readonly isPortfolio: boolean;
  private rewritten?: Promise<Buffer>;
  private drawnInput?: Promise<Raster[] | undefined>;

  /** `input` must not have been edited yet. */
  constructor({ source, document, pages, survey }: Surveyed, workbench: Workbench) {
    this.source = source;
    this.pages = pages;
    this.inventory = inventoryOf(document, pages, survey);
    this.workbench = workbench;
    this.illustrated = survey.illustrated;
    this.isPortfolio = document.catalog.has("Collection");
    this.sample = pagesToDraw(pages, survey);
  }

  /** Starts drawing the input, so that a second core does it while the candidate is made. Never rejects. */
  async prepare(): Promise<void> {
    if (this.sample.length > 0 && this.workbench.programs.gs) await this.drawInput().catch(() => undefined);
  }

  /** The candidate is read back from its bytes, as a viewer would read it. */
  async judge({ bytes, fidelity, changes }: Candidate, mayDraw: boolean): Promise<Verdict> {
    const { workbench } = this;
    const document = ifReadable(() => readPdf(bytes));
    const pages = document && ifReadable(() => pagesOf(document.catalog));
    if (!document || !pages || document.damaged) return "failed";
    const plain = document.encryption || this.isPortfolio ? bytesForGhostscript({ document }) : bytes;
    const mustDraw = mayDraw && this.sample.length > 0 && changes.some(({ kind }) => kind !== "private_data_removed");
    const [looks, isSame] = await Promise.all([
      mustDraw ? this.judgeLooks(plain, pages, fidelity) : ("passed" as const),
      // The pause lets Ghostscript start before the main thread is busy.
      Promise.resolve(mustDraw && setTimeout(10)).then(() => {
        const inventory = inventoryOf(document, pages, surveyPages(pages, workbench.deadline));
        if (!hasSameStructure(this.inventory, inventory)) return false;
        const isRewritten = changes.some(({ kind }) => kind === "rewritten");
        return isRewritten ? this.hasSameText(plain) : hasSameContent(this.inventory, inventory);
      }),
    ]);
    return isSame ? looks : "failed";
  }

  private async judgeLooks(candidate: Buffer, pages: Page[], fidelity: Fidelity): Promise<Verdict> {
    const { drawPages, pageSimilarity } = await drawing();
    const [before, after] = await Promise.all([
      this.drawInput(),
      drawPages(candidate, pages, this.sample, this.workbench),
    ]);
    if (!before) return "undrawable";
    const least = (page: number) => Math.max(fidelity.pageSimilarity, this.illustrated.has(page) ? 0 : TEXT_SIMILARITY);
    const isAlike = (page: Raster, place: number) =>
      pageSimilarity(page, after?.[place]) >= least(this.sample[place] ?? 0);
    return before.every(isAlike) ? "passed" : "failed";
  }

  private drawInput(): Promise<Raster[] | undefined> {
    this.drawnInput ??= Promise.all([this.reference(), drawing()]).then(([input, { drawPages }]) =>
      drawPages(input, this.pages, this.sample, this.workbench),
    );
    return this.drawnInput;
  }

  /** qpdf's reading of the input, so that a mistake in reading it here shows as a difference. */
  private reference(): Promise<Buffer> {
    this.rewritten ??= rewriteWithQpdf(this.source, this.workbench, "--decrypt").then((bytes) =>
      bytes && !this.isPortfolio ? bytes : bytesForGhostscript({ document: readPdf(bytes ?? this.source) }),
    );
    return this.rewritten;
  }

  /** For a document written anew, whose codes and operators cannot be compared: every word of every page. */
  private async hasSameText(candidate: Buffer): Promise<boolean> {
    const words = async (pdf: Buffer) =>
      (await throughGhostscript(pdf, ["-sDEVICE=txtwrite"], this.workbench))?.toString().replace(/\s+/g, " ");
    const [before, after] = await Promise.all([this.reference().then(words), words(candidate)]);
    return before !== undefined && before === after;
  }
}
