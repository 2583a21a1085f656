import { addressOf, Bytes, Floats, Out, unset } from "../arrays";

/** Inkiness values: `BARE` for bare paper, and `HALFWAY` for midway between the paper and the nearby ink. */
const BARE = 64;
export const HALFWAY = 128;
export const FULL_CONTRAST = 2.0 * (HALFWAY - BARE);
/** The inkiness that a thin stroke is raised to. */
const STROKE = 156;
/** How much hairlines, dots and narrow gaps are sharpened, so that they stay on the right side of `HALFWAY`. */
const SHARPENING = 0.2;
const MOST_BOOST = 24;
/** Ink of less depth than this has faded, unevenly. */
const FADED = 190;
/** A thin stroke is ink down to this share of the depth of the ink beside it, so that no letter breaks apart. */
const FAINTEST_STROKE = 0.33;
const FAINTEST_FADED_STROKE = 0.25;

/** For each pixel, how far it is from the paper's level towards the ink's. Its neighbours are `reach` pixels off. */
export function measureInkiness(
  brightness: Bytes,
  width: i32,
  side: i32,
  paper: Bytes,
  contrasts: Bytes,
  faintest: i32,
  reach: i32,
  inkiness: Out<Bytes>,
): void {
  const height = brightness.length / width;
  const cells = new RowOfCells(width, side);
  // A stroke is sought one pixel further off. The row's first and last pixels are repeated that far.
  const wider = reach + 1;
  const row = addressOf(unset<u8>(width + 2 * wider), wider);
  for (let y = 0; y < height; y++) {
    if (y % side === 0) cells.read(paper, contrasts, y / side, faintest);
    const start = addressOf(brightness, y * width);
    memory.copy(row, start, width);
    memory.fill(row - wider, load<u8>(row), wider);
    memory.fill(row + width, load<u8>(row + width - 1), wider);
    const above = start - min(reach, y) * width;
    const below = start + min(reach, height - 1 - y) * width;
    const farAbove = start - min(wider, y) * width;
    const farBelow = start + min(wider, height - 1 - y) * width;
    for (let x = 0; x < width; x += 8) {
      const leastStroke = v128.load8x8_u(addressOf(cells.leastStrokes, x));
      let values = i16x8.splat(i16(BARE));
      if (v128.any_true(leastStroke)) {
        const level = v128.load8x8_u(row + x);
        const white = v128.load8x8_u(addressOf(cells.whites, x));
        const depth = i16x8.sub(white, level);
        const around = i16x8.add(sumAt(row + x - reach, row + x + reach), sumAt(above + x, below + x));
        values = i16x8.add(values, scaledDepths(depth, i16x8.sub(around, i16x8.shl(level, 2)), cells.scales, x));
        // A stroke has lighter pixels on two opposite sides.
        const flanks = i16x8.max_s(leastAt(row + x - wider, row + x + wider), leastAt(farAbove + x, farBelow + x));
        const isRidge = i16x8.gt_s(flanks, i16x8.shr_u(i16x8.add(white, level), 1));
        const isDeep = v128.and(i16x8.ge_s(depth, leastStroke), i16x8.ne(leastStroke, i16x8.splat(0)));
        values = i16x8.max_s(values, v128.and(v128.and(isRidge, isDeep), i16x8.splat(i16(STROKE))));
      }
      v128.store64_lane(addressOf(inkiness, y * width + x), i8x16.narrow_i16x8_u(values, values), 0);
    }
  }
}

function sumAt(one: usize, other: usize): v128 {
  return i16x8.add(v128.load8x8_u(one), v128.load8x8_u(other));
}

function leastAt(one: usize, other: usize): v128 {
  return i16x8.min_s(v128.load8x8_u(one), v128.load8x8_u(other));
}

/** Eight depths as inkiness above `BARE`. A pixel's `dip` is how much lighter its four neighbours are in sum. */
function scaledDepths(depths: v128, dips: v128, scales: Floats, x: i32): v128 {
  return i16x8.narrow_i32x4_s(
    scaledFour(i32x4.extend_low_i16x8_s(depths), i32x4.extend_low_i16x8_s(dips), v128.load(addressOf(scales, x))),
    scaledFour(i32x4.extend_high_i16x8_s(depths), i32x4.extend_high_i16x8_s(dips), v128.load(addressOf(scales, x + 4))),
  );
}

function scaledFour(depths: v128, dips: v128, scales: v128): v128 {
  const boost = f32x4.mul(f32x4.mul(f32x4.convert_i32x4_s(dips), scales), f32x4.splat(f32(SHARPENING)));
  const bounded = f32x4.pmax(f32x4.pmin(boost, f32x4.splat(f32(MOST_BOOST))), f32x4.splat(f32(-MOST_BOOST)));
  return i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.add(f32x4.mul(f32x4.convert_i32x4_s(depths), scales), bounded)));
}

/** What a row of cells says about each pixel's column. Where a cell has no ink, its scale and least stroke are 0. */
class RowOfCells {
  readonly whites: Bytes;
  /** From a depth to inkiness. */
  readonly scales: Floats;
  /** The least depth at which a thin stroke is ink. */
  readonly leastStrokes: Bytes;
  private readonly side: i32;

  constructor(width: i32, side: i32) {
    this.whites = unset<u8>(width);
    this.scales = unset<f32>(width);
    this.leastStrokes = unset<u8>(width);
    this.side = side;
  }

  read(paper: Bytes, contrasts: Bytes, cellRow: i32, faintest: i32): void {
    const side = this.side;
    const width = this.whites.length;
    for (let left = 0, cell = cellRow * ((width + side - 1) / side); left < width; left += side, cell++) {
      const contrast = i32(contrasts[cell]);
      const share = contrast < FADED ? FAINTEST_FADED_STROKE : FAINTEST_STROKE;
      const leastStroke = contrast === 0 ? 0 : max(faintest, i32(Math.ceil(share * contrast)));
      const scale = f32(contrast === 0 ? 0 : FULL_CONTRAST / contrast);
      for (let x = left, end = min(width, left + side); x < end; x++) {
        this.whites[x] = paper[cell];
        this.scales[x] = scale;
        this.leastStrokes[x] = u8(leastStroke);
      }
    }
  }
}
