import type { Workbench } from "../job.ts";
import { Deflater } from "./deflate/deflater.ts";
import { editInPlace, STEPS, type Step, type Surveyed, surveyed } from "./edit-in-place.ts";
import { brokenPdf } from "./faults.ts";
import { fidelityAt, isLossy } from "./fidelity.ts";
import { redistilled, suitsGhostscript } from "./ghostscript.ts";
import { examinePdf, type OpenPdf } from "./open.ts";
import { type Candidate, Proof } from "./proof/proof.ts";

/** The rest of the time is kept for writing the result and proving it. */
const SHARE_FOR_EDITING = 0.7;
/** Each picture is measured as it is encoded and content is read back, but only a drawing can vouch for the others. */
const PROVED_WITHOUT_DRAWING: Step[] = ["content", "images"];
const SAFER: Step[][] = [["images"], ["content", "fonts"], []];
const GHOSTSCRIPT_MUST_SAVE = 0.95;

export interface Setbacks {
  /** No page could be drawn, for want of Ghostscript or because it fails on this file. */
  undrawn?: "no_program" | "undrawable";
  /** The steps left out after a candidate failed the proof. */
  withheld: Step[];
  outOfTime: boolean;
}

/** Makes smaller versions of one document, each from the original, and proves them. */
export class Candidates {
  readonly setbacks: Setbacks = { withheld: [], outOfTime: false };
  private readonly source: Buffer;
  private readonly workbench: Workbench;
  private readonly editing: Workbench;
  private readonly deflater: Deflater;
  private readonly proof: Proof;
  private unused: Surveyed | undefined;

  constructor(input: OpenPdf, workbench: Workbench) {
    const now = Date.now();
    this.source = input.source;
    this.workbench = workbench;
    this.editing = { ...workbench, deadline: now + (workbench.deadline - now) * SHARE_FOR_EDITING };
    this.deflater = new Deflater(this.editing.deadline);
    this.unused = surveyed(input, this.editing.deadline);
    this.proof = new Proof(this.unused, workbench);
    if (!workbench.programs.gs) this.setbacks.undrawn = "no_program";
  }

  /** Resolves once the input has been drawn, which goes on while candidates are made. */
  prepare(): Promise<void> {
    return this.proof.prepare();
  }

  /** In milliseconds. */
  get timeLeft(): number {
    return this.editing.deadline - Date.now();
  }

  async at(level: number, wanted: readonly Step[] = STEPS): Promise<Candidate> {
    const steps = wanted.filter((step) => !this.setbacks.undrawn || PROVED_WITHOUT_DRAWING.includes(step));
    const pdf = this.unused ?? this.reopened();
    this.unused = undefined;
    const candidate = await editInPlace(pdf, { fidelity: fidelityAt(level), steps }, this.editing, this.deflater);
    this.setbacks.outOfTime ||= this.timeLeft < 0;
    return candidate;
  }

  /** The candidate if it passes the proof; else the first of the safer ones that does. */
  async provedOrSafer(candidate: Candidate): Promise<Candidate | undefined> {
    const { level } = candidate.fidelity;
    const verdict = await this.proof.judge(candidate, !this.setbacks.undrawn);
    if (verdict === "passed") return candidate;
    if (verdict === "undrawable") {
      this.setbacks.undrawn = "undrawable";
      return this.provedOrSafer(await this.at(level));
    }
    for (const steps of SAFER) {
      const safer = await this.at(level, steps);
      this.setbacks.withheld = STEPS.filter((step) => !steps.includes(step));
      if ((await this.proof.judge(safer, !this.setbacks.undrawn)) === "passed") return safer;
    }
    return undefined;
  }

  /** Ghostscript's rewriting of `best`, if it is worth trying, smaller, and passes the proof. */
  async fromGhostscript(best: Candidate): Promise<Candidate | undefined> {
    const isAllowed = !this.setbacks.undrawn && !this.workbench.programs.gsDamagesPdfs && isLossy(best.fidelity);
    if (!isAllowed || this.timeLeft < 0 || !suitsGhostscript(best)) return undefined;
    const pdf = await redistilled(best, this.editing);
    if (!pdf) return undefined;
    const plan = { fidelity: best.fidelity, steps: ["content", "fonts"] } as const;
    const repacked = await editInPlace(surveyed(pdf, this.editing.deadline), plan, this.editing, this.deflater);
    if (repacked.bytes.length > best.bytes.length * GHOSTSCRIPT_MUST_SAVE) return undefined;

    const candidate = { ...repacked, changes: [...best.changes, ...repacked.changes, { kind: "rewritten" } as const] };
    return (await this.proof.judge(candidate, true)) === "passed" ? candidate : undefined;
  }

  private reopened(): Surveyed {
    const pdf = examinePdf(this.source);
    if (!pdf) throw brokenPdf();
    return surveyed(pdf, this.editing.deadline);
  }
}
