import { callable, variants } from "../../../pixels/call-kernel.ts";
import type { Size } from "../../../pixels/picture.ts";
import {
  type Code,
  floats,
  floatsToBytes,
  ints,
  kernel,
  type Pointers,
  repeat,
  shorts,
  VECTOR_BYTES,
  vector,
} from "../../../pixels/simd.ts";
import type { Raster } from "../images/raster.ts";

const { add, subtract, multiply, divide, max, all, pick } = floats;

/** Each pixel of a `Weighted` has this many numbers. The last is its weight. */
export const LANES = 4;
export const WEIGHT = 3;

/** A grey or RGB picture that is known only in part. Each pixel holds its channels times its weight, and that weight. */
export interface Weighted extends Size {
  channels: number;
  sums: Float32Array;
}

/** How far a pixel is smoothed towards its surroundings, which saves the bytes that noise would cost. */
export interface Smoothing {
  /** In levels out of 255: a pixel of weight 1 that is this close to the surrounding colour takes that colour. */
  tolerance: number;
  /** The weight of the surroundings when they are blended with a pixel that is beyond `tolerance`. */
  pull: number;
}

export const blankWeighted = ({ width, height }: Size, channels: number): Weighted => ({
  width,
  height,
  channels,
  sums: new Float32Array(width * height * LANES),
});

const rowOf = ({ width, sums }: Weighted, y: number) => sums.subarray(y * width * LANES, (y + 1) * width * LANES);

/** The whole picture, by pull-push interpolation. */
export function filled(known: Weighted, smoothing: Smoothing): Raster {
  const { width, height, channels, sums } = known;
  if (width * height === 1) {
    const mean = Uint8ClampedArray.from(sums.subarray(0, channels), (sum) => sum / sums[WEIGHT]!);
    return { width, height, channels, data: Buffer.from(mean) };
  }
  const coarse = filled(halved(known), smoothing);
  const data = Buffer.allocUnsafe(width * height * channels);
  const terms = Float32Array.of(1 / (channels * smoothing.tolerance ** 2), smoothing.pull);
  const blend = blendRow(channels);
  for (let y = 0; y < height; y++) {
    const near = paddedRow(coarse, y >> 1);
    const far = paddedRow(coarse, Math.max(0, Math.min(coarse.height - 1, (y >> 1) + (y & 1 ? 1 : -1))));
    const to = data.subarray(y * width * channels, (y + 1) * width * channels);
    blend({ count: coarse.width, known: rowOf(known, y), near, far, terms, to });
  }
  return { width, height, channels, data };
}

/** With its last pixel twice, so that every pixel has a neighbour on its right. */
function paddedRow({ width, channels, data }: Raster, y: number): Buffer {
  const end = (y + 1) * width * channels;
  return Buffer.concat([data.subarray(end - width * channels, end), data.subarray(end - channels, end)]);
}

/**
 * Writes two pixels for each pixel of the coarse picture, whose two nearest rows are `near` and `far`. Each pixel starts
 * as the bilinear mean of the coarse pixels around it, and keeps a part of its gap from there to its known colour.
 */
const blendRow = variants(
  (channels: number) =>
    kernel(
      ["count", "known", "near", "far", "terms", "to"],
      ["left", "middle", "right", "given", "own", "weight", "around", "gap", "squares", "excess"],
      ({ count, known, near, far, terms, to, left, middle, right, ...vectors }) => {
        const { given, own, weight, around, gap, squares, excess } = vectors;
        const coarse = (offset: number) => {
          const [inNear, inFar] = [shorts.loadBytes(near, offset), shorts.loadBytes(far, offset)];
          return floats.fromInts(ints.fromLowShorts(shorts.add(inNear, inNear, inNear, inFar)));
        };
        const inChannels = shorts.of((lane) => (lane < 2 * channels ? -1 : 0));
        const [perEnergy, pull] = [pick(given, [0, 0, 0, 0]), pick(given, [1, 1, 1, 1])];
        const energy = add(squares, pick(squares, [1, 2, 0, 3]), pick(squares, [2, 0, 1, 3]));
        // (1 - 1 / excess) * weight / (weight + pull), or 0 if the gap is within the tolerance.
        const kept = divide(multiply(subtract(excess, all(1)), weight), multiply(excess, add(weight, pull)));
        const pixel = (index: number, beside: Code) => [
          own.set(vector.load(known, index * VECTOR_BYTES)),
          weight.set(pick(own, [WEIGHT, WEIGHT, WEIGHT, WEIGHT])),
          around.set(multiply(add(middle, middle, middle, beside), all(1 / 16))),
          gap.set(vector.and(subtract(divide(own, max(weight, all(1e-20))), around), inChannels)),
          squares.set(multiply(gap, gap)),
          excess.set(max(multiply(energy, weight, perEnergy), all(1))),
          vector.store(to, index * channels, floatsToBytes(add(around, multiply(kept, gap)))),
        ];
        const pointers: Pointers = [
          [known, 2 * VECTOR_BYTES],
          [near, channels],
          [far, channels],
          [to, 2 * channels],
        ];
        return [
          given.set(vector.load(terms)),
          middle.set(coarse(0)),
          left.set(middle),
          repeat(count, pointers, [
            right.set(coarse(channels)),
            ...pixel(0, left),
            ...pixel(1, right),
            left.set(middle),
            middle.set(right),
          ]),
        ];
      },
    ),
  ["to"],
);

const sumSquares = callable(
  () =>
    kernel(["count", "upper", "lower", "to"], [], ({ count, upper, lower, to }) => {
      const pair = (row: Code) => [vector.load(row), vector.load(row, VECTOR_BYTES)];
      const pointers: Pointers = [
        [upper, 2 * VECTOR_BYTES],
        [lower, 2 * VECTOR_BYTES],
        [to, VECTOR_BYTES],
      ];
      return [repeat(count, pointers, [vector.store(to, 0, add(all(0), ...pair(upper), ...pair(lower)))])];
    }),
  ["to"],
);

function halved(known: Weighted): Weighted {
  const { width, height, channels } = known;
  const half = blankWeighted({ width: Math.ceil(width / 2), height: Math.ceil(height / 2) }, channels);
  for (let y = 0; y < half.height; y++) {
    const lower = 2 * y + 1 < height ? rowOf(known, 2 * y + 1) : new Float32Array(width * LANES);
    sumSquares({ count: half.width, upper: rowOf(known, 2 * y), lower, to: rowOf(half, y) });
  }
  return half;
}
