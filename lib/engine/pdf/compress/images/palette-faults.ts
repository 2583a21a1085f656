// What a palette can spoil in a picture while its similarity stays high.
import { variants } from "../../../pixels/call-kernel.ts";
import { int, kernel, type Pointers, repeat, shorts, vector } from "../../../pixels/simd.ts";
import type { Raster } from "./raster.ts";

const SPOT = 4;

/** Whether `version` has visible banding in areas that were smooth, which SSIM barely detects. */
export function isBanded({ data, channels, width }: Raster, version: Raster): boolean {
  const row = width * channels;
  let moved = 0;
  for (let at = row + channels; at < data.length; at += 5) {
    const value = data[at] ?? 0;
    const isSmooth = Math.abs(value - (data[at - channels] ?? 0)) + Math.abs(value - (data[at - row] ?? 0)) <= 2;
    if (isSmooth && Math.abs(value - (version.data[at] ?? 0)) > 3) moved++;
  }
  return moved > (0.004 * data.length) / 5;
}

/** For each sample of a row, sums the differences in `rows` rows from there down. */
const sumGapsDown = variants(
  (rows: number) =>
    kernel(["count", "a", "b", "stride", "to"], [], ({ count, a, b, stride, to }) => {
      const gaps = Array.from({ length: rows }, (_, row) => {
        const [ofA, ofB] = [a, b].map((samples) =>
          shorts.loadBytes(int.add(samples, int.multiply(stride, int.of(row)))),
        );
        return shorts.subtract(ofA!, ofB!);
      });
      const pointers: Pointers = [
        [a, 8],
        [b, 8],
        [to, 16],
      ];
      return [repeat(count, pointers, [vector.store(to, 0, shorts.add(shorts.all(0), ...gaps))])];
    }),
  ["to"],
);

/**
 * The most that the mean of a channel moves in any spot of `SPOT` pixels square. A small icon that loses its colour
 * shows here, while its square inch still scores well.
 */
export function largestShift({ data, channels, width, height }: Raster, version: Raster): number {
  const stride = width * channels;
  // The zeros at the end stand for the pixels that the last spot lacks.
  const gaps = new Int16Array(Math.ceil(width / SPOT) * SPOT * channels);
  let largest = 0;
  for (let top = 0; top < height; top += SPOT) {
    const strip = (samples: Buffer) => samples.subarray(top * stride, (top + SPOT) * stride);
    const sum = sumGapsDown(Math.min(SPOT, height - top));
    sum({ count: Math.ceil(stride / 8), a: strip(data), b: strip(version.data), stride, to: gaps.subarray(0, stride) });
    largest = Math.max(largest, largestInSpots(gaps, channels));
  }
  return largest / SPOT ** 2;
}

function largestInSpots(gaps: Int16Array, channels: number): number {
  let largest = 0;
  for (let spot = 0; spot < gaps.length; spot += SPOT * channels) {
    for (let at = spot; at < spot + channels; at++) {
      const sum = gaps[at]! + gaps[at + channels]! + gaps[at + 2 * channels]! + gaps[at + 3 * channels]!;
      largest = Math.max(largest, Math.abs(sum));
    }
  }
  return largest;
}
