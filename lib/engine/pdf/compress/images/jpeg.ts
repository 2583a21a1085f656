import { packed } from "../../../codecs/jpeg/packed.ts";
import { readCoefficients } from "../../../codecs/jpeg/read-coefficients.ts";
import { readSegments } from "../../../codecs/jpeg/segments.ts";
import { writeCoefficients } from "../../../codecs/jpeg/write-coefficients.ts";
import { area, type Size } from "../../../pixels/picture.ts";
import { sharp } from "../../../pixels/sharp.ts";
import type { Fidelity } from "../fidelity.ts";
import { decodeJpeg } from "./load.ts";
import { fromRaster, inverted, type Raster, resized, someBands, stacked } from "./raster.ts";
import { compareSquares, type Judge, type Square, VIEWING_DPI, viewOf } from "./similarity.ts";
import { looksLikePaper } from "./traits.ts";
import { trellisJpeg } from "./trellis-jpeg.ts";
import { asTiff, TIFF } from "./wrappers.ts";

const BEST_QUALITY = 94;
/** Needing a higher quality than this is often due to chroma subsampling, so 4:4:4 is tried too. */
const DOUBTFUL_QUALITY = 84;
/** In bytes. Below this, the extra tables of a progressive JPEG cost more than they save. */
const WORTH_PROGRESSIVE = 12_000;
const CLOSE_ENOUGH = 3;
/** Each coder's search seldom gets below this share of libjpeg's size at the mode's lowest quality. */
const BEYOND_SEARCHING = { library: 0.75, trellis: 0.55 };
/** A tall picture's size is estimated from at least this many bands, each one MCU high. */
const LEAST_BANDS = 24;
/** The most bands that one band of that sample stands for. */
const LONGEST_STEP = 4;
const SAMPLE_SQUARES = 3;
/** A JPEG's MCU is 16 pixels square. A sample aligned to that grid is coded as it will be in the whole picture. */
const UNIT = 16;
/** In pixels. A smaller picture gains too little from `trellisJpeg`, and a larger picture takes too long. */
const TRELLIS = { least: 16_000, most: 2_500_000 };
/** `trellisJpeg` hides its errors in texture: by the image engine's measure, this much more loss looks as good. */
const TRELLIS_ALLOWANCE = 1.2;
/** The libjpeg table scale that loses as much as a bit price of 1. Loss grows with the square of the scale. */
const QUANTISER_AT_UNIT_PRICE = 30;
/** Entropy codings, which differ in size and speed but give the same pixels. */
const CODINGS = {
  quickest: { optimiseCoding: false },
  baseline: {},
  smallest: { progressive: true, optimiseScans: true },
};
const MARK = /^\xff\xd8\xff\xfe\0.Filemill (\d\.\d\d)/s;

const judges = new WeakMap<Raster, { dpi: number; judge: Promise<Judge> }>();

interface Settings {
  quality: number;
  fullColour: boolean;
}

/**
 * Returns a judge that compares versions of `raster`, drawn at `dpi`, with the original. Positions are in its pixels.
 */
export function judgeOf(raster: Raster, dpi: number): Promise<Judge> {
  // The searches for one picture share a judge, since making it takes a resampling.
  const known = judges.get(raster);
  const judge = known?.dpi === dpi ? known.judge : newJudge(raster, dpi);
  judges.set(raster, { dpi, judge });
  return judge;
}

async function newJudge(raster: Raster, dpi: number): Promise<Judge> {
  const scale = Math.min(1, VIEWING_DPI / dpi);
  const shrunk = (length: number) => Math.max(Math.min(length, UNIT), Math.round(length * scale));
  const size = { width: shrunk(raster.width), height: shrunk(raster.height) };
  const original = viewOf(await resized(raster, size));
  return async (decode) => {
    const side = Math.max(3 * UNIT, dpi * scale);
    const squares = compareSquares(original, viewOf(await decode(size)), side, Math.max(1, VIEWING_DPI / dpi));
    return squares.map(({ left, top, score }) => ({ left: left / scale, top: top / scale, score }));
  };
}

/** The smallest JPEG whose worst part keeps the fidelity, if there is one. */
export async function fittingJpeg(raster: Raster, dpi: number, isRgb: boolean, fidelity: Fidelity) {
  const aim = {
    loss: (1 - fidelity.similarity) * TRELLIS_ALLOWANCE,
    highestPrice: (quantiserOf(fidelity.leastQuality) / QUANTISER_AT_UNIT_PRICE) ** 2,
    dpi,
  };
  const mayUseOwn = (raster.channels === 1 || isRgb) && suitsTrellis(raster, raster);
  const own = mayUseOwn ? await trellisJpeg(raster, await judgeOf(raster, dpi), aim) : undefined;
  const jpeg = own ?? (await libraryJpeg(raster, dpi, isRgb, fidelity));
  return jpeg && marked(jpeg, fidelity);
}

/** The trellis coder blurs where libjpeg rings, and small print survives ringing better than blur. */
const suitsTrellis = (raster: Raster, size: Size) =>
  area(size) >= TRELLIS.least && area(size) <= TRELLIS.most && !looksLikePaper(raster, "light");

/** A rough lower bound on the size of `fittingJpeg` for the raster at `size`, in a small part of its time. */
export async function leastJpegBytes(raster: Raster, size: Size, { leastQuality }: Fidelity): Promise<number> {
  const scale = size.height / raster.height;
  const step = Math.min(LONGEST_STEP, Math.floor(size.height / UNIT / LEAST_BANDS));
  const part = step > 1 ? someBands(raster, Math.max(1, Math.round(UNIT / scale)), step) : raster;
  const sample = await resized(part, { width: size.width, height: Math.round(part.height * scale) });
  const { length } = await encode(sample, { quality: leastQuality, fullColour: false });
  const coder = suitsTrellis(raster, size) ? "trellis" : "library";
  return (BEYOND_SEARCHING[coder] * length * raster.height) / part.height;
}

/** One quality for the whole picture: the lowest if that will do, and otherwise one that is found on a sample. */
async function libraryJpeg(raster: Raster, dpi: number, isRgb: boolean, fidelity: Fidelity) {
  const side = Math.max(3, Math.round(Math.min(dpi, 320) / UNIT)) * UNIT;
  const { width, height, channels } = raster;
  let sample = raster;
  if (Math.min(width, height) >= side && width * height >= 1.5 * SAMPLE_SQUARES * side * side) {
    const lowest = { quality: fidelity.leastQuality, fullColour: !isRgb };
    const [judge, quick] = await Promise.all([judgeOf(raster, dpi), encode(raster, lowest, "quickest")]);
    const squares = await judge((size) => decodeJpeg(quick, size, channels));
    if (squares.every(({ score }) => score >= fidelity.similarity)) return progressive(raster, lowest, quick);
    sample = hardestParts(raster, squares, side);
  }
  const judge = await judgeOf(sample, dpi);
  const halved = await search(sample, judge, !isRgb, fidelity);
  const isDoubtful = isRgb && channels === 3 && (halved?.quality ?? 100) > DOUBTFUL_QUALITY;
  const full = isDoubtful ? await search(sample, judge, true, fidelity) : undefined;
  const best = full && full.jpeg.length < (halved?.jpeg.length ?? Infinity) ? full : halved;
  if (!best) return undefined;
  if (sample !== raster) return progressive(raster, best);
  return best.jpeg.length < WORTH_PROGRESSIVE ? best.jpeg : progressive(raster, best, best.jpeg);
}

/**
 * The engine's own scans are mostly a little smaller than mozjpeg's, but it reads no CMYK. `plain` is the picture as
 * encoded with these settings, if that is at hand.
 */
async function progressive(raster: Raster, settings: Settings, plain?: Buffer): Promise<Buffer> {
  const jpeg = raster.channels === 4 ? undefined : (plain ?? (await encode(raster, settings, "quickest")));
  const image = jpeg && readCoefficients(readSegments(jpeg).segments);
  return image ? writeCoefficients(packed(image)) : encode(raster, settings, "smallest");
}

/** A sample of the squares that scored worst in a trial encoding: a quality that suits them suits the rest. */
function hardestParts(raster: Raster, squares: Square[], side: number): Raster {
  const aligned = (position: number, length: number) =>
    Math.floor(Math.min(position + UNIT / 2, length - side) / UNIT) * UNIT;
  const corners = squares
    .slice(0, SAMPLE_SQUARES)
    .map(({ left, top }): [number, number] => [aligned(left, raster.width), aligned(top, raster.height)]);
  return stacked(raster, corners, side);
}

/** Loss grows about in step with the quantiser, so each trial predicts the next, and two or three are enough. */
async function search(sample: Raster, judge: Judge, fullColour: boolean, { leastQuality, similarity }: Fidelity) {
  let found: (Settings & { jpeg: Buffer }) | undefined;
  let failed = 0;
  for (let quality = leastQuality; quality > failed && quality < (found?.quality ?? Infinity) - CLOSE_ENOUGH; ) {
    const jpeg = await encode(sample, { quality, fullColour });
    const [worst] = await judge((size) => decodeJpeg(jpeg, size, sample.channels));
    const excess = (1 - (worst?.score ?? 1)) / (1 - similarity);
    if (excess > 1) failed = quality;
    else found = { quality, fullColour, jpeg };
    const predicted = Math.ceil(qualityFor((0.95 * quantiserOf(quality)) / excess ** 0.85));
    quality = Math.min(BEST_QUALITY, Math.max(predicted, failed + CLOSE_ENOUGH, leastQuality));
  }
  return found;
}

/** Converts a quality to libjpeg's quantisation table scale, in per cent. `qualityFor` is the inverse. */
const quantiserOf = (quality: number) => (quality < 50 ? 5000 / quality : 200 - 2 * quality);
const qualityFor = (quantiser: number) => (quantiser > 100 ? 5000 / quantiser : 100 - quantiser / 2);

/** Without trellis quantisation, which takes three times as long and gains nothing at equal similarity. */
function encode(
  raster: Raster,
  { quality, fullColour }: Settings,
  coding: keyof typeof CODINGS = "baseline",
): Promise<Buffer> {
  return (raster.channels === 4 ? fromCmyk(raster) : fromRaster(raster))
    .jpeg({
      quality,
      chromaSubsampling: fullColour ? "4:4:4" : "4:2:0",
      quantisationTable: 3,
      overshootDeringing: true,
      ...CODINGS[coding],
    })
    .toBuffer();
}

function fromCmyk(raster: Raster) {
  const layout = { ...raster, bits: 8, compression: TIFF.uncompressed, photometric: TIFF.cmyk };
  const options = { limitInputPixels: false, unlimited: true };
  return sharp(asTiff(inverted(raster).data, layout), options)
    .pipelineColourspace("cmyk")
    .toColourspace("cmyk");
}

/** Records the level in a JPEG comment, so that a later pass does not recompress the picture and lose more. */
export function marked(jpeg: Buffer, { level }: Pick<Fidelity, "level">): Buffer {
  const text = `Filemill ${level.toFixed(2)}`;
  return Buffer.concat([
    jpeg.subarray(0, 2),
    Buffer.of(0xff, 0xfe, 0, text.length + 2),
    Buffer.from(text),
    jpeg.subarray(2),
  ]);
}

/** The level that `marked` recorded in this JPEG, or 0. */
export const levelOf = (jpeg: Buffer) => Number(MARK.exec(jpeg.toString("latin1", 0, 24))?.[1] ?? 0);
