// The inner loops of the images' distortion measure. Each works on one row, in memory that its caller lays out.
// A vector holds a value for each of CIELAB's three channels, and its fourth lane is unused.
import { unset } from "../arrays";

const VECTOR = 16;
/** A pixel of the original (x), then the same pixel of the changed picture (y). */
const PAIR = 2 * VECTOR;
/** Sums of x, y, x², y² and xy. */
const CELL = 5 * VECTOR;

const LEVEL_FLOOR: f32 = 1e-4;
const CONTRAST_FLOOR: f32 = 4e-4;
/** Transparent pixels are judged over this grey. */
const BACKDROP = 150;
const LIGHTNESS_CENTRE = 0.5;
const LIGHTNESS_SCALE = 1.16;

/** For each of linear red, green and blue, its share in X, Y and Z. */
const TO_XYZ: StaticArray<f64> = [0.43395, 0.21267, 0.01776, 0.37621, 0.71515, 0.10948, 0.18984, 0.07218, 0.87276];
const RESPONSE_STEPS = 32767;
const FRACTION_BITS = 8;

/** Offsets in the lookup tables, which begin with each level at each alpha over the backdrop. */
const XYZ = 256 * 256;
const RESPONSE = XYZ + 3 * 256 * VECTOR;

/** Returns the address of the tables that `toLab` needs. */
export function writeLabTables(): usize {
  const tables = changetype<usize>(unset<u8>(RESPONSE + 4 * (RESPONSE_STEPS + 1)));
  for (let at = 0; at < XYZ; at++)
    store<u8>(tables + at, ((at & 255) * (at >> 8) + BACKDROP * (255 - (at >> 8)) + 127) / 255);
  // In fixed point, as an index into the response. Red's entries carry the half step that rounds the sum.
  for (let entry = 0; entry < 3 * 256; entry++) {
    const level = f64(entry & 255);
    const linear = level <= 10 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4;
    for (let axis = 0; axis < 3; axis++) {
      const step = TO_XYZ[3 * (entry >> 8) + axis] * linear * RESPONSE_STEPS + (entry < 256 ? 0.5 : 0);
      store<i32>(tables + entry * VECTOR + 4 * axis, i32(Math.round(step * 2 ** FRACTION_BITS)), XYZ);
    }
  }
  for (let step = 0; step <= RESPONSE_STEPS; step++) {
    const light = f64(step) / RESPONSE_STEPS;
    const response = light > 216.0 / 24389 ? Math.cbrt(light) - 4.0 / 29 : (light * 841) / 108;
    store<f32>(tables + 4 * step, f32(response - LIGHTNESS_CENTRE / LIGHTNESS_SCALE), RESPONSE);
  }
  return tables;
}

function shareOf(tables: usize, pixel: usize, channel: i32): v128 {
  const level = i32(load<u8>(tables + (i32(load<u8>(pixel, 3)) << 8) + load<u8>(pixel + channel)));
  return v128.load(tables + (256 * channel + level) * VECTOR, XYZ);
}

/** Writes to every other vector, which leaves room for the other picture. */
export function toLab(count: i32, tables: usize, rgba: usize, to: usize): void {
  for (; count > 0; count--, rgba += 4, to += PAIR) {
    const xyz = i32x4.add(i32x4.add(shareOf(tables, rgba, 0), shareOf(tables, rgba, 1)), shareOf(tables, rgba, 2));
    const steps = i32x4.shl(i32x4.shr_u(xyz, FRACTION_BITS), 2);
    let cone = v128.load32_zero(tables + i32x4.extract_lane(steps, 0), RESPONSE);
    cone = v128.load32_lane(tables + i32x4.extract_lane(steps, 1), cone, 1, RESPONSE);
    cone = v128.load32_lane(tables + i32x4.extract_lane(steps, 2), cone, 2, RESPONSE);
    // Lightness is Y, red-green is X - Y, and yellow-blue is Y - Z.
    const opponents = f32x4.sub(v128.shuffle<f32>(cone, cone, 1, 0, 1, 3), v128.shuffle<f32>(cone, cone, 3, 1, 2, 3));
    v128.store(to, f32x4.mul(opponents, f32x4(f32(LIGHTNESS_SCALE), 2.27, 0.91, 0)));
  }
}

function sum(a: v128, b: v128, c: v128, d: v128): v128 {
  return f32x4.add(f32x4.add(f32x4.add(a, b), c), d);
}

/** The sum over a cell of the products of two pictures' pixels. `one` and `other` are 0 for x, and `VECTOR` for y. */
function sumOfProducts(upper: usize, lower: usize, one: usize, other: usize): v128 {
  return sum(
    f32x4.mul(v128.load(upper + one), v128.load(upper + other)),
    f32x4.mul(v128.load(upper + one, PAIR), v128.load(upper + other, PAIR)),
    f32x4.mul(v128.load(lower + one), v128.load(lower + other)),
    f32x4.mul(v128.load(lower + one, PAIR), v128.load(lower + other, PAIR)),
  );
}

function sumOfSquare(upper: usize, lower: usize, step: usize): v128 {
  return sum(v128.load(upper), v128.load(upper + step), v128.load(lower), v128.load(lower + step));
}

/** Sums the moments of each cell of two by two pixels. The cells' means are a row of the picture at half the size. */
export function sumCells(count: i32, upper: usize, lower: usize, cells: usize, half: usize): void {
  for (; count > 0; count--, upper += 2 * PAIR, lower += 2 * PAIR, cells += CELL, half += PAIR) {
    const x = sumOfSquare(upper, lower, PAIR);
    const y = sumOfSquare(upper + VECTOR, lower + VECTOR, PAIR);
    const xx = sumOfProducts(upper, lower, 0, 0);
    const yy = sumOfProducts(upper, lower, VECTOR, VECTOR);
    v128.store(cells, sumOfProducts(upper, lower, 0, VECTOR), 4 * VECTOR);
    v128.store(cells, x);
    v128.store(cells, y, VECTOR);
    v128.store(cells, xx, 2 * VECTOR);
    v128.store(cells, yy, 3 * VECTOR);
    v128.store(half, f32x4.mul(x, f32x4.splat(0.25)));
    v128.store(half, f32x4.mul(y, f32x4.splat(0.25)), VECTOR);
  }
}

function twice(value: v128): v128 {
  return f32x4.add(value, value);
}

/** Weights three vectors by 1, 2, 1. */
function blurred(first: usize, middle: usize, last: usize): v128 {
  return f32x4.add(f32x4.add(v128.load(first), twice(v128.load(middle))), v128.load(last));
}

/** Blurs neighbouring cells, and divides by the weight of a whole window. `count` is in vectors. */
export function blurAcross(count: i32, cells: usize, to: usize): void {
  for (; count > 0; count--, cells += VECTOR, to += VECTOR)
    v128.store(to, f32x4.mul(blurred(cells, cells + CELL, cells + 2 * CELL), f32x4.splat(1.0 / 64)));
}

/**
 * Writes one minus SSIM for each window to `losses`, and adds it to `columns`. `totals` gets two sums over the row: of
 * the losses, and of the contrast that the original lacks.
 */
export function windowLosses(
  count: i32,
  above: usize,
  middle: usize,
  below: usize,
  losses: usize,
  columns: usize,
  totals: usize,
): void {
  // Channels are stored with these subtracted, so that 32-bit floats keep the small variances of smooth areas.
  const centres = f32x4(f32(LIGHTNESS_CENTRE), 0.4, 0.5, 0);
  const levelFloor = f32x4.splat(LEVEL_FLOOR);
  const contrastFloor = f32x4.splat(CONTRAST_FLOOR);
  let lossSum = f32x4.splat(0);
  let addedSum = lossSum;
  for (; count > 0; count--, above += CELL, middle += CELL, below += CELL, losses += VECTOR, columns += VECTOR) {
    const x = blurred(above, middle, below);
    const y = blurred(above + VECTOR, middle + VECTOR, below + VECTOR);
    const varianceX = f32x4.sub(blurred(above + 2 * VECTOR, middle + 2 * VECTOR, below + 2 * VECTOR), f32x4.mul(x, x));
    const varianceY = f32x4.sub(blurred(above + 3 * VECTOR, middle + 3 * VECTOR, below + 3 * VECTOR), f32x4.mul(y, y));
    const covariance = f32x4.sub(blurred(above + 4 * VECTOR, middle + 4 * VECTOR, below + 4 * VECTOR), f32x4.mul(x, y));
    const meanX = f32x4.add(x, centres);
    const meanY = f32x4.add(y, centres);
    const alike = f32x4.mul(
      f32x4.add(twice(f32x4.mul(meanX, meanY)), levelFloor),
      f32x4.add(twice(covariance), contrastFloor),
    );
    const whole = f32x4.mul(
      f32x4.add(f32x4.add(f32x4.mul(meanX, meanX), f32x4.mul(meanY, meanY)), levelFloor),
      f32x4.add(f32x4.add(varianceX, varianceY), contrastFloor),
    );
    const loss = f32x4.sub(f32x4.splat(1), f32x4.div(alike, whole));
    const added = f32x4.sub(f32x4.sqrt(f32x4.abs(varianceY)), f32x4.sqrt(f32x4.abs(varianceX)));
    v128.store(losses, loss);
    v128.store(columns, f32x4.add(v128.load(columns), loss));
    lossSum = f32x4.add(lossSum, loss);
    addedSum = f32x4.add(addedSum, f32x4.pmax(added, f32x4.splat(0)));
  }
  v128.store(totals, lossSum);
  v128.store(totals, addedSum, VECTOR);
}

/** Raises the vector at `worst` to the highest mean loss in any patch of two by two windows. */
export function worstPatch(count: i32, upper: usize, lower: usize, worst: usize): void {
  let highest = f32x4.splat(0);
  for (; count > 0; count--, upper += 2 * VECTOR, lower += 2 * VECTOR)
    highest = f32x4.pmax(highest, sumOfSquare(upper, lower, VECTOR));
  v128.store(worst, f32x4.pmax(v128.load(worst), f32x4.mul(highest, f32x4.splat(0.25))));
}
