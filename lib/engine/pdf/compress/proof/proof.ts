import { setImmediate } from "node:timers/promises";
import type { WorkContext } from "../../../work-context.ts";
import { surveyPages } from "../../content/survey-pages.ts";
import { ifReadable } from "../../file/faults.ts";
import { type PdfDocument, readPdf } from "../../file/read.ts";
import { bytesForGhostscript } from "../../pages/open.ts";
import { type Page, pagesOf } from "../../pages/pages.ts";
import type { Candidate, Verdict } from "../candidate.ts";
import type { Surveyed } from "../surveyed.ts";
import { EveryPage } from "./every-page.ts";
import type { InputSketches } from "./input-sketches.ts";
import { hasSameContent, hasSameStructure, type Inventory, inventoryOf } from "./inventory.ts";
import type { Reference } from "./reference.ts";
import { SecondOpinion } from "./second-opinion.ts";

/** Checks that candidates look the same as the input and hold the same content. */
export class Proof {
  /** Resolves once the input is drawn. Undefined if PDFium cannot draw it. */
  readonly everyPage: Promise<EveryPage | undefined>;
  private readonly inventory: Inventory;
  private readonly pagesRead: number;
  private readonly secondOpinion: SecondOpinion;
  private readonly deadline: number;

  /** `input` must not have been edited yet. */
  constructor(input: Surveyed, context: WorkContext, sketches: InputSketches, reference: Reference) {
    this.everyPage = EveryPage.of(input, sketches);
    this.inventory = inventoryOf(input.document, input.pages, input.survey);
    this.pagesRead = input.survey.pagesRead;
    this.secondOpinion = new SecondOpinion(input, reference, context);
    this.deadline = context.deadline;
  }

  /** Await this before editing, so that the input is drawn meanwhile. */
  begun(): Promise<void> {
    return this.secondOpinion.begun();
  }

  /** Must be called. Resolves once the external programs that the proof started can write no more files. */
  end(): Promise<void> {
    return this.secondOpinion.end();
  }

  /** The candidate is read back from its bytes, as a viewer would read it. */
  async judge(candidate: Candidate): Promise<Verdict> {
    const { bytes, fidelity } = candidate;
    const { deadline } = this;
    if (Date.now() > deadline) return "late";
    // The drawing starts first, since it runs on the second thread.
    const drawing = new AbortController();
    const drawn = (await this.everyPage)?.judge(bytes, fidelity, deadline, drawing.signal);
    const others = this.readAndAskGhostscript(candidate).then((verdict) => {
      if (verdict !== "passed") drawing.abort();
      return verdict;
    });
    const [byPdfium = "passed", byOthers] = await Promise.all([drawn, others]);
    return byOthers === "passed" ? byPdfium : byOthers;
  }

  private async readAndAskGhostscript({ bytes, fidelity, changes }: Candidate): Promise<Verdict> {
    const { secondOpinion, deadline } = this;
    const document = ifReadable(() => readPdf(bytes));
    const pages = document && ifReadable(() => pagesOf(document.catalog));
    if (!document || !pages || document.damaged) return "failed";
    const plain =
      document.encryption || secondOpinion.reference.isPortfolio ? bytesForGhostscript({ document }) : bytes;
    const isEdited = changes.some(({ kind }) => kind !== "private_data_removed");
    const isRewritten = changes.some(({ kind }) => kind === "rewritten");
    const reading = async (): Promise<Verdict> => {
      // Lets Ghostscript get the candidate before the main thread is busy.
      await setImmediate();
      const isSame =
        this.holdsTheSame(document, pages, isRewritten) && (!isRewritten || (await secondOpinion.hasSameText(plain)));
      if (isSame) return "passed";
      return Date.now() >= deadline ? "late" : "failed";
    };
    const [objects, verdict] = await Promise.all([isEdited && secondOpinion.objectsTo(plain, fidelity), reading()]);
    return objects ? "failed" : verdict;
  }

  /** Ghostscript changes character codes and operators, so for its rewrite only the structure is compared. */
  private holdsTheSame(document: PdfDocument, pages: Page[], isRewritten: boolean): boolean {
    const inventory = inventoryOf(document, pages, surveyPages(pages, this.deadline, isRewritten ? 0 : this.pagesRead));
    return hasSameStructure(this.inventory, inventory) && (isRewritten || hasSameContent(this.inventory, inventory));
  }
}
