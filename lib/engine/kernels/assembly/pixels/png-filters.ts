import { addressOf, Bytes, Doubles, Out, unset } from "../arrays";

// PNG's filter types.
const LEFT = 1;
const ABOVE = 2;
const AVERAGE = 3;
const PAETH = 4;

/**
 * Filters `rows`, which follow the row `above`, and leads each with the number of its filter. A `filter` that PNG does
 * not have picks, for each row, the one that leaves the smallest differences.
 */
export function filterRows(rows: Bytes, above: Bytes, pixelBytes: i32, filter: i32, to: Out<Bytes>): void {
  const rowBytes = above.length;
  const bits = unset<f64>(256);
  for (let byte = 0; byte < 256; byte++) bits[byte] = f32(Math.log2(1 + 2 * min(byte, 256 - byte)));
  const costs = unset<f64>(PAETH + 1);
  let upper = addressOf(above, 0);
  for (let from = 0, at = 0; from < rows.length; from += rowBytes, at += rowBytes + 1) {
    const row = addressOf(rows, from);
    const type = filter > PAETH ? smoothestFilter(row, upper, rowBytes, pixelBytes, bits, costs) : filter;
    to[at] = u8(type);
    // Eight bytes at a time. The first pixel has zeros on its left, and the overrun is written over by what follows.
    const target = addressOf(to, at + 1);
    const none = i16x8.splat(0);
    for (let x = 0; x < pixelBytes; x += 8)
      storeGaps(target + x, row + x, predicted(type, none, v128.load8x8_u(upper + x), none));
    for (let x = pixelBytes; x < rowBytes; x += 8) {
      const left = v128.load8x8_u(row + x - pixelBytes);
      const corner = v128.load8x8_u(upper + x - pixelBytes);
      storeGaps(target + x, row + x, predicted(type, left, v128.load8x8_u(upper + x), corner));
    }
    upper = row;
  }
}

function storeGaps(target: usize, row: usize, guesses: v128): void {
  v128.store64_lane(target, i8x16.sub(v128.load64_zero(row), i8x16.narrow_i16x8_u(guesses, guesses)), 0);
}

function predicted(type: i32, left: v128, above: v128, corner: v128): v128 {
  if (type === LEFT) return left;
  if (type === ABOVE) return above;
  if (type === AVERAGE) return i16x8.shr_u(i16x8.add(left, above), 1);
  return type === PAETH ? paeth(left, above, corner) : i16x8.splat(0);
}

function paeth(left: v128, above: v128, corner: v128): v128 {
  const fromAbove = i16x8.sub(above, corner);
  const fromLeft = i16x8.sub(left, corner);
  const toLeft = i16x8.abs(fromAbove);
  const toAbove = i16x8.abs(fromLeft);
  const toCorner = i16x8.abs(i16x8.add(fromAbove, fromLeft));
  const other = v128.bitselect(above, corner, i16x8.le_s(toAbove, toCorner));
  return v128.bitselect(left, other, i16x8.le_s(toLeft, i16x8.min_s(toAbove, toCorner)));
}

/** `bits` estimates what a filtered byte takes, by its value. `costs` is room to work in. */
function smoothestFilter(row: usize, upper: usize, rowBytes: i32, back: i32, bits: Doubles, costs: Doubles): i32 {
  costs.fill(0);
  // A stride of five is coprime to every pixel size, so all channels are sampled.
  for (let x = back; x < rowBytes; x += 5) {
    const value = i32(load<u8>(row + x));
    const left = i32(load<u8>(row + x - back));
    const above = i32(load<u8>(upper + x));
    costs[0] += bits[value];
    costs[LEFT] += bits[(value - left) & 255];
    costs[ABOVE] += bits[(value - above) & 255];
    costs[AVERAGE] += bits[(value - ((left + above) >> 1)) & 255];
    const closest = paeth(v128.load8x8_u(row + x - back), v128.load8x8_u(upper + x), v128.load8x8_u(upper + x - back));
    costs[PAETH] += bits[(value - i16x8.extract_lane_u(closest, 0)) & 255];
  }
  let best = 0;
  for (let type = 1; type <= PAETH; type++) if (costs[type] < costs[best]) best = type;
  return best;
}
