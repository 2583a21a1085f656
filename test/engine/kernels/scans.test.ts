// The kernels that split a scan, each beside a plain loop or libvips.
import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { packBits } from "../../../lib/engine/codecs/pack-bits.ts";
import { inkMask, measureCells, measureInkiness, paperLayer } from "../../../lib/engine/kernels/compiled.ts";
import { inverted } from "../../../lib/engine/pdf/compress/images/raster.ts";
import { composed, inkOf } from "../../../lib/engine/pdf/compress/scans/colours.ts";
import { blankPlane, brightnessOf } from "../../../lib/engine/pdf/compress/scans/plane.ts";
import { coverOf } from "../../../lib/engine/pdf/compress/scans/stencil.ts";
import { between, greyOrRgb, holds, noise, range, rasterOf, rasters } from "../../support/rasters.ts";

const clamped = (value, least, most) => Math.max(least, Math.min(most, value));
const placesIn = ({ width, height }) => range(width * height).map((at) => [at % width, Math.floor(at / width)]);
const largestGap = (one, other) => Math.max(...Array.from(one, (value, at) => Math.abs(value - other[at])));

/** Beyond an edge, the edge repeats. */
const sampleAt = ({ width, height, channels = 1, data }, x, y, channel = 0) =>
  data[(clamped(y, 0, height - 1) * width + clamped(x, 0, width - 1)) * channels + channel];

/** The raster's value under a pixel of its stretching to `size`, with shares rounded to 256ths. */
function bilinear(raster, size, [x, y], channel) {
  const along = (place, side) => {
    const position = clamped(((place + 0.5) * raster[side]) / size[side] - 0.5, 0, raster[side] - 1);
    return [Math.floor(position), Math.round(256 * (position % 1)) / 256];
  };
  const [[left, across], [top, down]] = [along(x, "width"), along(y, "height")];
  const inRow = (row) =>
    (1 - across) * sampleAt(raster, left, row, channel) + across * sampleAt(raster, left + 1, row, channel);
  return (1 - down) * inRow(top) + down * inRow(top + 1);
}

test("a cell's darkest and lightest levels are those of its pixels, also where the scan cuts it short", () =>
  holds(rasters(greyOrRgb), between(2, 8), (scan, side) => {
    const size = { width: Math.ceil(scan.width / side), height: Math.ceil(scan.height / side) };
    const [darkest, lightest] = [blankPlane(size).data, blankPlane(size).data];
    measureCells(scan.data, scan.width, scan.channels, side, darkest, lightest);
    const brightness = brightnessOf(scan);
    const levels = placesIn(size).map(([left, top]) =>
      placesIn({ width: side, height: side }).map(([x, y]) => sampleAt(brightness, left * side + x, top * side + y)),
    );
    expect([[...darkest], [...lightest]]).toEqual(
      [Math.min, Math.max].map((extreme) => levels.map((each) => extreme(...each))),
    );
  }));

test("inkiness is a pixel's sharpened share of its cell's contrast, and is raised along a thin stroke", () =>
  holds(rasters(), between(2, 8), fc.constantFrom(1, 2), fc.nat(), (scan, side, reach, seed) => {
    const cellsFrom = (from) => rasterOf(Math.ceil(scan.width / side), Math.ceil(scan.height / side), 1, from);
    const cells = { side, paper: cellsFrom(seed), contrast: cellsFrom(seed + 1), faintest: 30 };
    const wanted = placesIn(scan).map(([x, y]) => {
      const inCell = (plane) => sampleAt(plane, Math.floor(x / side), Math.floor(y / side));
      const [white, contrast, level] = [inCell(cells.paper), inCell(cells.contrast), sampleAt(scan, x, y)];
      if (contrast === 0) return 64;
      const pairsAt = (off) => [
        [sampleAt(scan, x - off, y), sampleAt(scan, x + off, y)],
        [sampleAt(scan, x, y - off), sampleAt(scan, x, y + off)],
      ];
      const dip = pairsAt(reach).reduce((sum, [one, other]) => sum + one + other - 2 * level, 0);
      const value = 64 + ((white - level) * 128) / contrast + clamped((0.2 * dip * 128) / contrast, -24, 24);
      const isDeep = white - level >= Math.max(cells.faintest, (contrast < 190 ? 0.25 : 0.33) * contrast);
      const isRidge = pairsAt(reach + 1).some((pair) => Math.min(...pair) > (white + level) >> 1);
      return clamped(value, isDeep && isRidge ? 156 : 0, 255);
    });
    const inkiness = new Uint8Array(wanted.length);
    measureInkiness(
      scan.data,
      scan.width,
      side,
      cells.paper.data,
      cells.contrast.data,
      cells.faintest,
      reach,
      inkiness,
    );
    expect(largestGap(inkiness, wanted)).toBeLessThan(0.51);
  }));

test("the mask is ink above halfway, and a doubtful pixel continues its neighbours' edge", () =>
  holds(
    rasters(),
    between(25, 330),
    fc.constantFrom(0, 0.125, 0.5),
    fc.boolean(),
    (dense, percent, doubt, isSparse) => {
      const inkiness = isSparse ? { ...dense, data: dense.data.map((value, at) => (at % 37 ? 64 : value)) } : dense;
      const [width, height] = [dense.width, dense.height].map((side) => Math.ceil((side * percent) / 100));
      const ink = [];
      for (const [at, [x, y]] of placesIn({ width, height }).entries()) {
        const excess = bilinear(inkiness, { width, height }, [x, y]) - 128;
        const isDoubtful = x > 0 && y > 0 && excess >= -128 * doubt && excess < 128 * doubt;
        ink.push(Number(isDoubtful ? ink[at - 1] + ink[at - width] - ink[at - width - 1] > 0 : excess >= 0));
      }
      const rows = new Uint8Array(Math.ceil(width / 8) * height);
      inkMask(inkiness.data, inkiness.width, doubt, width, rows);
      const isClear = ([x, y]) => 1 - ((rows[y * Math.ceil(width / 8) + (x >> 3)] >> (7 - (x % 8))) & 1);
      expect(placesIn({ width, height }).map(isClear)).toEqual(ink);
    },
  ));

test.each([1.6, 2.2, 3, 3.2])("the cover of a mask %f times as fine is as libvips reduces it", async (scale) => {
  const size = { width: 95, height: 40 };
  const [width, height] = [size.width * scale, size.height * scale].map(Math.round);
  // Blots of five pixels, with a blank band and a margin. Beyond the edge, libvips repeats it and the kernel does not.
  const blots = noise(width * height, 16);
  const isInside = (x, y) => Math.min(x, y, width - x, height - y) > 10 && Math.abs(y - height / 2) > 12;
  const isInk = ([x, y]) => isInside(x, y) && blots[Math.floor(y / 5) * width + Math.floor(x / 5)] > 200;
  const ink = Buffer.from(placesIn({ width, height }).map((place) => 255 * isInk(place)));
  const rows = packBits(inverted({ data: ink }).data, width, 1);
  const reduced = sharp(ink, { raw: { width, height, channels: 1 } }).resize({ ...size, fit: "fill" });
  const wanted = await reduced.toColourspace("b-w").raw().toBuffer();
  expect(wanted.includes(255)).toBe(true);
  expect(largestGap((await coverOf({ width, height, rows }, size)).data, wanted)).toBeLessThanOrEqual(4);
});

test("a mask that is all ink covers everything, up to the edges", async () => {
  const mask = { width: 131, height: 50, rows: new Uint8Array(17 * 50) };
  expect(new Set((await coverOf(mask, { width: 41, height: 16 })).data)).toEqual(new Set([255]));
});

test("even paper comes out even, without the ink or the blur around it", () =>
  holds(between(8, 30), between(8, 12), between(2, 4), greyOrRgb, fc.nat(), (width, height, scale, channels, seed) => {
    const [view, scan] = [1, scale].map((times) => rasterOf(times * width, times * height, channels, seed));
    const colour = noise(channels, seed).map((level) => Math.max(level, 100));
    const isInk = (x, y) => (x + seed) % 13 === 0 && y % 11 === 0;
    const inkiness = {
      ...scan,
      channels: 1,
      data: Uint8Array.from(placesIn(scan), ([x, y]) => (isInk(x, y) ? 200 : 64)),
    };
    const hasInkIn = (left, top, side) =>
      placesIn({ width: side, height: side }).some(([x, y]) => sampleAt(inkiness, left + x, top + y) === 200);
    // The blur reaches one pixel from the ink. In the view it stains the neighbours of each inked pixel.
    for (const [pixel, [x, y]] of placesIn(scan).entries()) {
      const blur = hasInkIn(x - 1, y - 1, 3) ? 60 : 0;
      const shade = colour.map((level) => level - blur);
      if (!isInk(x, y)) scan.data.set(shade, pixel * channels);
    }
    for (const [pixel, [x, y]] of placesIn(view).entries())
      if (!hasInkIn((x - 1) * scale, (y - 1) * scale, 3 * scale)) view.data.set(colour, pixel * channels);
    const wanted = view.data.map((_, at) => colour[at % channels]);
    expect(
      largestGap(paperLayer(scan.data, inkiness.data, scan.width, 1, view.data, view.width), wanted),
    ).toBeLessThanOrEqual(2);
  }));

test("the ink layer follows the colours under the mask, and spreads one such colour everywhere", () =>
  holds(rasters(greyOrRgb), fc.nat(), (raster, place) => {
    const { channels, data } = raster;
    const pixels = range(data.length / channels);
    const colourOf = (pixel) => [...data.subarray(pixel * channels, (pixel + 1) * channels)];
    const filledFrom = (covered) => {
      const cover = { ...raster, data: Uint8Array.from(pixels, (pixel) => (covered.includes(pixel) ? 255 : 0)) };
      return [...inkOf(raster, inverted(raster), cover, raster, 1).data];
    };
    // A pixel of weight 1 is blended half and half with its surroundings, so it keeps at least half of its own colour.
    const isNear = (value, at) => value >= data[at] / 2 - 2 && value <= (data[at] + 255) / 2 + 2;
    expect(filledFrom(pixels).every(isNear)).toBe(true);
    expect(filledFrom([place % pixels.length])).toEqual(pixels.flatMap(() => colourOf(place % pixels.length)));
  }));

test("layers are composed by enlarging the ink, and blending it in by the cover", () =>
  holds(rasters(greyOrRgb), between(1, 4), fc.nat(), (paper, scale, seed) => {
    const { width, height, channels } = paper;
    const ink = rasterOf(Math.ceil(width / scale), Math.ceil(height / scale), channels, seed);
    const cover = rasterOf(width, height, 1, seed + 1);
    const wanted = placesIn(paper).flatMap((place, pixel) =>
      range(channels).map((channel) => {
        const share = cover.data[pixel] / 255;
        return (1 - share) * sampleAt(paper, ...place, channel) + share * bilinear(ink, paper, place, channel);
      }),
    );
    expect(largestGap(composed(paper, ink, cover).data, wanted)).toBeLessThan(0.51);
  }));
