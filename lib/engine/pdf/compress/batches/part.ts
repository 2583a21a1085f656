// The input and output of a batch. A picture's id is its index among the document's image objects.
import type { Survey } from "../../content/survey.ts";
import { isStream, type Stream, streamsUnder } from "../../file/objects.ts";
import type { PdfDocument } from "../../file/read.ts";
import type { Change } from "../pass.ts";
import type { Standards } from "../structure/standards.ts";
import type { PictureEdit } from "./picture-edit.ts";

/** The entry of an excerpt's catalog that lists the pictures which the batch is to work on. */
export const PICTURES_KEY = "Pictures";

/** How the whole document uses a picture. `page` is the index of the page whose batch compresses the picture. */
export type PictureUse = NonNullable<ReturnType<Survey["images"]["get"]>> & {
  id: number;
  isMask: boolean;
  isPinned: boolean;
};

export interface Part {
  /** An excerpt of the part's pages. */
  pdf: Buffer;
  firstPage: number;
  /** In the order in which the excerpt lists them. */
  uses: PictureUse[];
  /** The ids of all pictures that these pages draw, including those that other parts compress. */
  shown: number[];
  standards: Standards;
  mayDropProfiles: boolean;
  /** The fidelity levels to produce, ascending from the mode's level. */
  levels: number[];
}

export interface ShrunkPicture<Data = Buffer> {
  use: PictureUse;
  /** The fingerprint of the picture before any edit. */
  given: string;
  /** One for each level that passed the proof. Without `edit`, the picture stays as it is. */
  versions: { level: number; fingerprint: string; edit?: PictureEdit<Data>; changes: Change[] }[];
}

export interface PartOutput {
  pictures: ShrunkPicture[];
  shown: number[];
  /** False if PDFium cannot draw the excerpt, so that nothing was compared. */
  isDrawn: boolean;
  /** Dropping the ICC profiles made a page fail the proof, so they must be kept. */
  needsProfiles: boolean;
  /** The mode's own level failed the proof. */
  isWithheld: boolean;
  outOfTime: boolean;
}

/** The document's images, indexed by picture id. The document must be surveyed, and not yet edited. */
export const picturesOf = ({ trailer }: PdfDocument): Stream[] =>
  streamsUnder(trailer).filter((stream) => stream.name("Subtype") === "Image");

export const masksOf = (picture: Stream) => [picture.get("SMask"), picture.get("Mask")].filter(isStream);
