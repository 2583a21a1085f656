// One batch: makes some pages' pictures smaller, and proves each page as PDFium draws it.
import { Deflater } from "../../../codecs/deflate/deflater.ts";
import type { WorkContext } from "../../../work-context.ts";
import { surveyPages } from "../../content/survey-pages.ts";
import { isStream } from "../../file/objects.ts";
import { readPdf } from "../../file/read.ts";
import { writePdf } from "../../file/write.ts";
import { pagesOf } from "../../pages/pages.ts";
import type { Verdict } from "../candidate.ts";
import { type Fidelity, fidelityAt, isForScreen } from "../fidelity.ts";
import { shrinkImages } from "../images/shrink-images.ts";
import type { Pass } from "../pass.ts";
import { EveryPage } from "../proof/every-page.ts";
import { InputSketches } from "../proof/input-sketches.ts";
import { deflateStreams } from "../structure/deflate-streams.ts";
import { dropProfiles } from "../structure/profiles.ts";
import { fingerprinter } from "./fingerprint.ts";
import { type Part, type PartOutput, PICTURES_KEY } from "./part.ts";
import { watchPicture } from "./picture-edit.ts";

/** The share of the time by which editing ends. The rest is kept for the proof. */
const EDITING_ENDS = 0.7;

export async function shrinkPart(part: Part, scanLayers: boolean, bench: WorkContext): Promise<PartOutput> {
  const editing = { ...bench, deadline: Date.now() + (bench.deadline - Date.now()) * EDITING_ENDS };
  const input = opened(part, bench.deadline);
  const given = input.pictures.map(fingerprinter());
  const output: PartOutput = {
    pictures: part.uses.map((use, index) => ({ use, given: given[index] ?? "", versions: [] })),
    shown: part.shown,
    isDrawn: true,
    needsProfiles: false,
    isWithheld: false,
    outOfTime: false,
  };

  let drawing: Promise<EveryPage | undefined> | undefined;
  const judge = async ({ bytes, fidelity }: Trial): Promise<Verdict> => {
    if (!bytes) return "passed";
    drawing ??= EveryPage.of(input, new InputSketches(input, bench.deadline, bench.programs.pdfium));
    const everyPage = await drawing;
    output.isDrawn = everyPage !== undefined;
    if (everyPage && everyPage.pageLimit < input.pages.length) return "late";
    return (await everyPage?.judge(bytes, fidelity, bench.deadline)) ?? "passed";
  };

  // A size target needs the finest and the coarsest level most, so those come first in case time runs out.
  const [finest, ...coarser] = part.levels;
  for (const level of [finest ?? 0, ...coarser.reverse()]) {
    const attempt = () => tried(part, fidelityAt(level, scanLayers), !output.needsProfiles, editing);
    let trial = await attempt();
    let verdict = await judge(trial);
    if (verdict === "failed" && trial.hasLostProfile) {
      output.needsProfiles = true;
      trial = await attempt();
      verdict = await judge(trial);
    }
    output.isWithheld ||= verdict === "failed" && level === finest;
    output.outOfTime = verdict === "late" || trial.isLate;
    // Discard a coarser level that ran out of time: it would look like a level that saves little.
    if (verdict === "passed" && (level === finest || !trial.isLate))
      for (const [index, version] of trial.versions.entries()) output.pictures[index]?.versions.push(version);
    if (output.outOfTime) break;
  }
  return output;
}

function opened({ pdf }: Part, deadline: number) {
  const document = readPdf(pdf);
  const pages = pagesOf(document.catalog);
  const pictures = document.catalog.list(PICTURES_KEY).filter(isStream);
  return { document, pages, pictures, source: pdf, repaired: false, survey: surveyPages(pages, deadline) };
}

type Trial = Awaited<ReturnType<typeof tried>>;

/** Compresses the pictures at one level. `bytes` is the edited excerpt, or undefined if nothing changed. */
async function tried(part: Part, fidelity: Fidelity, mayDropProfiles: boolean, { programs, deadline }: WorkContext) {
  const { document, pages, pictures, survey } = opened(part, 0);
  const uses = new Map(part.uses.flatMap((use, index) => (pictures[index] ? [[pictures[index], use] as const] : [])));
  const those = (fact: "isMask" | "isPinned") => new Set(pictures.filter((picture) => uses.get(picture)?.[fact]));
  const images = new Map([...uses].map(([picture, use]) => [picture, { ...use, page: use.page - part.firstPage }]));
  const pass: Pass = {
    document,
    pages,
    survey: { ...survey, images },
    pinned: those("isPinned"),
    givenData: new WeakSet(pictures.map(({ stored }) => stored)),
    standards: part.standards,
    fidelity,
    programs,
    deflater: new Deflater(deadline),
    deadline,
    changes: [],
  };
  const hasDropped = mayDropProfiles && part.mayDropProfiles && isForScreen(fidelity) && dropProfiles(pass);
  const hasLostProfile = pass.changes.length > 0;
  const watches = pictures.map(watchPicture);
  const changes = await shrinkImages(pass, pictures, those("isMask"));
  await deflateStreams(pass, pictures);

  const fingerprintOf = fingerprinter();
  const versions = pictures.map((picture, index) => {
    const change = changes.get(picture);
    const edit = watches[index]?.();
    return { level: fidelity.level, fingerprint: fingerprintOf(picture), edit, changes: change ? [change] : [] };
  });
  const bytes = hasDropped || versions.some(({ edit }) => edit) ? writePdf(document) : undefined;
  return { versions, bytes, fidelity, hasLostProfile, isLate: Date.now() > deadline };
}
