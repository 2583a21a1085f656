import type { Size } from "../../../pixels/picture.ts";
import { brightnessOfRgb } from "../../../pixels/rgb.ts";
import type { Raster } from "../images/raster.ts";

/** One byte for each pixel or cell, row by row. */
export interface Plane extends Size {
  data: Uint8Array;
}

export const blankPlane = ({ width, height }: Size): Plane => ({ width, height, data: new Uint8Array(width * height) });

/** A plane whose value at each index is `valueAt(index)`. */
export function planeOf(size: Size, valueAt: (at: number) => number | boolean): Plane {
  const plane = blankPlane(size);
  const { data } = plane;
  for (let at = 0; at < data.length; at++) {
    // Most values are 0 or booleans, and `Number` is slow to convert those.
    const value = valueAt(at);
    if (value) data[at] = value === true ? 1 : value;
  }
  return plane;
}

export const asRaster = ({ width, height, data }: Plane): Raster => ({
  width,
  height,
  channels: 1,
  data: Buffer.from(data.buffer, data.byteOffset, data.length),
});

export function brightnessOf({ data, width, height, channels }: Raster): Plane {
  if (channels === 1) return { width, height, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
  return { width, height, data: brightnessOfRgb(data) };
}

/** The connected components of the non-zero values (8-connectivity), each as a list of indices. */
export function* regionsOf({ width, data }: Plane): Generator<Int32Array> {
  const left = data.slice();
  const found = new Int32Array(data.length);
  let end = 0;
  for (let seed = 0; seed < left.length; seed++) {
    if (!left[seed]) continue;
    const start = end;
    left[seed] = 0;
    found[end++] = seed;
    for (let next = start; next < end; next++) {
      const at = found[next]!;
      const x = at % width;
      for (let row = at - width; row <= at + width; row += width) {
        for (let other = x > 0 ? row - 1 : row, last = x < width - 1 ? row + 1 : row; other <= last; other++) {
          if (other < 0 || other >= left.length || !left[other]) continue;
          left[other] = 0;
          found[end++] = other;
        }
      }
    }
    yield found.subarray(start, end);
  }
}

/** The quantile at `share` of the values that are below `limit`. */
export function quantile(values: Uint8Array, share: number, limit = 256): number {
  const counts = new Uint32Array(256);
  for (let at = 0; at < values.length; at++) counts[values[at]!]!++;
  let left = share * counts.subarray(0, limit).reduce((sum, count) => sum + count, 0);
  return counts.findIndex((count) => {
    left -= count;
    return left <= 0;
  });
}

export function countSet({ data }: Plane): number {
  let count = 0;
  for (let at = 0; at < data.length; at++) if (data[at]) count++;
  return count;
}
