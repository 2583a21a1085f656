// Kernels for pixels, each beside a plain loop that says what it should compute.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packBits } from "../../../lib/engine/codecs/pack-bits.ts";
import { ADAPTIVE, filtered } from "../../../lib/engine/codecs/png/filters.ts";
import { extremesWithin } from "../../../lib/engine/kernels/compiled.ts";
import { bestFlateInput } from "../../../lib/engine/pdf/compress/images/flate-image.ts";
import { isBanded, largestShift } from "../../../lib/engine/pdf/compress/images/palette-faults.ts";
import { channelsOf, inverted, joined } from "../../../lib/engine/pdf/compress/images/raster.ts";
import { compareSquares, viewOf } from "../../../lib/engine/pdf/compress/images/similarity.ts";
import { dictOf } from "../../../lib/engine/pdf/file/objects.ts";
import { unpredict } from "../../../lib/engine/pdf/file/predictors.ts";
import { largestGap, sketchOf } from "../../../lib/engine/pdf/pages/sketch.ts";
import { brightnessAndColour, brightnessOfRgb, greenIfGrey, opaqueRgba } from "../../../lib/engine/pixels/rgb.ts";
import { between, greyOrRgb, holds, noise, range, rasterOf, rasters, sum } from "../../support/rasters.ts";

/** One channel's samples in a rectangle, which is cut off at the raster's edges. */
const samplesIn = ({ width, height, channels, data }, left, top, across, down, channel = 0) =>
  range(across * down)
    .map((at) => [left + (at % across), top + Math.floor(at / across)])
    .filter(([x, y]) => x >= 0 && y >= 0 && x < width && y < height)
    .map(([x, y]) => data[(y * width + x) * channels + channel]);

test.each([1, 7, 8, 9, 40_001])("%i RGB pixels become YCbCr and RGBA", (pixels) => {
  const rgb = noise(3 * pixels, pixels);
  const planes = brightnessAndColour(rgb);
  const errors = range(pixels).flatMap((pixel) => {
    const [red, green, blue] = rgb.subarray(3 * pixel);
    const luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    const exact = [luma, 128 + (blue - luma) / 1.772, 128 + (red - luma) / 1.402];
    return exact.map((value, plane) => Math.abs(planes[plane][pixel] - value));
  });
  expect(errors.filter((error) => error > 1.5)).toEqual([]);
  expect(Buffer.compare(brightnessOfRgb(rgb), planes[0])).toBe(0);
  const asRgba = (sampleAt) =>
    Buffer.alloc(4 * pixels).map((_, at) => (at % 4 === 3 ? 255 : sampleAt(at >> 2, at % 4)));
  const [ofColour, ofGrey] = [asRgba((pixel, channel) => rgb[3 * pixel + channel]), asRgba((pixel) => rgb[pixel])];
  expect(ofColour.equals(opaqueRgba(rgb, 3))).toBe(true);
  expect(ofGrey.equals(opaqueRgba(rgb.subarray(0, pixels), 1))).toBe(true);
});

test.each([0, 32_767, 32_768, 40_002])("a tint in pixel %i of 40,003 counts against grey", (pixel) => {
  const green = noise(40_003, 1).fill(100, pixel, pixel + 1);
  const tinted = (channel, tint) =>
    Buffer.alloc(3 * green.length).map((_, at) => green[Math.floor(at / 3)] + (at === 3 * pixel + channel ? tint : 0));
  expect(greenIfGrey(tinted(0, 10), { most: 10, mean: 10 / 40_000 })?.equals(green)).toBe(true);
  expect(greenIfGrey(tinted(0, 10), { most: 10, mean: 9 / 40_000 })).toBeUndefined();
  expect(greenIfGrey(tinted(2, -11), { most: 10, mean: 1 })).toBeUndefined();
});

test("a picture's similarity is the mean over its whole blocks", () =>
  holds(rasters(), fc.nat(), fc.constantFrom(1, 1.6, 2), (a, seed, enlargement) => {
    const b = { ...a, data: noise(a.data.length, seed).map((value, at) => (value >> 3) + 0.87 * a.data[at]) };
    const [across, down] = [a.width, a.height].map((length) => Math.min(length, 8 / enlargement));
    const [columns, rows] = [Math.floor(a.width / across), Math.floor(a.height / down)];
    const mean = (values) => sum(values) / values.length;
    const variance = (values) => mean(values.map((value) => value ** 2)) - mean(values) ** 2;
    const scores = range(columns * rows).map((block) => {
      const place = [across * (block % columns), down * Math.floor(block / columns), across, down];
      const [x, y] = [samplesIn(a, ...place), samplesIn(b, ...place)];
      const lost = variance(x.map((value, at) => value - y[at])) / (variance(x) + variance(y) + 7.65 ** 2);
      return 1 - lost - Math.min(1, ((mean(x) - mean(y)) / 60) ** 2);
    });
    expect(compareSquares(viewOf(a), viewOf(b), 100, enlargement)[0].score).toBeCloseTo(mean(scores), 9);
  }));

test("values are packed in rows that start on a byte", () =>
  holds(rasters(), fc.constantFrom(1, 2, 4), between(0, 4), ({ data, width, height }, bits, shift) => {
    const rows = range(height).map((y) => {
      const digits = range(width).map((x) =>
        (data[y * width + x] + 256).toString(2).slice(9 - shift - bits, 9 - shift),
      );
      return digits.join("").padEnd(8 * Math.ceil((width * bits) / 8), "0");
    });
    const expected = rows
      .join("")
      .match(/.{8}/g)
      .map((byte) => Number.parseInt(byte, 2));
    expect([...packBits(data, width, bits, shift)]).toEqual(expected);
  }));

describe("across the bands of a large picture", () => {
  const large = rasterOf(301, 907, 3, 5);

  test.each([0, 1, 2, 3, 4, ADAPTIVE])("PNG filter %i can be undone", (filter) => {
    const rows = { bytes: large.data, rowBytes: 3 * large.width, pixelBytes: 3 };
    const whole = Buffer.from(filtered(rows, filter));
    expect(unpredict(whole, dictOf({ Predictor: 15, Colors: 3, Columns: large.width })).equals(large.data)).toBe(true);
    expect(whole.subarray(400 * (rows.rowBytes + 1)).equals(filtered(rows, filter, 400))).toBe(true);
  });

  test("channels are parted, inverted and joined", () => {
    const parts = [channelsOf(large, 0, 2), inverted(channelsOf(large, 2, 1))];
    expect(joined(parts).data.equals(large.data.map((value, at) => (at % 3 === 2 ? 255 - value : value)))).toBe(true);
  });

  test("256 colours get a palette, and 257 do not", () => {
    const pixels = large.width * large.height;
    const inColours = (count) => {
      const colourAt = (pixel) => Math.floor((pixel * count) / pixels);
      const data = large.data.map(
        (_, at) => [7, colourAt(Math.floor(at / 3)), colourAt(Math.floor(at / 3)) >> 8][at % 3],
      );
      return { data, ...bestFlateInput({ ...large, data }, "DeviceRGB") };
    };
    const { data, rows, entries } = inColours(256);
    expect(data.map((_, at) => entries.ColorSpace[3][3 * rows[Math.floor(at / 3)] + (at % 3)]).equals(data)).toBe(true);
    expect(inColours(257).entries.ColorSpace).toBeUndefined();
  });

  test.each([300, 722, 900])("a change at row %i is found", (top) => {
    const flat = { ...large, data: Buffer.alloc(large.data.length, 100) };
    const stride = 3 * large.width;
    const changed = (rows) => ({
      ...flat,
      data: Buffer.from(flat.data).fill(108, top * stride, (top + rows) * stride),
    });
    expect([isBanded(flat, changed(3)), isBanded(flat, changed(4))]).toEqual([false, true]);
    expect(largestShift(flat, changed(2))).toBe(4);
  });
});

test("the largest shift is that of the worst spot, at the edges too", () =>
  holds(rasters(greyOrRgb), fc.nat(), (raster, seed) => {
    const { width, height, channels } = raster;
    const version = rasterOf(width, height, channels, seed);
    const shifts = range(width * height * channels).map((at) => {
      const pixel = Math.floor(at / channels);
      const spot = [(pixel % width) & ~3, Math.floor(pixel / width) & ~3, 4, 4, at % channels];
      return Math.abs(sum(samplesIn(raster, ...spot)) - sum(samplesIn(version, ...spot))) / 16;
    });
    expect(largestShift(raster, version)).toBe(Math.max(...shifts));
  }));

test("dilation and erosion take the extremes of a square", () =>
  holds(rasters(), between(1, 7), (plane, radius) => {
    // Few extreme values, or every square would hold both.
    plane.data = plane.data.map((value, at) => (value + at * 37) % 251);
    const { width, data } = plane;
    const side = 2 * radius + 1;
    const around = range(data.length).map((at) =>
      samplesIn(plane, (at % width) - radius, Math.floor(at / width) - radius, side, side),
    );
    expect([...extremesWithin(data, width, radius, true)]).toEqual(around.map((values) => Math.max(...values)));
    expect([...extremesWithin(data, width, radius, false)]).toEqual(around.map((values) => Math.min(...values)));
  }));

test("a sketch holds each square's mean colour", () =>
  holds(fc.constantFrom(4, 20), between(1, 5), between(1, 3), fc.nat(), (side, columns, rows, seed) => {
    const page = rasterOf(side * columns, side * rows, 4, seed);
    page.data.fill(255, 0, 4 * page.width * side * (seed % 2));
    const means = range(3 * columns * rows).map((at) => {
      const square = Math.floor(at / 3);
      const [left, top] = [side * (square % columns), side * Math.floor(square / columns)];
      return sum(samplesIn(page, left, top, side, side, at % 3)) / side ** 2;
    });
    expect([...sketchOf({ ...page, rgba: page.data }, side).means]).toEqual([...Uint8ClampedArray.from(means)]);
  }));

test("a square that changes alone counts for a quarter, wherever it is", () =>
  holds(between(1, 6), between(1, 6), fc.nat(), (columns, rows, place) => {
    const before = { columns, means: new Uint8Array(3 * columns * rows).fill(200) };
    const after = { columns, means: before.means.with(place % before.means.length, 100) };
    expect([largestGap(before, after), largestGap(after, before)]).toEqual([25, 25]);
  }));
