import { MB } from "../../../../contract/ceilings.ts";
import { estimateDeflated, mayDeflateBelow } from "../../../codecs/deflate/deflater.ts";
import { encodeJbig2 } from "../../../codecs/jbig2/jbig2.ts";
import { packBits } from "../../../codecs/pack-bits.ts";
import type { Entries, Value } from "../../file/objects.ts";
import { isLossy } from "../fidelity.ts";
import type { Pass } from "../pass.ts";
import { bytesOfLayers, type Layers } from "../scans/layers.ts";
import { bestFlateInput } from "./flate-image.ts";
import { fittingJpeg, leastJpegBytes, levelOf } from "./jpeg.ts";
import { loadBilevel, loadRaster } from "./load.ts";
import { isBilevel, type PdfImage, type Use } from "./pdf-image.ts";
import { isSameSize, type Raster } from "./raster.ts";
import { coarsenessOf, repackedJpeg } from "./repack-jpeg.ts";
import { resampled, sizeAt } from "./resample.ts";
import { leastDeflated, simplified } from "./simplify.ts";
import { asGrey, flatShare, isAll } from "./traits.ts";

/** A lossy encoding must be below this share of the size of the best lossless encoding. */
const WORTH_LOSING = 0.9;
/** JPEG's ringing shows in a drawing, so there a JPEG must be below this share of the palette version's size. */
const WORTH_RINGING = 0.75;
/** Repacking seldom takes a JPEG below this share of its size. */
const BEYOND_REPACKING = 0.85;
const TOO_SMALL_TO_LOSE = 1200;
const TOO_SMALL_TO_REPACK = 400;

const DRAWING = 0.45;
const GREY_TOLERANCE = 10;
const MAX_EXACT_BYTES = 48 * MB;
/** Resampling uses up part of the allowed loss. This share of it is left for the encoding. */
const LEFT_AFTER_RESAMPLING = 0.75;

export interface Replacement {
  data: Buffer;
  entries: Entries;
  kind: "image_resampled" | "image_recompressed" | "image_repacked" | "scan_layered";
  /** If set, these take the picture's place, and `data` and `entries` are empty. */
  layers?: Layers;
}

/** A raster with the colour space that it is now in. */
type Pixels = Raster & { space: Value | undefined };

export const bytesOf = ({ data, entries, layers }: Pick<Replacement, "data" | "entries" | "layers">) =>
  (layers ? bytesOfLayers(layers) : 0) +
  [entries.ColorSpace]
    .flat()
    .reduce((sum: number, part) => sum + (part instanceof Buffer ? part.length : 0), data.length);

/**
 * The best other way to store a picture, if any is worth trying. It may still be larger than the present one. `loaded`
 * is its full raster, if that is at hand.
 */
export async function bestReplacement(
  image: PdfImage,
  use: Use,
  pass: Pass,
  loaded?: Raster,
): Promise<Replacement | undefined> {
  if (image.codec === "JBIG2Decode") return undefined;
  if (isBilevel(image)) return bilevel(await loadBilevel(image), {}, pass);
  const { stream, codec, bits, width, height, channels } = image;
  // A colour key mask names exact sample values as transparent, so the samples must not change.
  if (Array.isArray(stream.get("Mask"))) return undefined;
  if (stream.has("Filter") && stream.stored.length < TOO_SMALL_TO_REPACK && !use.isPaired) return undefined;
  const isSizeKnown = Number.isFinite(use.drawn.width + use.drawn.height);
  const mayLose = isLossy(pass.fidelity) && isSizeKnown && (use.isPaired || stream.stored.length > TOO_SMALL_TO_LOSE);
  const isExactPossible = !codec && bits <= 8 && width * height * channels <= MAX_EXACT_BYTES;
  const whole = loaded ?? (isExactPossible ? await loadRaster(image, image, pass) : undefined);
  const lossy = mayLose ? await lossyReplacement(image, whole, use, pass) : undefined;
  if (use.isPaired && lossy?.kind === "image_resampled") return lossy;

  const toBeat = lossy ? bytesOf(lossy) / WORTH_LOSING : Infinity;
  const isOutOfReach = (raster: Raster) =>
    stream.has("Filter") && toBeat < stream.stored.length * (flatShare(raster) < DRAWING ? 0.6 : 0.2);
  const exact =
    isExactPossible &&
    whole &&
    !isOutOfReach(whole) &&
    (await exactReplacement(inFewestChannels(whole, image, use, 0), image, use, toBeat, pass));
  if (exact && bytesOf(exact) < toBeat) return exact;
  const repacked =
    codec === "DCTDecode" && toBeat > stream.stored.length * BEYOND_REPACKING
      ? repackedJpeg(image, isLossy(pass.fidelity))
      : undefined;
  if (repacked && repacked.length < toBeat) {
    return { data: repacked, kind: "image_repacked", entries: { Filter: "DCTDecode" } };
  }
  return toBeat < stream.stored.length ? lossy : undefined;
}

async function exactReplacement(pixels: Pixels, image: PdfImage, use: Use, toBeat: number, pass: Pass) {
  if (pixels.channels === 1 && !use.isMask && !use.isPaired && !image.palette && isAll(pixels, 0, 255)) {
    return bilevel(pixels, entriesFor(pixels, image), pass);
  }
  return deflated(pixels, image, use, "image_repacked", Math.min(toBeat, image.stream.stored.length), pass);
}

async function lossyReplacement(
  image: PdfImage,
  whole: Raster | undefined,
  use: Use,
  pass: Pass,
): Promise<Replacement | undefined> {
  if (levelOf(image.stream.data) >= Number(pass.fidelity.level.toFixed(2))) return undefined;
  const keepsSize = isSameSize(sizeAt(pass.fidelity.dpi, image, use.drawn), image);

  if (keepsSize && image.codec === "DCTDecode" && coarsenessOf(image) >= pass.fidelity.coarseJpeg) return undefined;
  const pixels = inFewestChannels(await resampled(image, whole, use, pass), image, use, GREY_TOLERANCE);
  const kind = isSameSize(pixels, image) ? "image_recompressed" : "image_resampled";
  const allowance = (1 - pass.fidelity.similarity) * (kind === "image_resampled" ? LEFT_AFTER_RESAMPLING : 1);
  const fidelity = { ...pass.fidelity, similarity: 1 - allowance };
  const dpi = 72 * Math.sqrt((pixels.width * pixels.height) / (use.drawn.width * use.drawn.height));
  const isDrawing = !image.codec && flatShare(whole ?? pixels) >= DRAWING;
  // Viewers divide a matted picture by its mask, which magnifies any error along a drawing's edges. So no JPEG.
  if (use.isPaired && (isDrawing || use.isMask)) {
    return keepsSize ? undefined : deflated(pixels, image, use, kind, Infinity, pass);
  }
  const asJpeg = async () => {
    const data = await fittingJpeg(pixels, dpi, image.isRgb, fidelity);
    return data && ({ data, kind, entries: { ...entriesFor(pixels, image), Filter: "DCTDecode" } } as const);
  };
  const asDrawing = async (toBeat: number) => {
    const isGrey = pixels.channels === 1 && !use.isMask && !image.isRemapped;
    const shades = isGrey ? "grey" : image.isRgb && pixels.channels === 3 ? "rgb" : "other";
    const simple = { ...(await simplified(pixels, dpi, shades, fidelity)), space: pixels.space };
    return deflated(simple, image, use, kind, toBeat, pass);
  };
  const mayBeJpeg = [1, 3, 4].includes(pixels.channels) && (!use.isMask || image.codec !== undefined);
  if (!mayBeJpeg) return asDrawing(Infinity);
  if (!isDrawing) return (await asJpeg()) ?? asDrawing(Infinity);

  // The likelier winner goes first, since the other can then often be ruled out by its lower bound.
  const leastDrawing = leastDeflated(pixels);
  const drawingWinsBelow = (await leastJpegBytes(pixels, pixels, fidelity)) / WORTH_RINGING;
  const early = leastDrawing < drawingWinsBelow ? await asDrawing(Infinity) : undefined;
  if (early && bytesOf(early) < drawingWinsBelow) return early;
  const jpeg = await asJpeg();
  const toBeat = jpeg ? jpeg.data.length / WORTH_RINGING : Infinity;
  const drawing = early ?? (leastDrawing > toBeat ? undefined : await asDrawing(toBeat));
  return drawing && bytesOf(drawing) < toBeat ? drawing : jpeg;
}

function inFewestChannels(raster: Raster, { space, isRemapped }: PdfImage, use: Use, tolerance: number): Pixels {
  const grey = space === "DeviceRGB" && !isRemapped && !use.isPaired ? asGrey(raster, tolerance) : undefined;
  return grey ? { ...grey, space: "DeviceGray" } : { ...raster, space };
}

function entriesFor({ width, height, space }: Pixels, { stream, isRemapped }: PdfImage): Entries {
  const Decode = isRemapped ? stream.get("Decode") : undefined;
  return { Width: width, Height: height, ColorSpace: space, BitsPerComponent: 8, Decode };
}

/** Undefined if it has no chance of taking fewer bytes than `toBeat`. */
async function deflated(
  pixels: Pixels,
  image: PdfImage,
  use: Use,
  kind: Replacement["kind"],
  toBeat: number,
  pass: Pass,
) {
  const mayIndex = !use.isMask && !use.isPaired && !image.isRemapped;
  const { rows, estimate, entries } = bestFlateInput(pixels, mayIndex ? pixels.space : undefined);
  if (!(await mayDeflateBelow(rows, estimate, toBeat))) return undefined;
  const data = await pass.deflater.picture(rows, estimate);
  return { data, kind, entries: { ...entriesFor(pixels, image), ...entries, Filter: "FlateDecode" } };
}

/** Always exact, and at full resolution. */
async function bilevel(raster: Raster, entries: Entries, { standards, deflater }: Pass): Promise<Replacement> {
  const as = (data: Buffer, Filter: string) =>
    ({ data, kind: "image_repacked", entries: { ...entries, BitsPerComponent: 1, Filter } }) as const;
  const rows = packBits(raster.data, raster.width, 1);
  const jbig2 = standards.isOldPrint ? undefined : encodeJbig2(rows, raster);
  const estimate = estimateDeflated(rows);
  if (jbig2 && jbig2.length < estimate * 0.7) return as(jbig2, "JBIG2Decode");
  const flate = await deflater.picture(rows, estimate);
  return jbig2 && jbig2.length < flate.length ? as(jbig2, "JBIG2Decode") : as(flate, "FlateDecode");
}
