import type { Note } from "../../contract/notes.ts";
import type { Options } from "../../contract/operations.ts";
import type { Bytes } from "../bytes.ts";
import { fileBytes } from "../files.ts";
import { picturesInBatches } from "../pdf/compress/batches/in-batches.ts";
import type { Part } from "../pdf/compress/batches/part.ts";
import { levelsFrom } from "../pdf/compress/batches/shrunk-pictures.ts";
import type { Candidate } from "../pdf/compress/candidate.ts";
import { Candidates, type Setbacks } from "../pdf/compress/candidates.ts";
import { isLossy, LEVELS } from "../pdf/compress/fidelity.ts";
import { type Compressible, compressible } from "../pdf/compress/locked-input.ts";
import { notesOnInput, notesOnResult, SIGNED } from "../pdf/compress/notes.ts";
import { QpdfCopy } from "../pdf/compress/proof/qpdf-copy.ts";
import { fitToTarget } from "../pdf/compress/target.ts";
import { hasUsageRights, isSigned } from "../pdf/file/signatures.ts";
import { compileHarfBuzz } from "../pdf/fonts/harfbuzz.ts";
import { unrepairedNotes } from "../pdf/pages/damage.ts";
import { openPdf } from "../pdf/pages/open.ts";
import type { OperationContext, Produced } from "../work-context.ts";
import type { OperationModule } from "./module.ts";

/** Shares of the input's size. A lossy result must be below `WORTH_LOSING`, and any result below `WORTH_REWRITING`. */
const WORTH_LOSING = 0.98;
const WORTH_REWRITING = 0.99;
/** Encryption pads each stream, so what it adds differs a little from one candidate to the next. */
const ENCRYPTION_MARGIN = 1.25;

const PASSWORD_KEPT: Note = {
  code: "password_kept",
  message: "The PDF keeps its password and permissions, because to remove them would break the signature too.",
};

export const compressPdf: OperationModule<"compress-pdf"> = {
  async *run([file], options, context) {
    const bytes = fileBytes(file.path);
    compileHarfBuzz();
    // The proof will want this, and the second core is idle while the file is parsed.
    const copy = new QpdfCopy(bytes, context);
    yield await compressed(bytes, copy, options, context).finally(() => copy.end());
  },

  batch: async (part: Part, { scanLayers }, context) =>
    (await import("../pdf/compress/batches/shrink-part.ts")).shrinkPart(part, scanLayers, context),
};

async function compressed(
  bytes: Bytes,
  copy: QpdfCopy,
  options: Options<"compress-pdf">,
  context: OperationContext,
): Promise<Produced> {
  // Repair and decryption have no partial result to settle for, so they may run until the job's deadline.
  const unhurried = { ...context, deadline: context.jobDeadline };
  const opened = await openPdf(bytes, unhurried);
  const output = { format: "pdf", pages: opened.pages.length } as const;
  const found = {
    signed: isSigned(opened.document),
    usageRights: hasUsageRights(opened.document),
    damage: opened,
  };
  if (found.signed && !options.breakSignatures) {
    const staysLocked = options.removePassword && opened.document.encryption;
    return { ...output, bytes, notes: [...unrepairedNotes(opened), SIGNED, ...(staysLocked ? [PASSWORD_KEPT] : [])] };
  }

  const subject = await compressible(opened, options, unhurried);
  const { input, unlockedCopy, bytesOf } = subject;
  const outputOf = (best: Candidate | undefined, setbacks: Setbacks): Produced => {
    const circumstances = { ...found, ...setbacks, inputBytes: bytes.length, targetBytes: options.targetBytes };
    if (best) return { ...output, bytes: bytesOf(best), notes: notesOnResult(best, circumstances) };
    const notes = notesOnInput(input.source, circumstances);
    if (!unlockedCopy) return { ...output, bytes, notes: [...unrepairedNotes(opened), ...notes] };
    const reworded = notes.map((note) => ({ ...note, message: note.message.replace("unchanged", "only unlocked") }));
    return { ...output, bytes: unlockedCopy.bytes, notes: [...reworded, ...unlockedCopy.notes] };
  };
  // Keep a fallback ready: on a busy machine, work that cannot be interrupted may outlast the worker's time limit.
  const setFallback = (best?: Candidate, setbacks: Setbacks = { undrawn: false, withheld: [], outOfTime: true }) =>
    context.setFallback(outputOf(best, { ...setbacks, outOfTime: true }));

  await setFallback();
  const hasTarget = (options.targetBytes ?? Infinity) < (unlockedCopy?.bytes ?? bytes).length;
  const levels = levelsFrom(LEVELS[options.compressionMode], hasTarget);
  const { pdf, shrunk } = await picturesInBatches(input, levels, context);
  const candidates = await Candidates.of(pdf, context, options.scanLayers, shrunk, copy);
  const best = await bestCandidate(bytes, subject, options, candidates, (proved) =>
    setFallback(proved, candidates.setbacks),
  ).finally(() => candidates.end());
  return outputOf(best, candidates.setbacks);
}

/** The smallest proved candidate that gains enough. Undefined if the input should come back. */
async function bestCandidate(
  bytes: Bytes,
  { unlockedCopy, bytesOf }: Compressible,
  options: Options<"compress-pdf">,
  candidates: Candidates,
  beforeTryingMore: (proved: Candidate) => Promise<void>,
): Promise<Candidate | undefined> {
  const { compressionMode, targetBytes = Infinity } = options;
  // The size returned if no candidate wins. An unlocked copy can be larger than the input; then any gain counts.
  const otherwise = (unlockedCopy?.bytes ?? bytes).length;
  const gains = (candidate: Candidate, share: number) => {
    const { length } = bytesOf(candidate);
    const limit =
      otherwise > bytes.length && share === WORTH_REWRITING ? otherwise : Math.min(otherwise, bytes.length) * share;
    return length < limit || (length <= targetBytes && targetBytes < otherwise);
  };

  let candidate = await candidates.at(LEVELS[compressionMode]);
  if (Math.min(bytesOf(candidate).length, otherwise) > targetBytes) {
    const encryptionBytes = Math.max(0, bytesOf(candidate).length - candidate.bytes.length) * ENCRYPTION_MARGIN;
    candidate = await fitToTarget(candidate, Math.max(1, targetBytes - encryptionBytes), candidates);
  }
  const gainsLittle = gains(candidate, WORTH_REWRITING) && !gains(candidate, WORTH_LOSING);
  if (isLossy(candidate.fidelity) && gainsLittle && candidates.hasTime())
    candidate = await candidates.at(LEVELS.lossless);
  const proved = gains(candidate, WORTH_REWRITING) ? await candidates.provedOrSafer(candidate) : undefined;
  const worthwhile = (best: Candidate | undefined) => (best && gains(best, WORTH_REWRITING) ? best : undefined);
  const kept = worthwhile(proved);
  if (!candidates.isWorthGhostscript(proved ?? candidate)) return kept;
  if (kept) await beforeTryingMore(kept);
  return worthwhile(await candidates.fromGhostscript(proved ?? candidate)) ?? kept;
}
