// The bounds by which an encoding is ruled out before it is made.
import { deflateSync, inflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { Deflater, estimateDeflated, mayDeflateBelow } from "../../../lib/engine/codecs/deflate/deflater.ts";
import { fidelityAt, LEVELS } from "../../../lib/engine/pdf/compress/fidelity.ts";
import { fittingJpeg, leastJpegBytes } from "../../../lib/engine/pdf/compress/images/jpeg.ts";
import { resized } from "../../../lib/engine/pdf/compress/images/raster.ts";
import { photo, smallPrint } from "../../fixtures/pdf/pictures.ts";

const BUSY = photo(400, 1).data.map((level) => level & 0xf8);
const FLAT = smallPrint(600, 9).data;

test.each([
  ["busy", BUSY, 1],
  ["flat", FLAT, 1.05],
])("a %s picture deflates soundly, and about as well as at zlib's best level", async (_, rows, mostOfZlib) => {
  const deflated = await new Deflater(Infinity).picture(rows, estimateDeflated(rows));
  expect(inflateSync(deflated).equals(rows)).toBe(true);
  expect(deflated.length).toBeLessThan(mostOfZlib * deflateSync(rows, { level: 9 }).length);
});

test("a busy picture is ruled out only if it cannot win", async () => {
  const estimate = estimateDeflated(BUSY);
  const { length } = await new Deflater(Infinity).picture(BUSY, estimate);
  expect(await mayDeflateBelow(BUSY, estimate, length + 1)).toBe(true);
  expect(await mayDeflateBelow(BUSY, estimate, 0.7 * length)).toBe(false);
});

test.each([
  ["all of a small picture", 300, 300],
  ["some rows of a tall one", 1600, 1600],
  ["some rows of one that is reduced", 1600, 1000],
])("the bound on a JPEG, from %s, is under its size, and not by half", async (_, side, shownSide) => {
  const [page, size] = [smallPrint(side, 6), { width: shownSide, height: shownSide }];
  const fidelity = fidelityAt(LEVELS.balanced);
  const { length } = await fittingJpeg(await resized(page, size), 144, false, fidelity);
  const bound = await leastJpegBytes(page, size, fidelity);
  expect(bound).toBeLessThan(length);
  expect(bound).toBeGreaterThan(length / 2);
});

test("wrong guesses use none of a deflater's budget", async () => {
  const rows = Buffer.from(Array.from({ length: 3000 }, (_, row) => `${row * row} Td`).join("\n"));
  const [guessing, plain] = [new Deflater(Infinity), new Deflater(Infinity)];
  for (let level = 0; level < 6; level++) guessing.guess(Buffer.alloc(436_000, level));
  guessing.guess(rows);
  const wanted = await plain.soon(rows);
  expect(wanted.length).toBeLessThan((await new Deflater(0).soon(rows)).length);
  expect(await guessing.soon(rows)).toEqual(wanted);
});
