import { MB } from "../../../contract/ceilings.ts";
import { estimateDeflated } from "../deflate/deflater.ts";
import { ifReadable } from "../faults.ts";
import { isLossy } from "../fidelity.ts";
import type { Entries, Value } from "../file/objects.ts";
import type { Pass } from "../pass.ts";
import { resizedBehindMask } from "./behind-mask.ts";
import { bestRows, packed, type Rows } from "./flate-image.ts";
import { encodeJbig2 } from "./jbig2.ts";
import { fittingJpeg, levelOf } from "./jpeg.ts";
import { loadBilevel, loadRaster } from "./load.ts";
import { isBilevel, type Picture, pictureOf } from "./picture.ts";
import { isSameSize, type Raster, resized, type Size } from "./raster.ts";
import { simplified } from "./simplify.ts";
import { asGrey, flatShare, isAll, looksLikePaper } from "./traits.ts";

/** Resampling blurs a little however slight it is, so it must take off more than this. */
const WORTH_RESAMPLING = 1.15;
/** What a lossy encoding must save, against the best exact one. */
const WORTH_LOSING = 0.9;
/** In a drawing, JPEG's ringing shows, so it must be this much smaller than a palette to be chosen. */
const WORTH_RINGING = 0.75;
const TOO_SMALL_TO_LOSE = 600;
const LEAST_SIDE = 24;
const DRAWING = 0.45;
const GREY_TOLERANCE = 10;
const MAX_EXACT_BYTES = 48 * MB;
/** In square points: a picture that holds a passage of text is at least the size of a receipt. */
const LEAST_SCAN = 6 * 72 * 72;

/** How a picture is used. `drawn` is in points, and infinite if not known. */
export interface Use {
  drawn: Size;
  isMask: boolean;
  /** Another object depends on its very samples: a colour key, or a mask that was blended with it. */
  isFixed: boolean;
}

export interface Encoding {
  data: Buffer;
  entries: Entries;
  kind: "image_resampled" | "image_recompressed" | "image_repacked";
}

/** A raster with the colour space that it is now in. */
type Pixels = Raster & { space: Value | undefined };

export const bytesOf = ({ data, entries }: Pick<Encoding, "data" | "entries">) =>
  [entries.ColorSpace]
    .flat()
    .reduce((sum: number, part) => sum + (part instanceof Buffer ? part.length : 0), data.length);

/** The best other way to store a picture, if any is worth trying. It may still be larger than the present one. */
export async function bestEncoding(picture: Picture, use: Use, pass: Pass): Promise<Encoding | undefined> {
  if (isBilevel(picture))
    return picture.codec === "JBIG2Decode" ? undefined : bilevel(await loadBilevel(picture), {}, pass);
  if (use.isFixed) return undefined;
  const { stream, codec, bits, width, height, channels } = picture;
  const mayLose =
    isLossy(pass.fidelity) &&
    stream.data.length > TOO_SMALL_TO_LOSE &&
    Number.isFinite(use.drawn.width + use.drawn.height);
  const isExactPossible = !codec && bits <= 8 && width * height * channels <= MAX_EXACT_BYTES;
  const whole = isExactPossible ? await loadRaster(picture, picture, pass) : undefined;
  const lossy = mayLose ? await lossyEncoding(picture, whole, use, pass) : undefined;
  const toBeat = lossy ? bytesOf(lossy) / WORTH_LOSING : Infinity;
  const isPhoto = lossy && whole && toBeat < stream.data.length / 2 && flatShare(whole) < DRAWING;
  const exact =
    whole && !isPhoto && (await exactEncoding(inFewestChannels(whole, picture, 0), picture, use, toBeat, pass));
  if (exact && bytesOf(exact) < toBeat) return exact;
  return toBeat < stream.data.length ? lossy : undefined;
}

async function exactEncoding(pixels: Pixels, picture: Picture, use: Use, toBeat: number, pass: Pass) {
  if (pixels.channels === 1 && !use.isMask && !picture.palette && isAll(pixels, 0, 255)) {
    return bilevel(pixels, entriesFor(pixels, picture), pass);
  }
  const rows = rowsOf(pixels, picture, use);
  // Estimates run high, by up to a half for the flattest pictures.
  return rows.estimate / 2 < Math.min(toBeat, picture.stream.data.length)
    ? deflated(rows, pixels, picture, "image_repacked", pass)
    : undefined;
}

async function lossyEncoding(
  picture: Picture,
  whole: Raster | undefined,
  use: Use,
  pass: Pass,
): Promise<Encoding | undefined> {
  const { fidelity } = pass;
  const isSettled = levelOf(picture.stream.data) >= Number(fidelity.level.toFixed(2));
  if (isSettled) return undefined;
  const pixels = inFewestChannels(await resampled(picture, whole, use, pass), picture, GREY_TOLERANCE);
  const kind = isSameSize(pixels, picture) ? "image_recompressed" : "image_resampled";
  const dpi = 72 * Math.sqrt((pixels.width * pixels.height) / (use.drawn.width * use.drawn.height));
  const mayBeJpeg = [1, 3, 4].includes(pixels.channels) && (!use.isMask || picture.codec !== undefined);
  const data = mayBeJpeg ? await fittingJpeg(pixels, dpi, picture.isRgb, fidelity) : undefined;
  const jpeg = data && ({ data, kind, entries: { ...entriesFor(pixels, picture), Filter: "DCTDecode" } } as const);
  if (jpeg && (picture.codec || flatShare(whole ?? pixels) < DRAWING)) return jpeg;

  const simple = { ...(await simplified(pixels, dpi, picture.isRgb, fidelity)), space: pixels.space };
  const rows = rowsOf(simple, picture, use);
  const toBeat = jpeg ? jpeg.data.length / WORTH_RINGING : Infinity;
  const drawing = rows.estimate / 1.5 < toBeat ? await deflated(rows, simple, picture, kind, pass) : undefined;
  return drawing && bytesOf(drawing) < toBeat ? drawing : jpeg;
}

async function resampled(
  picture: Picture,
  whole: Raster | undefined,
  { drawn, isMask }: Use,
  pass: Pass,
): Promise<Raster> {
  const { dpi, textDpi } = pass.fidelity;
  const load = async (size: Size) => {
    const mask = isSameSize(size, picture) ? undefined : await maskOf(picture, pass);
    if (mask) return resizedBehindMask(whole ?? (await loadRaster(picture, picture, pass)), mask, size);
    return whole ? resized(whole, size) : loadRaster(picture, size, pass);
  };
  const [forText, usual] = [sizeAt(textDpi, picture, drawn), sizeAt(dpi, picture, drawn)];
  if (isMask || drawn.width * drawn.height < LEAST_SCAN || isSameSize(forText, usual)) return load(usual);
  const finer = await load(forText);
  return looksLikePaper(finer, picture.channels === 4 || picture.isRemapped) ? finer : load(usual);
}

function sizeAt(dpi: number, picture: Size, drawn: Size): Size {
  const along = (side: keyof Size) => {
    const wanted = Math.max(LEAST_SIDE, Math.ceil((drawn[side] * dpi) / 72 - 0.001));
    return picture[side] > wanted * WORTH_RESAMPLING ? wanted : picture[side];
  };
  return { width: along("width"), height: along("height") };
}

/** The soft mask at the picture's own size, if it hides anything and the two can be resampled together. */
async function maskOf(picture: Picture, pass: Pass): Promise<Raster | undefined> {
  const stream = picture.stream.stream("SMask");
  const mask = stream && ifReadable(() => pictureOf(stream));
  const isPlain = mask?.channels === 1 && !mask.isRemapped && (!mask.codec || !isBilevel(mask));
  if (
    !mask ||
    !isPlain ||
    ![1, 3].includes(picture.channels) ||
    picture.width * picture.height * 4 > 2 * MAX_EXACT_BYTES
  )
    return undefined;
  const raster = await loadRaster(mask, picture, pass);
  return isAll(raster, 255, 255) ? undefined : raster;
}

function inFewestChannels(raster: Raster, { space, isRemapped }: Picture, tolerance: number): Pixels {
  const grey = space === "DeviceRGB" && !isRemapped ? asGrey(raster, tolerance) : undefined;
  return grey ? { ...grey, space: "DeviceGray" } : { ...raster, space };
}

const rowsOf = (pixels: Pixels, { isRemapped }: Picture, { isMask }: Use) =>
  bestRows(pixels, isMask || isRemapped ? undefined : pixels.space);

function entriesFor({ width, height, space }: Pixels, { stream, isRemapped }: Picture): Entries {
  const Decode = isRemapped ? stream.get("Decode") : undefined;
  return { Width: width, Height: height, ColorSpace: space, BitsPerComponent: 8, Decode };
}

async function deflated({ rows, entries }: Rows, pixels: Pixels, picture: Picture, kind: Encoding["kind"], pass: Pass) {
  const data = await pass.deflater.soon(rows);
  return { data, kind, entries: { ...entriesFor(pixels, picture), ...entries, Filter: "FlateDecode" } };
}

/** Always exact, and at full resolution. */
async function bilevel(raster: Raster, entries: Entries, { standards, deflater }: Pass): Promise<Encoding> {
  const as = (data: Buffer, Filter: string) =>
    ({ data, kind: "image_repacked", entries: { ...entries, BitsPerComponent: 1, Filter } }) as const;
  const rows = packed(raster.data, raster.width, 1);
  const jbig2 = standards.isOldPrint ? undefined : encodeJbig2(raster);
  if (jbig2 && jbig2.length < estimateDeflated(rows) * 0.7) return as(jbig2, "JBIG2Decode");
  const flate = await deflater.soon(rows);
  return jbig2 && jbig2.length < flate.length ? as(jbig2, "JBIG2Decode") : as(flate, "FlateDecode");
}
