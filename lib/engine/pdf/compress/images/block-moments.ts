import { variants } from "../../../pixels/call-kernel.ts";
import { int, ints, kernel, type Pointers, repeat, shorts, type Variable, vector } from "../../../pixels/simd.ts";

/** The sums over a block of a + b, of a - b, and of the squares of those two. */
export const MOMENTS = 4;

/** The sums of neighbouring lanes: two from the first vector of integers, then two from the second. */
function pairSums(first: Variable, second: Variable) {
  const lanes = (odd: number) => vector.shuffle(first, second, (byte) => 8 * (byte >> 2) + 4 * odd + (byte & 3));
  return ints.add(lanes(0), lanes(1));
}

/** Writes the moments of `count` blocks that lie side by side in two planes. A block is up to eight pixels wide. */
export const momentsOfBlocks = variants(
  (across: number, down: number) =>
    kernel(
      ["count", "a", "b", "stride", "to"],
      ["sum", "gap", "sums", "gaps", "sumSquares", "gapSquares"],
      ({ count, a, b, stride, to, sum, gap, sums, gaps, sumSquares, gapSquares }) => {
        const inBlock = shorts.of((lane) => (lane < across ? -1 : 0));
        const addRow = (row: number) => {
          const load = (plane: Variable) => shorts.loadBytes(int.add(plane, int.multiply(stride, int.of(row))));
          return [
            sum.set(vector.and(shorts.add(load(a), load(b)), inBlock)),
            gap.set(vector.and(shorts.subtract(load(a), load(b)), inBlock)),
            sums.set(shorts.add(sums, sum)),
            gaps.set(shorts.add(gaps, gap)),
            sumSquares.set(ints.add(sumSquares, ints.dot(sum, sum))),
            gapSquares.set(ints.add(gapSquares, ints.dot(gap, gap))),
          ];
        };
        const pointers: Pointers = [
          [a, across],
          [b, across],
          [to, 4 * MOMENTS],
        ];
        return [
          repeat(count, pointers, [
            ...[sums, gaps, sumSquares, gapSquares].map((total) => total.set(shorts.all(0))),
            ...Array.from({ length: down }, (_, row) => addRow(row)).flat(),
            ...[sums, gaps].map((total) => total.set(ints.dot(total, shorts.all(1)))),
            sums.set(pairSums(sums, gaps)),
            sumSquares.set(pairSums(sumSquares, gapSquares)),
            vector.store(to, 0, pairSums(sums, sumSquares)),
          ]),
        ];
      },
    ),
  ["to"],
);
