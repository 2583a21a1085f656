// The greatest and the least values in squares of a plane.
import { itemwise, variants } from "../../../pixels/call-kernel.ts";
import { bytes, int, kernel, type Pointers, repeat, VECTOR_BYTES, vector } from "../../../pixels/simd.ts";
import { blankPlane, type Plane } from "./plane.ts";

type Extreme = "min" | "max";

const ofThree = (extreme: Extreme) =>
  itemwise(
    () =>
      kernel(["count", "a", "b", "c", "to"], [], ({ count, a, b, c, to }) => {
        const pointers: Pointers = [a, b, c, to].map((address) => [address, VECTOR_BYTES]);
        const value = bytes[extreme](vector.load(a), vector.load(b), vector.load(c));
        return [repeat(count, pointers, [vector.store(to, 0, value)])];
      }),
    ["to"],
    VECTOR_BYTES,
  );
const OF_THREE = { min: ofThree("min"), max: ofThree("max") };

/** The greatest value within `radius` of each place. */
export const dilated = (plane: Plane, radius: number) => extremeWithin(plane, radius, "max");
/** The least value within `radius` of each place. */
export const eroded = (plane: Plane, radius: number) => extremeWithin(plane, radius, "min");

function extremeWithin(plane: Plane, radius: number, extreme: Extreme): Plane {
  let result = plane;
  // Each step may reach twice as far as all before it, and one more, without leaving a gap.
  for (let reached = 0; reached < radius; ) {
    const step = Math.min(2 * reached + 1, radius - reached);
    result = downwards(sideways(result, step, extreme), step, extreme);
    reached += step;
  }
  return result;
}

/** Combines each value with the two that are `offset` places before and after it, where both exist. */
function withNeighbours(plane: Plane, offset: number, extreme: Extreme): Plane {
  const result = blankPlane(plane);
  const count = plane.data.length - 2 * offset;
  const from = (start: number) => plane.data.subarray(start, start + count);
  const to = result.data.subarray(offset, offset + count);
  OF_THREE[extreme](count, { a: from(0), b: from(offset), c: from(2 * offset), to });
  return result;
}

function sideways(plane: Plane, step: number, extreme: Extreme): Plane {
  const { width, data } = plane;
  const result = withNeighbours(plane, step, extreme);
  // Near a row's ends those neighbours were in other rows.
  for (let row = 0; row < data.length; row += width) {
    for (let x = 0; x < width; x = x === step - 1 ? Math.max(step, width - step) : x + 1) {
      const before = data[row + Math.max(0, x - step)]!;
      const after = data[row + Math.min(width - 1, x + step)]!;
      result.data[row + x] =
        extreme === "max" ? Math.max(before, data[row + x]!, after) : Math.min(before, data[row + x]!, after);
    }
  }
  return result;
}

function downwards(plane: Plane, step: number, extreme: Extreme): Plane {
  const { width, height } = plane;
  const result = withNeighbours(plane, step * width, extreme);
  const rowOf = ({ data }: Plane, y: number) => {
    const start = Math.max(0, Math.min(height - 1, y)) * width;
    return data.subarray(start, start + width);
  };
  for (let y = 0; y < height; y++) {
    if (y >= step && y < height - step) continue;
    const [a, b, c] = [rowOf(plane, y - step), rowOf(plane, y), rowOf(plane, y + step)];
    OF_THREE[extreme](width, { a, b, c, to: rowOf(result, y) });
  }
  return result;
}

export interface Extremes {
  darkest: Plane;
  lightest: Plane;
}

/** For each place in a row, the extremes of `rows` rows from there down. */
const extremesDown = variants(
  (rows: number) =>
    kernel(["count", "from", "stride", "least", "most"], [], ({ count, from, stride, least, most }) => {
      const below = Array.from({ length: rows - 1 }, (_, row) =>
        vector.load(int.add(from, int.multiply(stride, int.of(row + 1)))),
      );
      const pointers: Pointers = [from, least, most].map((address) => [address, VECTOR_BYTES]);
      return [
        repeat(count, pointers, [
          vector.store(least, 0, bytes.min(vector.load(from), ...below)),
          vector.store(most, 0, bytes.max(vector.load(from), ...below)),
        ]),
      ];
    }),
  ["least", "most"],
);

/** The extremes of each square of `side` pixels. */
export function extremesOf({ width, height, data }: Plane, side: number): Extremes {
  const size = { width: Math.ceil(width / side), height: Math.ceil(height / side) };
  const extremes = { darkest: blankPlane(size), lightest: blankPlane(size) };
  const [least, most] = [new Uint8Array(width), new Uint8Array(width)];
  for (let row = 0; row < size.height; row++) {
    const from = data.subarray(row * side * width, (row + 1) * side * width);
    extremesDown(from.length / width)({ count: Math.ceil(width / VECTOR_BYTES), from, stride: width, least, most });
    extremesAcross(least, most, side, extremes, row * size.width);
  }
  return extremes;
}

function extremesAcross(least: Uint8Array, most: Uint8Array, side: number, extremes: Extremes, first: number): void {
  const darkest = extremes.darkest.data;
  const lightest = extremes.lightest.data;
  for (let x = 0, cell = first; x < least.length; cell++) {
    let low = 255;
    let high = 0;
    for (const end = Math.min(least.length, x + side); x < end; x++) {
      low = lesser(low, least[x]!);
      high = greater(high, most[x]!);
    }
    darkest[cell] = low;
    lightest[cell] = high;
  }
}

/** The greater of two levels, without a branch, which noise would make unpredictable. */
const greater = (a: number, b: number) => a - ((a - b) & ((a - b) >> 31));
const lesser = (a: number, b: number) => b + ((a - b) & ((a - b) >> 31));
