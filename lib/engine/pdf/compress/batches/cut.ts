// Divides the work on a document's pictures between batches, by pages.
import { MB } from "../../../../contract/ceilings.ts";
import { inMemory } from "../../../bytes.ts";
import type { DivisibleWork } from "../../../work-context.ts";
import { surveyPages } from "../../content/survey-pages.ts";
import { filtersOf } from "../../file/filters.ts";
import { type Dict, dictsUnder, isStream, reachable, type Stream } from "../../file/objects.ts";
import type { PdfDocument } from "../../file/read.ts";
import { writePdf } from "../../file/write.ts";
import { excerptOf } from "../../pages/excerpt.ts";
import { matteOf } from "../images/matte.ts";
import { hasDefaultSpaces } from "../structure/profiles.ts";
import { pinnedObjects } from "../structure/resources.ts";
import { standardsOf } from "../structure/standards.ts";
import type { Surveyed } from "../surveyed.ts";
import { masksOf, type Part, PICTURES_KEY, type PictureUse, picturesOf } from "./part.ts";

/**
 * Estimated seconds on one core. Every pixel is decoded and drawn; those shown at up to `SHOWN_DPI` also go through the
 * search for an encoding.
 */
const SECONDS = { megapixel: 0.03, shownMegapixel: 0.13, bilevelMegapixel: 0.05, megabyte: 0.3 };
const SHOWN_DPI = 300;
/** Work shorter than this is never divided, so the survey need not finish before the pages are drawn. */
const LEAST_SECONDS = 2;

/** Entries that may be large and do not affect how pictures look. The join checks the text with the real fonts. */
const NOT_DRAWN = ["FontFile", "FontFile2", "FontFile3", "Metadata", "PieceInfo", "AF"];

/** Estimates the work on a picture. The cost per megabyte also keeps a part small in bytes. */
function secondsFor(picture: Stream, drawn = { width: Infinity, height: Infinity }): number {
  const pixels = Math.max(0, (picture.number("Width") ?? 0) * (picture.number("Height") ?? 0)) / 1e6;
  const shown = Math.min(pixels, (drawn.width * drawn.height * (SHOWN_DPI / 72) ** 2) / 1e6 || pixels);
  const isBilevel = picture.get("ImageMask") === true || picture.number("BitsPerComponent") === 1;
  const isLeft = filtersOf(picture).includes("JBIG2Decode");
  const coding = isLeft ? 0 : isBilevel ? SECONDS.bilevelMegapixel * pixels : SECONDS.shownMegapixel * shown;
  return Math.max(SECONDS.megapixel * pixels + coding, (SECONDS.megabyte * picture.stored.length) / MB);
}

export const mayBeLong = (document: PdfDocument) =>
  picturesOf(document).reduce((sum, picture) => sum + secondsFor(picture), 0) >= LEAST_SECONDS;

/** Each picture is worked on once, with the first page that draws it. */
export function divisible(pdf: Surveyed, levels: number[]): DivisibleWork {
  const { document, pages, survey } = pdf;
  const seconds = pages.map(() => 0);
  // Pictures that share a matte are replaced together or not at all, so they are all assigned to the same page.
  const pageOf = (picture: Stream) => survey.images.get(matteOf(picture) ?? picture)?.page ?? 0;
  // Most size targets take more than one trial, with or without batches.
  const trials = Math.min(2, levels.length);
  for (const [picture, drawn] of survey.images)
    seconds[pageOf(picture)] = (seconds[pageOf(picture)] ?? 0) + trials * secondsFor(picture, drawn);

  let whole: ReturnType<typeof factsOf> | undefined;
  const cut = (from: number, until: number): Part => {
    whole ??= factsOf(pdf, pageOf);
    const own = [...whole.uses].filter(([, { page }]) => page >= from && page < until);
    const pictures = own.map(([picture]) => picture);
    const drawn = surveyPages(pages.slice(from, until), Infinity, survey.pagesRead - from);
    const shown = [...drawn.images.keys()];
    // Other parts' pictures do not change in this batch, so they are needed only where transparency is used.
    const isBlended = [...drawn.images.values()].some((use) => use.isBlended);
    const needed = [...pictures, ...pictures.flatMap(masksOf), ...(isBlended ? shown : []), ...drawn.contents.keys()];
    const excerpt = excerptOf(pages.slice(from, until), document.catalog);
    excerpt.catalog.set(PICTURES_KEY, pictures);
    const { uses, standards, mayDropProfiles } = whole;
    return {
      pdf: writtenWithOnly(new Set(needed), excerpt),
      firstPage: from,
      uses: own.map(([, use]) => use),
      shown: shown.flatMap((picture) => uses.get(picture)?.id ?? []),
      standards,
      mayDropProfiles,
      levels,
    };
  };
  return { seconds, cut };
}

/** Facts about the whole document, which a batch cannot work out from its own pages. */
function factsOf({ document, survey }: Surveyed, pageOf: (picture: Stream) => number) {
  const pinned = pinnedObjects(document, survey);
  const masks = new Set([...survey.images.keys()].map((picture) => picture.stream("SMask")));
  const uses = new Map<Stream, PictureUse>();
  for (const [id, picture] of picturesOf(document).entries()) {
    const drawn = survey.images.get(picture);
    const facts = { id, page: pageOf(picture), isMask: masks.has(picture), isPinned: pinned.has(picture) };
    if (drawn) uses.set(picture, { ...drawn, ...facts });
  }
  return { uses, standards: standardsOf(document), mayDropProfiles: !hasDefaultSpaces(reachable(document.trailer)) };
}

/**
 * Writes the excerpt with unneeded images and forms emptied: shared resources could otherwise pull in the whole file.
 */
function writtenWithOnly(needed: Set<Dict>, excerpt: PdfDocument): Buffer {
  const undo: (() => unknown)[] = [];
  try {
    for (const dict of dictsUnder(excerpt.trailer)) {
      for (const key of NOT_DRAWN.filter((key) => dict.has(key))) {
        const value = dict.get(key);
        // Keep a placeholder, so that the recorded edit of a picture preserves this entry.
        dict.set(key, true);
        undo.push(() => dict.assign({ [key]: value }));
      }
      if (!isStream(dict) || needed.has(dict) || !/^(Image|Form)$/.test(dict.name("Subtype") ?? "")) continue;
      const { stored } = dict;
      dict.stored = Buffer.alloc(0);
      undo.push(() => Object.assign(dict, { stored }));
    }
    return inMemory(writePdf(excerpt));
  } finally {
    for (const step of undo) step();
  }
}
