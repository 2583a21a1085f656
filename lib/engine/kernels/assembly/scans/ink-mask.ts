import { addressOf, Bytes, Ints, Out, Shorts, zeros } from "../arrays";
import { FULL_CONTRAST, HALFWAY } from "./inkiness";
import { Samples, WHOLE } from "./samples";

/**
 * The ink mask, `width` pixels wide, as a stencil's rows, in which a clear bit is ink. A pixel within `doubt` of
 * halfway, as a share of the contrast, could be ink or paper, so it continues its neighbours' edge. Straight edges
 * compress far better than ragged edges. The mask must be at least a quarter as wide as the scan.
 */
export function inkMask(inkiness: Bytes, scanWidth: i32, doubt: f64, width: i32, stencil: Out<Bytes>): void {
  const rowBytes = (width + 7) >> 3;
  const height = stencil.length / rowBytes;
  const columns = new Columns(new Samples(scanWidth, width));
  const rows = new Samples(inkiness.length / scanWidth, height);
  const margin = i32(doubt * FULL_CONTRAST * WHOLE * WHOLE);
  // With a set bit for ink: the row above, and then this one.
  const row = zeros<u8>(rowBytes);
  for (let y = 0; y < height; y++) {
    const upper = addressOf(inkiness, rows.before[y] * scanWidth);
    maskRow(columns, upper, addressOf(inkiness, rows.after[y] * scanWidth), rows.share[y], y > 0 ? margin : 0, row);
    for (let at = 0; at < rowBytes; at += 16)
      v128.store(addressOf(stencil, y * rowBytes + at), v128.not(v128.load(addressOf(row, at))));
  }
}

function maskRow(columns: Columns, upper: usize, lower: usize, lowerShare: i32, margin: i32, row: Bytes): void {
  const halfway = HALFWAY * WHOLE * WHOLE;
  const leastInk = i8x16.splat(i8((halfway - margin) / (WHOLE * WHOLE)));
  const firsts = columns.firsts;
  // Both keep the previous byte, for the neighbours of this one's first pixel.
  let ink = 0;
  let above = 0;
  for (let at = 0, end = row.length; at < end; at++) {
    ink <<= 8;
    above = (above << 8) | row[at];
    const most = i8x16.max_u(greaterAt(upper, lower, firsts[8 * at]), greaterAt(upper, lower, firsts[8 * at + 4]));
    if (v128.any_true(i8x16.ge_u(most, leastInk))) {
      const left = columns.fourAt(8 * at, upper, lower, lowerShare);
      const right = columns.fourAt(8 * at + 4, upper, lower, lowerShare);
      // The first pixel has no neighbours to follow.
      ink |= reaching(left, right, halfway + margin) | (at === 0 ? reaching(left, right, halfway) & 0x80 : 0);
      let doubtful = reaching(left, right, halfway - margin) & ~ink & (at === 0 ? 0x7f : 0xff);
      while (doubtful) {
        const bit = 31 - clz(doubtful);
        doubtful ^= 1 << bit;
        ink |= i32(((ink >> (bit + 1)) & 1) + ((above >> bit) & 1) > ((above >> (bit + 1)) & 1)) << bit;
      }
    }
    row[at] = u8(ink);
  }
}

function greaterAt(upper: usize, lower: usize, x: i32): v128 {
  return i8x16.max_u(v128.load(upper + x), v128.load(lower + x));
}

/** A byte with a set bit for each of the eight values that is at least `least`. */
function reaching(left: v128, right: v128, least: i32): i32 {
  const limit = i32x4.splat(least);
  return i16x8.bitmask(i16x8.narrow_i32x4_s(i32x4.ge_s(right, limit), i32x4.ge_s(left, limit)));
}

/** Interpolates the mask's pixels in fours. Lanes run from right to left, as a stencil's bits do. */
class Columns {
  /** For each pixel, the first of the scan that it is made from. */
  readonly firsts: Ints;
  /** Two 16-bit lanes for each pixel. Those past the mask's width have no weight, so they come out as paper. */
  private readonly picks: Shorts;
  private readonly weights: Shorts;

  constructor(samples: Samples) {
    const width = samples.share.length;
    this.firsts = samples.before;
    this.picks = zeros<i16>(2 * (width + 8));
    this.weights = zeros<i16>(2 * (width + 8));
    for (let x = 0; x < width; x++) {
      const lane = 2 * (x ^ 3);
      const first = samples.before[x & ~3];
      // As a swizzle's indices: the high byte is out of range, which gives a zero.
      this.picks[lane] = i16(0xff00 | (samples.before[x] - first));
      this.picks[lane + 1] = i16(0xff00 | (samples.after[x] - first));
      this.weights[lane] = i16(WHOLE - samples.share[x]);
      this.weights[lane + 1] = i16(samples.share[x]);
    }
  }

  /** Inkiness times `WHOLE` squared, between two rows of the scan. */
  fourAt(x: i32, upper: usize, lower: usize, lowerShare: i32): v128 {
    const first = this.firsts[x];
    const picks = v128.load(addressOf(this.picks, 2 * x));
    const weights = v128.load(addressOf(this.weights, 2 * x));
    const top = i32x4.dot_i16x8_s(v128.swizzle(v128.load(upper + first), picks), weights);
    const bottom = i32x4.dot_i16x8_s(v128.swizzle(v128.load(lower + first), picks), weights);
    return i32x4.add(i32x4.mul(top, i32x4.splat(WHOLE - lowerShare)), i32x4.mul(bottom, i32x4.splat(lowerShare)));
  }
}
