import { Deflater } from "../../codecs/deflate/deflater.ts";
import type { WorkContext } from "../../work-context.ts";
import { liftInlineImages } from "../content/lift-inline-images.ts";
import { mergeEqual } from "../content/merge-equal.ts";
import { type Dict, dictsUnder, isStream, type Stream, streamsUnder } from "../file/objects.ts";
import { writePdfTightly } from "../file/write.ts";
import type { Candidate } from "./candidate.ts";
import type { Fidelity } from "./fidelity.ts";
import type { Change, Pass } from "./pass.ts";
import { deflateStreams } from "./structure/deflate-streams.ts";
import { inlineSmallObjects } from "./structure/inline-small.ts";
import { dropPrivateData } from "./structure/private-data.ts";
import { dropProfiles } from "./structure/profiles.ts";
import { dropUnusedResources, pinnedObjects } from "./structure/resources.ts";
import { standardsOf } from "./structure/standards.ts";
import { shortenStreamDictionaries } from "./structure/stream-dictionaries.ts";
import { type Surveyed, surveyed } from "./surveyed.ts";
import { tightenContents } from "./tighten-contents.ts";

export const EDITS = ["profiles", "content", "fonts", "images"] as const;
export type Edit = (typeof EDITS)[number];

export interface Plan {
  fidelity: Fidelity;
  /** With no edits, the objects are only merged and repacked. */
  edits: readonly Edit[];
  /** Ends the edits early, as the deadline does. */
  stop?: AbortSignal;
  /** The images that batches have worked on. No edit touches them, but `apply` puts in what the batches made. */
  shrunk?: { has(image: Stream): boolean; apply(pass: Pass): void };
}

/** Edits the document's objects and writes them out. Whatever no edit understands is written as it was read. */
export async function editInPlace(
  pdf: Surveyed,
  plan: Plan,
  context: WorkContext,
  deflater: Deflater,
): Promise<Candidate> {
  const { document, pages } = pdf;
  const { fidelity, edits, shrunk } = plan;
  const given = dictsUnder(document.trailer);
  const givenData = new WeakSet(given.filter(isStream).map(({ stored }) => stored));
  const fontsBefore = fontFilesIn(given);
  const hasLifted = edits.includes("images") && liftInlineImages(pdf.survey);
  const survey = hasLifted ? surveyed(pdf, context.deadline, pdf.survey.pagesRead).survey : pdf.survey;
  const changes: Change[] = hasLifted ? [{ kind: "image_repacked", isUncounted: true }] : [];
  const common = { ...context, document, pages, fidelity, deflater, standards: standardsOf(document), changes };
  dropPrivateData(common, given);
  const pass: Pass = {
    ...common,
    survey,
    givenData,
    pinned: pinnedObjects(document, survey),
    // A getter, because the deadline may be brought forward while the pass runs.
    get deadline() {
      return plan.stop?.aborted ? 0 : context.deadline;
    },
  };

  if (edits.includes("profiles")) dropProfiles(pass);
  if (edits.includes("content")) dropUnusedResources(given, survey, pass.pinned);
  const kept = fontsBefore.size > 0 ? dictsUnder(document.trailer) : [];
  // Images run concurrently with the rest, since they are mostly native work. Modules are imported lazily: loading
  // sharp takes longer than compressing a small file.
  const images = async () => {
    const drawn = [...survey.images.keys()];
    const own = new Set(drawn.filter((image) => !shrunk?.has(image)));
    const hasMasks = drawn.some((image) => image.has("SMask"));
    if (edits.includes("images") && own.size > 0) {
      const softMasks = new Set(drawn.map((image) => image.stream("SMask")));
      const { shrinkImages } = await import("./images/shrink-images.ts");
      for (const change of (await shrinkImages(pass, [...own], softMasks)).values()) changes.push(change);
    }
    // Not all of `own`: an opaque mask may have been dropped.
    await deflateStreams(pass, hasMasks ? streamsUnder(document.trailer).filter((stream) => own.has(stream)) : own);
  };
  const theRest = async () => {
    if (edits.includes("fonts") && fontsBefore.size > 0)
      await (await import("./fonts/shrink-fonts.ts")).shrinkFonts(pass, kept);
    // Deflate fonts first, while the budget for slow, thorough deflating lasts: they gain the most per byte.
    const fonts = fontFilesIn(kept);
    const contents = async () => {
      if (edits.includes("content")) await tightenContents(pass);
      const isLeft = (stream: Stream) => !survey.images.has(stream) && !shrunk?.has(stream) && !fonts.has(stream);
      await deflateStreams(pass, streamsUnder(document.trailer).filter(isLeft));
    };
    await Promise.all([deflateStreams(pass, fonts), contents()]);
    return [...fonts].filter((file) => fontsBefore.has(file));
  };
  const [, unshrunkFonts] = await Promise.all([images(), theRest()]);
  if (edits.includes("images")) shrunk?.apply(pass);
  const objectStreams = !pass.standards.isOld;
  const edited = dictsUnder(document.trailer);
  shortenStreamDictionaries(edited.filter(isStream), objectStreams);
  mergeEqual(document.trailer);
  inlineSmallObjects(edited, objectStreams);

  // JBIG2 came with PDF 1.4.
  const version = document.version < "1.4" && !pass.standards.isOldPrint ? "1.4" : document.version;
  const bytes = await writePdfTightly({ ...document, version }, objectStreams, new Deflater(context.deadline));
  return { bytes, fidelity, changes: pass.changes, unshrunkBytes: unshrunkBytes(pass, unshrunkFonts) };
}

const fontFilesIn = (dicts: Dict[]) =>
  new Set(
    dicts
      .map((dict) => dict.stream("FontFile") ?? dict.stream("FontFile2") ?? dict.stream("FontFile3"))
      .filter(isStream),
  );

function unshrunkBytes(pass: Pass, fonts: Stream[]): number {
  const contents = pass.pages.flatMap(({ dict }) => (pass.survey.opaque.has(dict) ? dict.list("Contents") : []));
  return [...new Set([...fonts, ...contents.filter(isStream)])].reduce((sum, { stored }) => sum + stored.length, 0);
}
