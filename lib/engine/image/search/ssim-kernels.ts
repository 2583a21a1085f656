// The inner loops of the distortion measure. Each works on one row. A vector holds a value for each of CIELAB's three
// channels, and its fourth lane is unused.
import {
  assemble,
  type Code,
  floats,
  int,
  ints,
  kernel,
  PAGE_BYTES,
  type Pointers,
  repeat,
  VECTOR_BYTES,
  vector,
} from "../../pixels/simd.ts";

const { add, subtract, multiply, divide, max, abs, sqrt, all } = floats;
const { load, store } = vector;

const LEVEL_FLOOR = 1e-4;
const CONTRAST_FLOOR = 4e-4;
/** Transparent pixels are judged over this grey. */
const BACKDROP = 150;
/** Channels are stored with these subtracted, so that 32-bit floats keep the small variances of smooth areas. */
const CENTRES = [0.5, 0.4, 0.5, 0] as const;
const SCALES = [1.16, 2.27, 0.91, 0] as const;

/** For each of linear red, green and blue, its share in X, Y and Z. */
const TO_XYZ = [
  [0.43395, 0.21267, 0.01776],
  [0.37621, 0.71515, 0.10948],
  [0.18984, 0.07218, 0.87276],
];
const RESPONSE_STEPS = 32767;
const FRACTION_BITS = 8;

/** The addresses of the lookup tables. */
const OVER_BACKDROP = 0;
const XYZ = OVER_BACKDROP + 256 * 256;
const RESPONSE = XYZ + 3 * 256 * VECTOR_BYTES;
export const TABLES_END = RESPONSE + 4 * (RESPONSE_STEPS + 1);

/** A pixel of the original (x), then the same pixel of the changed picture (y). */
export const PAIR_BYTES = 2 * VECTOR_BYTES;
/** Sums of x, y, x², y² and xy. */
export const MOMENTS = 5;
const CELL_BYTES = MOMENTS * VECTOR_BYTES;

const twice = (value: Code) => add(value, value);

/** Writes to every other vector, which leaves room for the other picture. */
const toLab = kernel(["count", "rgba", "to"], ["xyz", "cone"], ({ count, rgba, to, xyz, cone }) => {
  const alphaRow = int.shiftLeft(int.loadByte(rgba, 3), 8);
  const shares = [0, 1, 2].map((channel) => {
    const level = int.loadByte(int.add(alphaRow, int.loadByte(rgba, channel)), OVER_BACKDROP);
    return load(int.shiftLeft(level, 4), XYZ + channel * 256 * VECTOR_BYTES);
  });
  const steps = [0, 1, 2].map((lane) => int.shiftLeft(int.shiftRight(ints.lane(xyz, lane), FRACTION_BITS), 2));
  // Lightness is Y, red-green is X - Y, and yellow-blue is Y - Z.
  const opponents = subtract(floats.pick(cone, [1, 0, 1, 3]), floats.pick(cone, [3, 1, 2, 3]));
  const pointers: Pointers = [
    [rgba, 4],
    [to, PAIR_BYTES],
  ];
  return [
    repeat(count, pointers, [
      xyz.set(ints.add(shares[0]!, ...shares.slice(1))),
      cone.set(floats.gather(steps, RESPONSE)),
      store(to, 0, multiply(opponents, floats.of(...SCALES))),
    ]),
  ];
});

/** Sums the moments of each cell of two by two pixels. The cells' means are a row of the picture at half the size. */
const sumCells = kernel(["count", "upper", "lower", "cells", "half"], [], ({ count, upper, lower, cells, half }) => {
  const corners = (offset: number) =>
    [upper, lower].flatMap((row) => [load(row, offset), load(row, offset + PAIR_BYTES)]);
  const [xs, ys] = [corners(0), corners(VECTOR_BYTES)];
  const products = (as: Code[], bs: Code[]) => as.map((a, corner) => multiply(a, bs[corner]!));
  const moments = [xs, ys, products(xs, xs), products(ys, ys), products(xs, ys)];
  const pointers: Pointers = [
    [upper, 2 * PAIR_BYTES],
    [lower, 2 * PAIR_BYTES],
    [cells, CELL_BYTES],
    [half, PAIR_BYTES],
  ];
  return [
    repeat(count, pointers, [
      ...moments.map(([first, ...rest], index) => store(cells, index * VECTOR_BYTES, add(first!, ...rest))),
      ...[0, VECTOR_BYTES].map((offset) => store(half, offset, multiply(load(cells, offset), all(1 / 4)))),
    ]),
  ];
});

/** Weights three neighbouring cells by 1, 2, 1, and divides by the weight of a whole window. `count` is in vectors. */
const blurAcross = kernel(["count", "cells", "to"], [], ({ count, cells, to }) => {
  const sum = add(load(cells), twice(load(cells, CELL_BYTES)), load(cells, 2 * CELL_BYTES));
  const pointers: Pointers = [
    [cells, VECTOR_BYTES],
    [to, VECTOR_BYTES],
  ];
  return [repeat(count, pointers, [store(to, 0, multiply(sum, all(1 / 64)))])];
});

/**
 * Writes one minus SSIM for each window to `losses`, and adds it to `columns`. `totals` gets two sums over the row: of
 * the losses, and of the contrast that the original lacks.
 */
const windowLosses = kernel(
  ["count", "above", "middle", "below", "losses", "columns", "totals"],
  ["meanX", "meanY", "varianceX", "varianceY", "covariance", "loss", "lossSum", "addedSum"],
  ({ count, above, middle, below, losses, columns, totals, ...vectors }) => {
    const { meanX, meanY, varianceX, varianceY, covariance, loss, lossSum, addedSum } = vectors;
    const moment = (index: number) => {
      const offset = index * VECTOR_BYTES;
      return add(load(above, offset), twice(load(middle, offset)), load(below, offset));
    };
    const alike = multiply(
      add(twice(multiply(meanX, meanY)), all(LEVEL_FLOOR)),
      add(twice(covariance), all(CONTRAST_FLOOR)),
    );
    const whole = multiply(
      add(multiply(meanX, meanX), multiply(meanY, meanY), all(LEVEL_FLOOR)),
      add(varianceX, varianceY, all(CONTRAST_FLOOR)),
    );
    const pointers: Pointers = [
      [above, CELL_BYTES],
      [middle, CELL_BYTES],
      [below, CELL_BYTES],
      [losses, VECTOR_BYTES],
      [columns, VECTOR_BYTES],
    ];
    return [
      repeat(count, pointers, [
        meanX.set(moment(0)),
        meanY.set(moment(1)),
        varianceX.set(subtract(moment(2), multiply(meanX, meanX))),
        varianceY.set(subtract(moment(3), multiply(meanY, meanY))),
        covariance.set(subtract(moment(4), multiply(meanX, meanY))),
        ...[meanX, meanY].map((mean) => mean.set(add(mean, floats.of(...CENTRES)))),
        loss.set(subtract(all(1), divide(alike, whole))),
        store(losses, 0, loss),
        store(columns, 0, add(load(columns), loss)),
        lossSum.set(add(lossSum, loss)),
        addedSum.set(add(addedSum, max(subtract(sqrt(abs(varianceY)), sqrt(abs(varianceX))), all(0)))),
      ]),
      store(totals, 0, lossSum),
      store(totals, VECTOR_BYTES, addedSum),
    ];
  },
);

/** Raises the vector at `worst` to the highest mean loss in any patch of two by two windows. */
const worstPatch = kernel(
  ["count", "upper", "lower", "worst"],
  ["highest"],
  ({ count, upper, lower, worst, highest }) => {
    const sum = add(load(upper), load(upper, VECTOR_BYTES), load(lower), load(lower, VECTOR_BYTES));
    const pointers: Pointers = [
      [upper, 2 * VECTOR_BYTES],
      [lower, 2 * VECTOR_BYTES],
    ];
    return [
      repeat(count, pointers, [highest.set(max(highest, sum))]),
      store(worst, 0, max(load(worst), multiply(highest, all(1 / 4)))),
    ];
  },
);

const KERNELS = { toLab, sumCells, blurAcross, windowLosses, worstPatch };

/** The kernels with their memory, which is free for rows from `TABLES_END` on. */
export interface Workspace extends Record<keyof typeof KERNELS, (...countAndAddresses: number[]) => void> {
  bytes: Uint8Array;
  values: Float32Array;
}

/** Enough for rows of 3,000 pixels. WebAssembly memory never shrinks, so a larger workspace is not kept. */
const KEPT_BYTES = 32 * PAGE_BYTES;
let compiled: WebAssembly.Module | undefined;
let kept: Workspace | undefined;

/** A workspace of at least this size, cleared. It is valid until the next call. */
export function workspaceOf(size: number): Workspace {
  if (size > KEPT_BYTES) return newWorkspace(size);
  kept ??= newWorkspace(KEPT_BYTES);
  kept.bytes.fill(0, TABLES_END, size);
  return kept;
}

function newWorkspace(size: number): Workspace {
  compiled ??= assemble(KERNELS);
  const memory = new WebAssembly.Memory({ initial: Math.ceil(size / PAGE_BYTES) });
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
  writeTables(memory.buffer);
  return { ...exports, bytes: new Uint8Array(memory.buffer), values: new Float32Array(memory.buffer) } as Workspace;
}

function writeTables(memory: ArrayBuffer): void {
  const overBackdrop = new Uint8Array(memory, OVER_BACKDROP, 256 * 256);
  for (let at = 0; at < overBackdrop.length; at++) {
    overBackdrop[at] = ((at & 255) * (at >> 8) + BACKDROP * (255 - (at >> 8)) + 127) / 255;
  }
  // In fixed point, as an index into `response`. Red's entries carry the half step that rounds the sum.
  const xyz = new Int32Array(memory, XYZ, 3 * 256 * 4);
  for (const [channel, shares] of TO_XYZ.entries()) {
    for (let level = 0; level < 256; level++) {
      const linear = level <= 10 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4;
      const steps = shares.map((share) => share * linear * RESPONSE_STEPS + (channel === 0 ? 0.5 : 0));
      xyz.set(
        steps.map((step) => Math.round(step * 2 ** FRACTION_BITS)),
        (channel * 256 + level) * 4,
      );
    }
  }
  const response = new Float32Array(memory, RESPONSE, RESPONSE_STEPS + 1);
  for (let step = 0; step < response.length; step++) {
    const light = step / RESPONSE_STEPS;
    response[step] = (light > 216 / 24389 ? Math.cbrt(light) - 4 / 29 : (light * 841) / 108) - CENTRES[0] / SCALES[0];
  }
}
