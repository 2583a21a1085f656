import { MAX_RESULT_BYTES } from "../../../contract/ceilings.ts";
import { ServiceError } from "../../../contract/errors.ts";
import type { Note } from "../../../contract/notes.ts";
import type { ImageOptions, Options } from "../../../contract/operations.ts";
import { byteSize } from "../../../contract/wording.ts";
import { notesOn, oneOfEach } from "../../image/notes.ts";
import { area, type Size } from "../../image/picture.ts";
import { openImage } from "../../image/read/source.ts";
import { render } from "../../image/render.ts";
import { TARGETS } from "../../image/targets.ts";
import type { Output } from "../../job.ts";
import { isStream, reachable } from "../../pdf/file/objects.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pdf/open.ts";
import { checkDrawable, pixelSize } from "../../pdf/pages.ts";
import { type PageFile, pageArchive } from "./archive.ts";
import { eachPage, inBatches, outOfTime } from "./ghostscript.ts";

type DrawOptions = Options<"convert-pdf"> & { format: "png" | "jpeg" | "webp" };

/** Two batches are on disk at once, at up to three bytes a pixel. */
const BATCH_PIXELS = 40e6;
/** Past this in all, each page gets less effort. It is four pages of A4 at 150 dpi. */
const LEISURELY_PIXELS = 9e6;
/** What each mode comes to on a typical page, for when there is no time to search. */
const TYPICAL_QUALITY = { high: 92, balanced: 82, strong: 65, lossless: undefined };
/** A smaller image is likely to be a code or a chart whose pixels are meant to be squares. */
const SMOOTHED_SIDE = 300;

export async function drawPages(
  gs: string,
  pdf: OpenPdf,
  numbers: number[],
  options: DrawOptions,
  deadline: number,
): Promise<Output> {
  const { format, dpi, compressionMode } = options;
  checkDrawable(pdf.pages, numbers, dpi);
  const pixels = pdf.pages.map((page) => area(pixelSize(page, dpi)));
  const pixelsOf = (page: number) => pixels[page - 1] ?? 0;
  const began = Date.now();
  const pace = { deadline, hurried: numbers.reduce((sum, page) => sum + pixelsOf(page), 0) > LEISURELY_PIXELS };
  const searched: ImageOptions = { compressionMode, keepMetadata: false, requireTarget: false };
  const unsearched: ImageOptions =
    format === "png"
      ? { ...searched, compressionMode: "lossless" }
      : { ...searched, quality: TYPICAL_QUALITY[compressionMode] };

  const drawn: (PageFile & { size: Size })[] = [];
  const notes: Note[] = [];
  let resultBytes = 0;
  smoothLargeImages(pdf);
  const deviceArgs = [
    "-sDEVICE=tiff24nc",
    "-sCompression=pack",
    `-r${dpi}`,
    "-dTextAlphaBits=4",
    "-dGraphicsAlphaBits=4",
    "-dMaxBitmap=100000000",
  ];
  const batches = inBatches(numbers, pixelsOf, BATCH_PIXELS);
  await eachPage({ gs, pdf: bytesForGhostscript(pdf), deviceArgs, batches, deadline }, async (page, tiff) => {
    if (drawn.length > 0 && Date.now() > deadline) throw outOfTime();
    // The searches may take two thirds of the time, spread over the pages.
    const isBehind = Date.now() - began > (deadline - began) * (0.06 + (0.6 * drawn.length) / numbers.length);
    const source = { ...(await openImage(tiff, "tiff")), metadata: { dpi } };
    const rendering = { source, target: TARGETS[format], options: isBehind ? unsearched : searched, pace };
    const rendered = await render(rendering);
    drawn.push({ page, bytes: rendered.bytes, size: rendered.size });
    notes.push(...notesOn(rendering, rendered).filter(({ code }) => code !== "palette"));
    resultBytes += rendered.bytes.length;
    if (resultBytes > MAX_RESULT_BYTES) {
      const message = `The result passes the limit of ${byteSize(MAX_RESULT_BYTES)} at page ${page}. Ask for fewer pages, or a lower dpi.`;
      throw new ServiceError("result_too_large", message);
    }
  });

  const summary = { notes: oneOfEach(notes), pages: drawn.length };
  const [first] = drawn;
  if (first && drawn.length === 1 && !options.zip) return { ...summary, ...first.size, bytes: first.bytes, format };
  return { ...summary, format: "zip", bytes: pageArchive(drawn, format, pdf.pages.length) };
}

/** Unless an image asks to be interpolated, Ghostscript shrinks it by dropping pixels, which breaks up scanned text. */
function smoothLargeImages({ document }: OpenPdf): void {
  for (const stream of reachable(document.catalog).filter(isStream)) {
    const side = Math.min(stream.number("Width") ?? 0, stream.number("Height") ?? 0);
    if (stream.name("Subtype") === "Image" && side >= SMOOTHED_SIDE) stream.set("Interpolate", true);
  }
}
