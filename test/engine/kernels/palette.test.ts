import fc from "fast-check";
import { expect, test } from "vitest";
import { histogramOf, paletteFor } from "../../../lib/engine/codecs/palette/histogram.ts";
import { expanded, remapped, remappedInRuns } from "../../../lib/engine/codecs/palette/remap.ts";
import { noise, painted, photo, psnr } from "../../fixtures/image/pictures.ts";

const RUNS = { seed: 5, numRuns: 60 };
const asPicture = (colours) => ({
  width: colours.length,
  height: 1,
  rgba: new Uint8Array(Uint32Array.from(colours).buffer),
});
const withAlpha = (alpha) => fc.tuple(fc.noBias(fc.nat(0xffffff)), alpha).map(([rgb, each]) => rgb + each * 2 ** 24);
const opaqueColour = withAlpha(fc.constant(255));
const paletteOf = (colour) => fc.uniqueArray(colour, { minLength: 1, maxLength: 256, size: "max" });

/** The same formula in plain 64-bit arithmetic, for opaque colours. */
function squaredDistance(one, other) {
  const [red, green, blue] = [0, 8, 16].map((shift) => ((one >> shift) & 255) - ((other >> shift) & 255));
  const luma = 0.27 * red + 0.63 * green + 0.1 * blue;
  return luma ** 2 + (0.6 * (red - luma)) ** 2 + (0.45 * (blue - luma)) ** 2;
}

test("each pixel gets the entry that a search of the whole palette finds", () => {
  const check = (entries, colours) => {
    const { indices, palette } = remapped(asPicture(colours), Uint32Array.from(entries));
    for (const [at, colour] of colours.entries()) {
      const least = Math.min(...entries.map((entry) => squaredDistance(entry, colour)));
      expect(squaredDistance(palette[indices[at]], colour)).toBeLessThanOrEqual(least * 1.0001 + 0.001);
    }
  };
  fc.assert(
    fc.property(paletteOf(opaqueColour), fc.array(opaqueColour, { minLength: 40, maxLength: 40 }), check),
    RUNS,
  );
});

test("a palette of a picture's own colours loses nothing, however faint or hidden they are", () => {
  const alpha = fc.constantFrom(0, 1, 2, 128, 254, 255);
  const neighbours = fc.tuple(fc.nat(2), fc.nat(2), fc.nat(2), alpha).map((bytes) => Buffer.from(bytes).readUInt32LE());
  const check = (colours) => {
    const picture = asPicture(colours);
    expect([...expanded(remapped(picture, Uint32Array.from(colours))).rgba]).toEqual([...picture.rgba]);
  };
  fc.assert(fc.property(paletteOf(fc.oneof(withAlpha(alpha), neighbours)), check), RUNS);
});

test("a chosen palette has as many entries as were asked for, all different, and a larger one is nearer", () => {
  const picture = photo();
  const histogram = histogramOf(picture);
  const scores = [4, 16, 64, 256].map((size) => {
    const palette = paletteFor(histogram, size);
    expect([palette.length, new Set(palette).size]).toEqual([size, size]);
    return psnr(picture, expanded(remapped(picture, palette)));
  });
  for (const [index, score] of scores.slice(1).entries()) expect(score).toBeGreaterThan(scores[index] + 2);
});

test("a chosen palette keeps a background exactly, and opaque, clear and translucent colours apart", () => {
  const colourAt = (x, y) => (y > 20 ? [250, 240, 230, 255] : [x, 12 * y, 255 - x, [0, 1, 254, 255][x % 4]]);
  const picture = painted(200, 60, colourAt);
  const { rgba } = expanded(remapped(picture, paletteFor(histogramOf(picture), 8)));
  const kindsIn = (bytes) => bytes.filter((_, at) => at % 4 === 3).map((alpha) => Math.ceil((alpha - 0.5) / 254));
  expect([...rgba.subarray(-4)]).toEqual([250, 240, 230, 255]);
  expect([...kindsIn(rgba)]).toEqual([...kindsIn(picture.rgba)]);
});

test("runs are joined across the bands of a large picture as they are within one", () => {
  const greys = Uint32Array.from({ length: 16 }, (_, step) => 0xff000000 + 0x111111 * step);
  // A black row stops any run from above, so every strip of 20 rows is the same work.
  const [width, strip] = [1001, 20];
  const levelAt = (x, y) => (y % strip === 0 ? 0 : 120 + 16 * noise(x, y % strip));
  const picture = painted(width, 55 * strip, (x, y) => new Array(3).fill(levelAt(x, y)));
  const { indices } = remappedInRuns(picture, greys);
  const stripAt = (index) => Buffer.from(indices.subarray(index * width * strip, (index + 1) * width * strip));
  expect(stripAt(0).equals(remapped(picture, greys).indices.subarray(0, width * strip))).toBe(false);
  for (let index = 1; index < 54; index++) expect(stripAt(index).equals(stripAt(0))).toBe(true);
});
