import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import { blankWeighted, filled, LANES, WEIGHT, type Weighted } from "./fill.ts";
import { HALFWAY } from "./ink-mask.ts";
import { dilated } from "./morphology.ts";
import { blankPlane, type Plane } from "./plane.ts";

/** The width of the blur around a stroke, in inches. It is kept out of the paper, where it would show as blotches. */
const FRINGE = 1 / 150;
/**
 * Clear paper weighs this many times as much as the fringe, so the fringe matters only where there is no other paper,
 * as in thin light letters on dark.
 */
const CLEAR_WEIGHT = 100;
/** Paper right beside ink is smoothed a little, since the eye cannot see that there. */
const BESIDE_INK = { tolerance: 9, pull: 0.15 };

/** The scan without its ink. `view` is the scan at the size that is wanted. */
export function paperOf(scan: Raster, view: Raster, inkiness: Plane, dpi: number): Raster {
  const { hidden, touched } = hiddenByInk(inkiness, Math.max(1, Math.round(dpi * FRINGE)), view);
  // Resampling spreads ink a pixel further than it lies.
  const stained = dilated(touched, 1).data;
  const known = blankWeighted(view, view.channels);
  const [columns, rows] = [boundaries(scan.width, view.width), boundaries(scan.height, view.height)];
  const source = { scan, inkiness: inkiness.data, hidden, columns, rows };
  for (let y = 0; y < view.height; y++) weighRow(known, y, view, stained, source);
  const paper = filled(known, BESIDE_INK);
  keepUnstained(paper, view, stained);
  return paper;
}

interface Source {
  scan: Raster;
  inkiness: Uint8Array;
  hidden: Uint8Array;
  /** Where each column and row of the view begins in the scan. */
  columns: Int32Array;
  rows: Int32Array;
}

/** A clean pixel is known from the view, and a stained pixel from those of the scan's pixels in it that are not ink. */
function weighRow({ sums }: Weighted, y: number, view: Raster, stained: Uint8Array, source: Source): void {
  const { scan, inkiness, hidden, columns, rows } = source;
  const { width, channels, data } = view;
  const { width: stride, data: samples } = scan;
  // In a grey picture, all three sums are of its one channel.
  const next = channels >> 1;
  const top = rows[y]!;
  const bottom = rows[y + 1]!;
  for (let x = 0, pixel = y * width, to = pixel * LANES; x < width; x++, pixel++, to += LANES) {
    if (!stained[pixel]) {
      sums[to] = data[pixel * channels]!;
      sums[to + 1] = data[pixel * channels + next]!;
      sums[to + 2] = data[pixel * channels + 2 * next]!;
      sums[to + WEIGHT] = 1;
      continue;
    }
    const left = columns[x]!;
    const right = columns[x + 1]!;
    let red = 0;
    let green = 0;
    let blue = 0;
    let total = 0;
    for (let row = top * stride; row < bottom * stride; row += stride) {
      for (let at = row + left; at < row + right; at++) {
        if (inkiness[at]! >= HALFWAY) continue;
        const weight = hidden[at] ? 1 : CLEAR_WEIGHT;
        red += weight * samples[at * channels]!;
        green += weight * samples[at * channels + next]!;
        blue += weight * samples[at * channels + 2 * next]!;
        total += weight;
      }
    }
    const share = 1 / (CLEAR_WEIGHT * (right - left) * (bottom - top));
    sums[to] = red * share;
    sums[to + 1] = green * share;
    sums[to + 2] = blue * share;
    sums[to + WEIGHT] = total * share;
  }
}

function keepUnstained({ data, channels }: Raster, view: Raster, stained: Uint8Array): void {
  for (let start = stained.indexOf(0); start >= 0; ) {
    const end = stained.indexOf(1, start);
    data.set(view.data.subarray(start * channels, end < 0 ? undefined : end * channels), start * channels);
    start = end < 0 ? end : stained.indexOf(0, end);
  }
}

const boundaries = (length: number, parts: number) =>
  Int32Array.from({ length: parts + 1 }, (_, part) => Math.round((part * length) / parts));

/** The scan's pixels that are ink or its fringe, and the pixels of a picture of `size` that hold any ink. */
function hiddenByInk({ width, height, data }: Plane, fringe: number, size: Size) {
  const hidden = new Uint8Array(data.length);
  const touched = blankPlane(size);
  const scale = size.width / width;
  const words = new Int32Array(data.buffer, 0, data.length >> 2);
  for (let at = nextInk(data, words, 0); at < data.length; at = nextInk(data, words, at)) {
    const y = Math.floor(at / width);
    const start = at - y * width;
    while (at < (y + 1) * width && data[at]! >= HALFWAY) at++;
    const end = at - y * width;
    const left = Math.max(0, start - fringe);
    const right = Math.min(width, end + fringe);
    for (let other = Math.max(0, y - fringe); other <= Math.min(height - 1, y + fringe); other++) {
      for (let to = other * width + left, last = other * width + right; to < last; to++) hidden[to] = 1;
    }
    const touchedRow = Math.floor(((y + 0.5) * size.height) / height) * size.width;
    for (let column = (start * scale) | 0; column < end * scale; column++) touched.data[touchedRow + column] = 1;
  }
  return { hidden, touched };
}

/** Paper is passed over four pixels at a time, since `HALFWAY` is a byte's top bit. `words` is a view of `inkiness`. */
function nextInk(inkiness: Uint8Array, words: Int32Array, from: number): number {
  for (let at = from; at < inkiness.length; at++) {
    if ((at & 3) === 0) while (at >> 2 < words.length && (words[at >> 2]! & (0x80808080 | 0)) === 0) at += 4;
    if (at < inkiness.length && inkiness[at]! >= HALFWAY) return at;
  }
  return inkiness.length;
}

/**
 * The ink layer at `size`: the colour that, painted through the mask, makes each place as dark as it is in `view`.
 * `cover` is the mask at the size of `view` and `paper`.
 */
export function inkOf(view: Raster, paper: Raster, cover: Plane, size: Size, tolerance: number): Raster {
  const { width, height, channels } = view;
  const known = blankWeighted(size, channels);
  const { sums } = known;
  const [covers, shown, papers] = [cover.data, view.data, paper.data];
  const columnOf = Int32Array.from({ length: width }, (_, x) => ((x + 0.5) * size.width) / width);
  for (let y = 0, pixel = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * size.height) / height) * size.width;
    for (let x = 0; x < width; x++, pixel++) {
      if (covers[pixel] === 0) continue;
      const share = covers[pixel]! / 255;
      const to = (row + columnOf[x]!) * LANES;
      sums[to + WEIGHT]! += share;
      for (let channel = 0, at = pixel * channels; channel < channels; channel++, at++) {
        sums[to + channel]! += shown[at]! - (1 - share) * papers[at]!;
      }
    }
  }
  return filled(known, { tolerance, pull: 1 });
}

/** Composites the layers as a viewer would. All three arguments must have the same size. */
export function composed(paper: Raster, ink: Raster, cover: Plane): Raster {
  const { channels } = paper;
  const data = Buffer.from(paper.data);
  const [covers, inks] = [cover.data, ink.data];
  for (let pixel = 0; pixel < covers.length; pixel++) {
    if (covers[pixel] === 0) continue;
    const share = covers[pixel]! / 255;
    for (let at = pixel * channels; at < (pixel + 1) * channels; at++) {
      data[at] = data[at]! + share * (inks[at]! - data[at]!) + 0.5;
    }
  }
  return { ...paper, data };
}
