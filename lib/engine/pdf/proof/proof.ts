import type { Workbench } from "../../job.ts";
import { surveyPages } from "../content/survey.ts";
import type { Surveyed } from "../edit-in-place.ts";
import { ifReadable } from "../faults.ts";
import type { Fidelity } from "../fidelity.ts";
import { readPdf } from "../file/read.ts";
import { throughGhostscript } from "../ghostscript.ts";
import { bytesForGhostscript, rewriteWithQpdf } from "../open.ts";
import { type Page, pagesOf } from "../pages.ts";
import type { Change } from "../pass.ts";
import { drawPages, leastSimilarity } from "./drawing.ts";
import { hasSameContent, hasSameStructure, type Inventory, inventoryOf } from "./inventory.ts";

const MAX_PAGES_DRAWN = 4;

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
  private rewritten?: Promise<Buffer>;

  /** `input` must not have been edited yet. */
  constructor({ source, document, pages, survey }: Surveyed, workbench: Workbench) {
    this.source = source;
    this.pages = pages;
    this.inventory = inventoryOf(document, pages, survey);
    this.workbench = workbench;
  }

  /** The candidate is read back from its bytes, as a viewer would read it. */
  async judge({ bytes, fidelity, changes }: Candidate, mayDraw: boolean): Promise<Verdict> {
    const { workbench } = this;
    const document = ifReadable(() => readPdf(bytes));
    const pages = document && ifReadable(() => pagesOf(document.catalog));
    if (!document || !pages || document.damaged) return "failed";
    const inventory = inventoryOf(document, pages, surveyPages(pages, workbench.deadline));
    if (!hasSameStructure(this.inventory, inventory)) return "failed";

    const plain = document.encryption ? bytesForGhostscript({ document }) : bytes;
    const isRewritten = changes.some(({ kind }) => kind === "rewritten");
    if (!(isRewritten ? await this.hasSameText(plain) : hasSameContent(this.inventory, inventory))) return "failed";

    const indices = mayDraw ? pagesToDraw(changes) : [];
    if (indices.length === 0) return "passed";
    const [before, after] = await Promise.all([
      this.reference().then((input) => drawPages(input, this.pages, indices, workbench)),
      drawPages(plain, pages, indices, workbench),
    ]);
    if (!before) return "undrawable";
    return after && leastSimilarity(before, after) >= fidelity.pageSimilarity ? "passed" : "failed";
  }

  /** qpdf's reading of the input, so that a mistake in reading it here shows as a difference. */
  private reference(): Promise<Buffer> {
    this.rewritten ??= rewriteWithQpdf(this.source, this.workbench, "--decrypt").then(
      (bytes) => bytes ?? bytesForGhostscript({ document: readPdf(this.source) }),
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

/** For each kind of change the page with most of it, and then the pages with the most changed fonts and images. */
function pagesToDraw(changes: Change[]): number[] {
  const byWeight = (kind: string) =>
    ranked(
      changes.filter((change) => change.kind === kind),
      ({ weight = 0 }) => weight,
    );
  const kinds = [...new Set(changes.map(({ kind }) => kind))].sort();
  const busiest = ranked(
    changes.filter(({ kind }) => kind !== "rounded"),
    () => 1,
  );
  const pages = new Set([...kinds.flatMap((kind) => byWeight(kind).slice(0, 1)), ...busiest]);
  return [...pages].slice(0, MAX_PAGES_DRAWN).sort((a, b) => a - b);
}

function ranked(changes: Change[], measure: (change: Change) => number): number[] {
  const totals = new Map<number, number>();
  for (const change of changes) {
    if (change.page !== undefined) totals.set(change.page, (totals.get(change.page) ?? 0) + measure(change));
  }
  return [...totals].sort((a, b) => b[1] - a[1]).map(([page]) => page);
}
