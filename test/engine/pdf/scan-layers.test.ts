import sharp from "sharp";
import { beforeAll, expect, test } from "vitest";
import { lostDots, withDots } from "../../../lib/engine/pdf/compress/scans/faint-dots.ts";
import { faultsIn } from "../../../lib/engine/pdf/compress/scans/faults.ts";
import { layerSettingsAt } from "../../../lib/engine/pdf/compress/scans/settings.ts";
import { line } from "../../fixtures/pdf/document.ts";
import { painted, photo } from "../../fixtures/pdf/pictures.ts";
import { compressed, drawn, isSound, meanGap, structureOf, textOf } from "../../fixtures/pdf/readers.ts";
import { boxOf, drawnSheet, MARKS, type Mark, SHEET, scannedSheet, scanPdf } from "../../fixtures/pdf/scanned-sheet.ts";
import { processed } from "../../support/engine.ts";

const ALL = Object.keys(MARKS) as Mark[];
/** Two pixels to a point. */
const DPI = 144;
const NO_INK = painted(200, () => [0]);
let [marked, typed, layered, typedScan] = [];

/** Ghostscript does not smooth pictures, so it draws them finer and they are averaged down. */
async function seen(pdf: Buffer) {
  const { data, width, height } = drawn(pdf, { dpi: 2 * DPI });
  const picture = sharp(data, { raw: { width, height, channels: 3 } }).resize(width / 2);
  return { width: width / 2, data: await picture.blur(0.7).raw().toBuffer() };
}

/** The share of the variation in a box that `after` lacks or adds: 0 if it is the same, and 1 if it is blank. */
function shareLost(before, after, { left, bottom, width, height }) {
  let [error, variation] = [0, 0];
  for (let channel = 0; channel < 3; channel++) {
    const places = [];
    for (let y = 2 * (SHEET.height - bottom - height); y < 2 * (SHEET.height - bottom); y++) {
      for (let x = 2 * left; x < 2 * (left + width); x++) places.push(3 * (y * before.width + x) + channel);
    }
    const mean = places.reduce((sum, at) => sum + before.data[at], 0) / places.length;
    for (const at of places) {
      error += (before.data[at] - after.data[at]) ** 2;
      variation += (before.data[at] - mean) ** 2;
    }
  }
  return error / variation;
}

beforeAll(async () => {
  marked = scanPdf([await scannedSheet(ALL)]);
  typedScan = await scannedSheet([], { isGrey: true });
  typed = scanPdf([typedScan], { before: `q 3 Tr ${line("Hidden words")} Q` });
  layered = await compressed(typed);
});

test.each([
  ["balanced", 0.25],
  ["strong", 0.45],
])("in %s, every kind of mark survives layering", async (compressionMode, most) => {
  const result = await compressed(marked, { compressionMode });
  expect(result.codes).toEqual(["scan_layered"]);
  const [before, after] = [await seen(marked), await seen(result.bytes)];
  for (const [index, mark] of ALL.entries()) {
    // What is lost of the faintest marks is in good part the grain around them.
    expect.soft(shareLost(before, after, boxOf(index)), mark).toBeLessThan(/faint|faded/.test(mark) ? most : 0.15);
  }
});

test("a grey scan becomes two JPEGs and an exact mask, in under half the bytes of one JPEG", async () => {
  const plain = await compressed(typed, { scanLayers: false });
  expect(structureOf(plain.bytes).images).toMatchObject([{ "/Filter": "/DCTDecode" }]);
  expect(layered.bytes.length).toBeLessThan(plain.bytes.length / 2);
  const { images } = structureOf(layered.bytes);
  expect(images.map((image) => image["/Filter"]).sort()).toEqual(["/DCTDecode", "/DCTDecode", "/JBIG2Decode"]);
  expect(images.find((image) => image["/ImageMask"])["/Width"]).toBeGreaterThanOrEqual(typedScan.width);
  expect([isSound(layered.bytes), textOf(layered.bytes)]).toEqual([true, "Hidden words"]);
});

test("a very fine scan is resampled once, and so gets the mask that it would at 320 dpi", async () => {
  const scaled = (data, dpi) => {
    const size = { width: (SHEET.width / 72) * dpi, height: (SHEET.height / 72) * dpi, channels: 1 };
    const options = { fit: "fill", fastShrinkOnLoad: false };
    return [size, sharp(data).resize(size.width, size.height, options).toColourspace("b-w")];
  };
  const maskOf = async (pdf) => structureOf((await compressed(pdf)).bytes).images.find((image) => image["/ImageMask"]);
  const [fineSize, fine] = scaled(typedScan.data, 600);
  const jpeg = await fine.jpeg().toBuffer();
  const [size, resampled] = scaled(jpeg, 320);
  const entries = () => "/ColorSpace /DeviceGray /BitsPerComponent 8";
  const wanted = await maskOf(scanPdf([{ ...size, data: await resampled.raw().toBuffer() }], { entries }));
  expect(wanted["/Width"]).toBe(size.width);
  expect(await maskOf(scanPdf([{ ...fineSize, data: jpeg }]))).toEqual(wanted);
});

test.each(["balanced", "strong"])("a second pass in %s leaves layers as they are", async (compressionMode) => {
  expect((await compressed(layered.bytes, { compressionMode })).bytes.equals(layered.bytes)).toBe(true);
});

test("a size target is met with layers, whose print stays sharp", async () => {
  const targetBytes = Math.round(layered.bytes.length * 0.7);
  const result = await compressed(typed, { targetBytes });
  expect([result.codes, result.bytes.length <= targetBytes]).toEqual([["scan_layered"], true]);
  const paragraph = { left: 16, bottom: 40, width: 250, height: 300 };
  expect(shareLost(await seen(typed), await seen(result.bytes), paragraph)).toBeLessThan(0.1);
});

test("convert-pdf draws layers as it draws the scan", async () => {
  const [before, after] = await Promise.all(
    [typed, layered.bytes].map(async (pdf) => {
      const { bytes } = await processed("convert-pdf", pdf, { format: "png", dpi: 100 });
      return { data: await sharp(bytes).greyscale().blur(1).raw().toBuffer() };
    }),
  );
  expect(meanGap(before, after)).toBeLessThan(4);
});

const asJpeg = async (raster) => ({ ...raster, data: await sharp(raster.data, { raw: raster }).jpeg().toBuffer() });
const TRANSLUCENT = { before: "/G gs", resources: "/ExtGState << /G << /ca 0.5 >> >>" };
const UNCOMPRESSED = { entries: () => "/ColorSpace /DeviceRGB /BitsPerComponent 8" };

test.each([
  ["a scan in high", async () => typed, { compressionMode: "high" }],
  ["a photograph", async () => scanPdf([await asJpeg(photo(600))]), {}],
  ["a page that a program drew", async () => scanPdf([await drawnSheet()], UNCOMPRESSED), {}],
  ["a figure on a larger page", async () => scanPdf([typedScan], { box: "/MediaBox [0 0 612 792]" }), {}],
  ["a translucent scan", async () => scanPdf([typedScan], TRANSLUCENT), {}],
])("%s is not layered", async (_, input, options) => {
  const { codes } = await compressed(await input(), options);
  expect(codes).not.toContain("scan_layered");
  expect(codes).not.toContain("steps_withheld");
});

test("the measure finds one faint mark that is lost or added, and passes a loss of grain", () => {
  const sheet = (hasMark: boolean, grain = 0) =>
    painted(200, (x, y) => [
      240 + grain * ((x * 7 + y * 3) % 3) - (hasMark && x % 4 === 0 && x >> 4 === 5 && y >> 4 === 5 ? 30 : 0),
    ]);
  const settings = layerSettingsAt(2);
  expect(faultsIn(sheet(false), sheet(false, 2), NO_INK, settings)).toEqual([]);
  expect(faultsIn(sheet(false), sheet(true), NO_INK, settings)).toHaveLength(1);
  expect(faultsIn(sheet(true), sheet(false), NO_INK, settings)).toHaveLength(1);
});

test("the measure lets paper lose a texture that dense ink must keep", () => {
  const hatched = (depth: number) => painted(200, (x) => [120 + (x % 2) * depth]);
  const faultsUnder = (cover) => faultsIn(hatched(0), hatched(5), cover, layerSettingsAt(2));
  expect(faultsUnder(NO_INK)).toEqual([]);
  expect(faultsUnder(painted(200, (x) => [x < 100 ? 255 : 0])).map(({ left }) => left)).toEqual([0, 0]);
});

test("the measure finds one full stop that is lost between two letters", () => {
  const isStop = (x: number, y: number) => x >> 1 === 50 && y >> 1 === 50;
  const print = (hasStop: boolean) => painted(200, (x, y) => [x % 8 < 2 || (hasStop && isStop(x, y)) ? 20 : 240]);
  expect(faultsIn(print(false), print(true), NO_INK, layerSettingsAt(2))).toContainEqual({
    left: 100,
    top: 100,
    side: 3,
  });
});

test("a faded decimal point that is lost beside dark digits is found, and drawn back", () => {
  const isDigit = (x: number) => x === 47 || x === 53;
  const print = (dot: number) => painted(100, (x, y) => [isDigit(x) ? 40 : 250 - (x === 50 && y === 50 ? dot : 0)]);
  const cover = painted(100, (x) => [isDigit(x) ? 255 : 0]);
  const lost = lostDots(print(0), print(24), cover, 22);
  expect(lost).toEqual([{ left: 50, top: 50, side: 1, depth: 24 }]);
  expect(lostDots(print(16), print(24), cover, 22)).toEqual([]);

  const finerPaper = painted(200, () => [250]);
  const { data } = withDots(finerPaper, lost, cover);
  const darkened = [...data.entries()].filter(([, level]) => level !== 250);
  expect(darkened).toEqual([20_100, 20_101, 20_300, 20_301].map((at) => [at, 226]));
});
