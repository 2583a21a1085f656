// Each SIMD kernel beside a plain loop that says what it should compute.
import fc from "fast-check";
import { expect, test } from "vitest";
import { MOMENTS, momentsOfBlocks } from "../../../lib/engine/pdf/compress/images/block-moments.ts";
import { largestShift } from "../../../lib/engine/pdf/compress/images/palette-faults.ts";
import { blankWeighted, filled, LANES, WEIGHT } from "../../../lib/engine/pdf/compress/scans/fill.ts";
import { dilated, eroded, extremesOf } from "../../../lib/engine/pdf/compress/scans/morphology.ts";
import { largestGap, sketchOf } from "../../../lib/engine/pdf/pages/sketch.ts";
import { brightnessAndColour, brightnessOfRgb, greenIfGrey, opaqueRgba } from "../../../lib/engine/pixels/rgb.ts";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 16, numRuns: 60 });
const between = (min, max) => fc.integer({ min, max });
const range = (length) => [...Array(length).keys()];
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A third of the samples are 0 and a third are 255, since overflows show at the extremes. */
function noise(length, seed) {
  let state = seed;
  return Buffer.alloc(length).map(() => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.max(0, Math.min(255, ((state >>> 16) % 768) - 256));
  });
}

const rasterOf = (width, height, channels, seed) => ({
  width,
  height,
  channels,
  data: noise(width * height * channels, seed),
});
const rasters = (channels = fc.constant(1)) =>
  fc.tuple(between(1, 40), between(1, 24), channels, fc.nat()).map((given) => rasterOf(...given));
const greyOrRgb = fc.constantFrom(1, 3);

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

test.each([0, 16_383, 16_384, 20_002])("a tint in pixel %i of 20,003 counts against grey", (pixel) => {
  const green = noise(20_003, 1).fill(100, pixel, pixel + 1);
  const tinted = (channel, tint) =>
    Buffer.alloc(3 * green.length).map((_, at) => green[Math.floor(at / 3)] + (at === 3 * pixel + channel ? tint : 0));
  expect(greenIfGrey(tinted(0, 10), { most: 10, mean: 10 / 20_000 })?.equals(green)).toBe(true);
  expect(greenIfGrey(tinted(0, 10), { most: 10, mean: 9 / 20_000 })).toBeUndefined();
  expect(greenIfGrey(tinted(2, -11), { most: 10, mean: 1 })).toBeUndefined();
});

test("the moments of blocks are exact", () =>
  holds(between(1, 8), between(1, 8), between(8, 40), fc.nat(), (across, down, width, seed) => {
    const [a, b] = [rasterOf(width, down, 1, seed), rasterOf(width, down, 1, seed + 1)];
    const count = Math.floor(width / across);
    const to = new Int32Array(MOMENTS * count);
    momentsOfBlocks(across, down)({ count, a: a.data, b: b.data, stride: width, to });
    const expected = range(count).flatMap((block) => {
      const [ofA, ofB] = [a, b].map((raster) => samplesIn(raster, block * across, 0, across, down));
      const [sums, gaps] = [1, -1].map((sign) => ofA.map((value, at) => value + sign * ofB[at]));
      return [sums, gaps, ...[sums, gaps].map((values) => values.map((value) => value ** 2))].map(sum);
    });
    expect([...to]).toEqual(expected);
  }));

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

test("dilation and erosion take the extremes of a square, and so do cells", () =>
  holds(rasters(), between(1, 7), (plane, radius) => {
    // Few extreme values, or every square would hold both.
    plane.data = plane.data.map((value, at) => (value + at * 37) % 251);
    const { width, data } = plane;
    const side = 2 * radius + 1;
    const around = range(data.length).map((at) =>
      samplesIn(plane, (at % width) - radius, Math.floor(at / width) - radius, side, side),
    );
    expect([...dilated(plane, radius).data]).toEqual(around.map((values) => Math.max(...values)));
    expect([...eroded(plane, radius).data]).toEqual(around.map((values) => Math.min(...values)));

    const { darkest, lightest } = extremesOf(plane, radius);
    const cells = range(darkest.data.length).map((at) =>
      samplesIn(plane, radius * (at % darkest.width), radius * Math.floor(at / darkest.width), radius, radius),
    );
    expect([...darkest.data]).toEqual(cells.map((values) => Math.min(...values)));
    expect([...lightest.data]).toEqual(cells.map((values) => Math.max(...values)));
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

test("filling keeps what is known, and spreads one known colour everywhere", () =>
  holds(rasters(greyOrRgb), fc.nat(), (raster, place) => {
    const { channels, data } = raster;
    const pixels = range(data.length / channels);
    const colourOf = (pixel) => [...data.subarray(pixel * channels, (pixel + 1) * channels)];
    const filledFrom = (knownPixels) => {
      const known = blankWeighted(raster, channels);
      for (const pixel of knownPixels) {
        known.sums.set(colourOf(pixel), pixel * LANES);
        known.sums[pixel * LANES + WEIGHT] = 1;
      }
      return [...filled(known, { tolerance: 0.01, pull: 1e-6 }).data];
    };
    expect(filledFrom(pixels)).toEqual([...data]);
    expect(filledFrom([place % pixels.length])).toEqual(pixels.flatMap(() => colourOf(place % pixels.length)));
  }));
