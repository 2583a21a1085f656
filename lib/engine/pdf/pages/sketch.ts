import { variants } from "../../pixels/call-kernel.ts";
import { floats, floatsToBytes, int, ints, kernel, type Pointers, repeat, shorts, vector } from "../../pixels/simd.ts";
import type { DrawnPage } from "../../programs/pdfium/draw.ts";

const CHANNELS = 3;

/** A page as the mean colours of small squares: cheap to store, and unaffected by a mark that moves by a pixel. */
export interface Sketch {
  columns: number;
  means: Uint8Array;
}

/** Writes the mean colours of `count` squares in a row. Two pixels are summed at a time, in 16 bits for each channel. */
const averageSquares = variants(
  (side: number) =>
    kernel(["count", "rgba", "stride", "to"], ["sums"], ({ count, rgba, stride, to, sums }) => {
      const pairs = Array.from({ length: side * side }, (_, pixel) => pixel)
        .filter((pixel) => pixel % 2 === 0)
        .map((pixel) => {
          const row = int.add(rgba, int.multiply(stride, int.of(Math.floor(pixel / side))));
          return shorts.loadBytes(row, 4 * (pixel % side));
        });
      const total = floats.fromInts(ints.add(ints.fromLowShorts(sums), ints.fromHighShorts(sums)));
      const pointers: Pointers = [
        [rgba, 4 * side],
        [to, CHANNELS],
      ];
      return [
        repeat(count, pointers, [
          sums.set(shorts.add(shorts.all(0), ...pairs)),
          vector.store(to, 0, floatsToBytes(floats.divide(total, floats.all(side * side)))),
        ]),
      ];
    }),
  ["to"],
);

/** `side` is an even number of pixels, up to 22. The drawing's sides must be multiples of it. */
export function sketchOf({ width, height, rgba }: DrawnPage, side: number): Sketch {
  const [columns, stride, average] = [width / side, 4 * width, averageSquares(side)];
  const means = new Uint8Array(columns * (height / side) * CHANNELS);
  for (let row = 0; row < height / side; row++) {
    const to = means.subarray(row * columns * CHANNELS, (row + 1) * columns * CHANNELS);
    average({ count: columns, rgba: rgba.subarray(row * side * stride, (row + 1) * side * stride), stride, to });
  }
  return { columns, means };
}

/**
 * The largest colour difference around any square, in levels out of 255. Each square is averaged with its neighbours,
 * so ink that only crosses into the next square mostly cancels out.
 */
export function largestGap(before: Sketch, after: Sketch): number {
  if (Buffer.compare(before.means, after.means) === 0) return 0;
  const rowLength = before.columns * CHANNELS;
  // Rows of gaps that are already averaged along the row. Beyond the page's edges the gaps are zero.
  const blank = () => new Int16Array(rowLength);
  let [above, middle, below] = [blank(), blank(), blank()];
  let largest = 0;
  for (let start = 0; start <= before.means.length; start += rowLength) {
    [above, middle, below] = [middle, below, above.fill(0)];
    if (start < before.means.length) spreadGaps(before.means, after.means, start, below);
    if (start > 0) largest = Math.max(largest, largestBetween(above, middle, below));
  }
  return largest / 16;
}

/** Adds the gaps of the row that begins at `start` to `row`, with weights of 1, 2 and 1 around each square. */
function spreadGaps(before: Uint8Array, after: Uint8Array, start: number, row: Int16Array): void {
  for (let at = 0; at < row.length; at++) {
    const gap = before[start + at]! - after[start + at]!;
    if (gap === 0) continue;
    row[at]! += 2 * gap;
    if (at >= CHANNELS) row[at - CHANNELS]! += gap;
    if (at + CHANNELS < row.length) row[at + CHANNELS]! += gap;
  }
}

function largestBetween(above: Int16Array, middle: Int16Array, below: Int16Array): number {
  let largest = 0;
  for (let at = 0; at < middle.length; at++)
    largest = Math.max(largest, Math.abs(above[at]! + 2 * middle[at]! + below[at]!));
  return largest;
}
