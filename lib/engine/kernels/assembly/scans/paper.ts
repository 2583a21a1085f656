// A scan's layer of paper. A `view` is the scan at a lower resolution.
import { addressOf, Bytes, Ints, unset } from "../arrays";
import { filled, pixelAt, Weighted } from "./fill";
import { HALFWAY } from "./inkiness";
import { dilated, extremesInRow } from "./morphology";
import { blankPlane, Plane } from "./plane";

/**
 * Clear paper weighs this many times as much as the fringe, so the fringe matters only where there is no other paper,
 * as in thin light letters on dark.
 */
const CLEAR_WEIGHT = 100;
/** Paper right beside ink is smoothed a little, since the eye cannot see that there. */
const TOLERANCE_BESIDE_INK = 9;
const PULL_BESIDE_INK = 0.15;

/** The view without its ink. The `fringe` pixels of blur around each stroke would be blotches, so they go too. */
export function paperLayer(scan: Bytes, inkiness: Bytes, scanWidth: i32, fringe: i32, view: Bytes, width: i32): Bytes {
  const channels = scan.length / inkiness.length;
  const height = view.length / channels / width;
  const ink = new Plane(inkiness, scanWidth);
  // Resampling spreads ink a pixel further than it lies.
  const stained = dilated(touchedBy(ink, width, height), 1).data;
  const columns = boundaries(scanWidth, width);
  const rows = boundaries(ink.height, height);
  const known = new Weighted(width, height, channels);
  const band = new PaperBand(ink, fringe, (ink.height + height - 1) / height);
  for (let y = 0; y < height; y++) {
    band.read(rows[y], rows[y + 1]);
    knowRow(known, y, view, stained, scan, band, columns);
  }
  const paper = filled(known, TOLERANCE_BESIDE_INK, PULL_BESIDE_INK, stained);
  for (let pixel = 0; pixel < stained.length; pixel++) {
    if (stained[pixel]) continue;
    for (let at = pixel * channels; at < (pixel + 1) * channels; at++) paper[at] = view[at];
  }
  return paper;
}

/** A stained pixel gets the mean of the paper that it holds in the scan. Any other is known in full from the view. */
function knowRow(
  known: Weighted,
  y: i32,
  view: Bytes,
  stained: Bytes,
  scan: Bytes,
  band: PaperBand,
  columns: Ints,
): void {
  const channels = known.channels;
  const weights = band.weights;
  const scanWidth = band.inkiness.width;
  const corner = band.top * scanWidth;
  const rows = band.rows;
  for (let x = 0, width = known.width, pixel = y * width; x < width; x++, pixel++) {
    if (!stained[pixel]) {
      known.set(pixel, f32x4.convert_i32x4_s(withWeightOfOne(view, pixel * channels)));
      continue;
    }
    const across = columns[x + 1] - columns[x];
    let sums = i32x4.splat(0);
    for (let row = 0, start = columns[x]; row < rows; row++, start += scanWidth) {
      for (let at = start; at < start + across; at++) {
        const weighted = i32x4.dot_i16x8_s(withWeightOfOne(scan, (corner + at) * channels), i32x4.splat(weights[at]));
        sums = i32x4.add(sums, weighted);
      }
    }
    known.set(pixel, f32x4.div(f32x4.convert_i32x4_s(sums), f32x4.splat(f32(CLEAR_WEIGHT * across * rows))));
  }
}

/** How much each pixel in a few rows of the scan counts as paper: 0 for ink, 1 for its fringe, or `CLEAR_WEIGHT`. */
class PaperBand {
  readonly inkiness: Plane;
  readonly weights: Bytes;
  top: i32 = 0;
  rows: i32 = 0;
  private readonly fringe: i32;
  private readonly spare: Bytes;

  constructor(inkiness: Plane, fringe: i32, mostRows: i32) {
    this.inkiness = inkiness;
    this.weights = unset<u8>(mostRows * inkiness.width);
    this.fringe = fringe;
    this.spare = unset<u8>(inkiness.width + 2 * fringe);
  }

  read(top: i32, bottom: i32): void {
    this.top = top;
    this.rows = bottom - top;
    const width = this.inkiness.width;
    for (let y = top; y < bottom; y++) {
      const own = addressOf(this.inkiness.data, y * width);
      const to = addressOf(this.weights, (y - top) * width);
      extremesInRow(this.inkiness, y, this.fringe, true, this.spare, to);
      for (let x = 0; x < width; x += 16) {
        const weight = v128.bitselect(i8x16.splat(1), i8x16.splat(i8(CLEAR_WEIGHT)), isInk(v128.load(to + x)));
        v128.store(to + x, v128.andnot(weight, isInk(v128.load(own + x))));
      }
    }
  }
}

function isInk(inkiness: v128): v128 {
  return i8x16.ge_u(inkiness, i8x16.splat(i8(HALFWAY)));
}

function withWeightOfOne(samples: Bytes, at: i32): v128 {
  return i32x4.replace_lane(pixelAt(samples, at), 3, 1);
}

function boundaries(length: i32, parts: i32): Ints {
  const result = unset<i32>(parts + 1);
  for (let part = 0; part <= parts; part++) result[part] = i32(Math.round((f64(part) * length) / parts));
  return result;
}

/** A plane of this size, with 1 for each pixel that holds any ink. */
function touchedBy(inkiness: Plane, width: i32, height: i32): Plane {
  const touched = blankPlane(width, height);
  for (let y = 0; y < inkiness.height; y++) {
    const row = i32(((y + 0.5) * height) / inkiness.height);
    touchRow(addressOf(inkiness.data, y * inkiness.width), inkiness.width, addressOf(touched.data, row * width), width);
  }
  return touched;
}

function touchRow(from: usize, length: i32, to: usize, width: i32): void {
  const scale = f64(width) / length;
  for (let left = 0; left < length; left += 16) {
    let ink = i8x16.bitmask(isInk(v128.load(from + left))) & ((1 << min(16, length - left)) - 1);
    while (ink) {
      const start = ctz(ink);
      const end = ctz(~(ink | ((1 << start) - 1)));
      ink &= -1 << end;
      for (let column = i32((left + start) * scale); column < Math.min(width, (left + end) * scale); column++)
        store<u8>(to + column, 1);
    }
  }
}
