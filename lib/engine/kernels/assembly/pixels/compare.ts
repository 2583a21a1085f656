// The measures by which pictures in a PDF, and its pages, are compared.
import { addressOf, Bytes, Doubles, InOut, Out, toBytes, zeros } from "../arrays";
import { sumOfLanes } from "./channels";

/** SSIM's usual stabilising constant, C2: differences with a variance well below it are invisible. */
const QUIET_VARIANCE = 0.03 * 255 * (0.03 * 255);
/** A block whose mean level is off by 6 loses 0.01 of its score. SSIM alone hardly notices a shift in a light area. */
const SHIFT_PENALTY = 1.0 / 3600;
/** A sketch's channels. */
const RGB = 3;

/**
 * Scores the structural similarity of two planes in blocks, which are at most eight pixels `across`. Adds each weighted
 * score to the sum of the square in which its block begins, and the weight to that square's count.
 */
export function addBlockScores(
  a: Bytes,
  b: Bytes,
  width: i32,
  across: i32,
  down: i32,
  columns: i32,
  weight: f64,
  sums: InOut<Doubles>,
  counts: InOut<Doubles>,
): void {
  const height = a.length / width;
  const rows = sums.length / columns;
  for (let top = 0; top + down <= height; top += down) {
    const first = i32((i64(top) * rows) / height) * columns;
    for (let left = 0; left + across <= width; left += across) {
      const square = first + i32((f64(left) * columns) / width);
      sums[square] += weight * blockScore(a, b, top * width + left, width, across, down);
      counts[square] += weight;
    }
  }
}

function blockScore(a: Bytes, b: Bytes, corner: i32, stride: i32, across: i32, down: i32): f64 {
  const inBlock = i16x8.lt_s(i16x8(0, 1, 2, 3, 4, 5, 6, 7), i16x8.splat(i16(across)));
  let totals = i16x8.splat(0);
  let gaps = totals;
  let totalSquares = totals;
  let gapSquares = totals;
  for (let at = corner, end = corner + down * stride; at < end; at += stride) {
    const one = v128.and(v128.load8x8_u(addressOf(a, at)), inBlock);
    const other = v128.and(v128.load8x8_u(addressOf(b, at)), inBlock);
    const total = i16x8.add(one, other);
    const gap = i16x8.sub(one, other);
    totals = i16x8.add(totals, total);
    gaps = i16x8.add(gaps, gap);
    totalSquares = i32x4.add(totalSquares, i32x4.dot_i16x8_s(total, total));
    gapSquares = i32x4.add(gapSquares, i32x4.dot_i16x8_s(gap, gap));
  }
  const count = f64(across * down);
  const level = sumOfLanes(i32x4.extadd_pairwise_i16x8_s(totals)) / count;
  const shift = sumOfLanes(i32x4.extadd_pairwise_i16x8_s(gaps)) / count;
  const signal = sumOfLanes(totalSquares) / count - level * level;
  const noise = sumOfLanes(gapSquares) / count - shift * shift;
  return 1 - noise / ((signal + noise) / 2 + QUIET_VARIANCE) - Math.min(1, shift * shift * SHIFT_PENALTY);
}

/**
 * The mean RGB colour of each square. `side` is even and at most 22, since two pixels are summed at a time, in 16 bits.
 */
export function averageSquares(rgba: Bytes, width: i32, side: i32, means: Out<Bytes>): void {
  const stride = 4 * width;
  for (let top = 0, to = 0; top < rgba.length; top += side * stride) {
    for (let corner = top; corner < top + stride; corner += 4 * side, to += RGB) {
      let sums = i16x8.splat(0);
      for (let row = corner; row < corner + side * stride; row += stride) {
        for (let at = row; at < row + 4 * side; at += 8) sums = i16x8.add(sums, v128.load8x8_u(addressOf(rgba, at)));
      }
      const total = f32x4.convert_i32x4_s(i32x4.add(i32x4.extend_low_i16x8_u(sums), i32x4.extend_high_i16x8_u(sums)));
      store<i32>(addressOf(means, to), toBytes(f32x4.div(total, f32x4.splat(f32(side * side)))));
    }
  }
}

/** The largest difference between two sketches, once each square is averaged with its neighbours by 1, 2, 1. */
export function largestSketchGap(before: Bytes, after: Bytes, columns: i32): f64 {
  const rowLength = RGB * columns;
  // Both arrays have a border of zeros, so that every square has neighbours.
  const gaps = zeros<i32>(rowLength + 2 * RGB);
  const across = zeros<i32>(before.length + 2 * rowLength);
  for (let row = 0; row < before.length; row += rowLength) {
    for (let x = 0; x < rowLength; x++) gaps[x + RGB] = i32(before[row + x]) - after[row + x];
    for (let x = 0; x < rowLength; x++) across[row + rowLength + x] = gaps[x] + 2 * gaps[x + RGB] + gaps[x + 2 * RGB];
  }
  let largest = 0;
  for (let at = 0; at < before.length; at++)
    largest = max(largest, abs(across[at] + 2 * across[at + rowLength] + across[at + 2 * rowLength]));
  return f64(largest) / 16;
}
