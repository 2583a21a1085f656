import fc from "fast-check";
import { expect, test } from "vitest";
import { SharedContent } from "../../../lib/engine/pdf/compress/structure/shared-content.ts";
import { forEachOperation } from "../../../lib/engine/pdf/content/operations.ts";
import { tighten } from "../../../lib/engine/pdf/content/tighten.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import {
  compressed,
  drawn,
  everyPageDrawn,
  isSound,
  meanGap,
  structureOf,
  textOf,
} from "../../fixtures/pdf/readers.ts";
import { processed } from "../../support/engine.ts";

const GRID = 0.1;
const tightened = (content, grid = GRID) => tighten(Buffer.from(content), { grid, isPage: true });
const textOfTightened = (content) => tightened(content).bytes.toString().trim();
const places = (count, seed) =>
  fc
    .sample(fc.noBias(fc.tuple(fc.nat(19_000), fc.nat(19_000))), { seed, numRuns: count })
    .map((point) => point.map((hundredths) => 12 + hundredths / 100));

/** A circle of four curves, as plotting programs write a marker. */
function marker([x, y], radius = 2.7) {
  const at = (...offsets) => offsets.map((offset, axis) => ((axis % 2 ? y : x) + offset * radius).toFixed(2)).join(" ");
  const k = 0.55;
  const curves = [at(-1, k, -k, 1, 0, 1), at(k, 1, 1, k, 1, 0), at(1, -k, k, -1, 0, -1), at(-k, -1, -1, -k, -1, 0)];
  return `${at(-1, 0)} m ${curves.join(" c ")} c`;
}

/** Every coordinate of every path, on the page. */
function coordinatesOf(content) {
  const [all, saved] = [[], []];
  let origin = [0, 0];
  forEachOperation(Buffer.from(content), (operator, operands) => {
    if (operator === "q") saved.push(origin);
    if (operator === "Q") origin = saved.pop();
    if (operator === "cm") origin = [origin[0] + operands[4], origin[1] + operands[5]];
    if (["m", "l", "c"].includes(operator)) all.push(...operands.map((value, axis) => value + origin[axis % 2]));
  });
  return all;
}

test.each([
  ["a filled rectangle", "1 2 m 9 2 l 9 7 l 1 7 l h f", "1 2 8 5 re f"],
  ["one that begins upwards, keeping its direction", "1 2 m 1 7 l 9 7 l 9 2 l 1 2 l W n", "1 7 8 -5 re W n"],
  ["a curve that starts at its control point", "0 0 m 0 0 5 9 9 9 c S", "0 0 m 5 9 9 9 v S"],
  ["a curve that ends at its control point", "0 0 m 1 5 9 9 9 9 c S", "0 0 m 1 5 9 9 y S"],
])("%s takes fewer numbers", (_, content, wanted) => {
  expect(textOfTightened(content)).toBe(wanted);
});

test.each([
  ["a stroked rectangle, whose dashes begin at its first corner", "1 2 m 1 7 l 9 7 l 9 2 l h S"],
  ["a rectangle that clips and is stroked", "1 2 m 1 7 l 9 7 l 9 2 l h W S"],
  ["a bow tie", "1 2 m 9 2 l 1 7 l 9 7 l h f"],
  ["four lines that do not close", "1 2 m 9 2 l 9 7 l 1 7 l 1 4 l f"],
  ["a rectangle without height", "1 2 m 9 2 l 9 2 l 1 2 l h f"],
])("%s stays as it is", (_, content) => {
  expect(textOfTightened(content)).toBe(content);
});

test("no point of a repeated shape moves by more than half the grid, though its copies differ a little", () => {
  const radius = fc.integer({ min: 268, max: 273 }).map((hundredths) => hundredths / 100);
  const property = fc.property(fc.nat(), fc.array(radius, { minLength: 60, maxLength: 60 }), (seed, radii) => {
    const content = places(60, seed)
      .map((place, at) => `${marker(place, radii[at])} B`)
      .join(" ");
    const result = textOfTightened(content);
    const [before, after] = [content, result].map(coordinatesOf);
    expect(result).toContain(" cm ");
    expect(after).toHaveLength(before.length);
    expect(Math.max(...before.map((value, at) => Math.abs(value - after[at])))).toBeLessThan(GRID / 2 + 1e-6);
  });
  fc.assert(property, { seed: 2, numRuns: 25 });
});

test.each([
  ["clips", "", "W n"],
  ["is filled with a pattern", "/Pattern cs /P scn", "f"],
  ["is deep in saved states", "q ".repeat(27), "f"],
])("a repeated shape that %s is not moved", (_, before, paint) => {
  const shapes = places(20, 1).map((place) => `${marker(place)} ${paint}`);
  expect(textOfTightened(`${before} ${shapes.join(" ")}`)).not.toContain(" cm ");
});

test("a scatter plot takes under eight bytes a marker, and Ghostscript draws it as before", async () => {
  const markers = places(1500, 3).map((place) => `${marker(place)} S`);
  const input = pdfWith((pdf) => pdf.page(`.3 w ${markers.join("\n")}`));
  const { bytes } = await compressed(input);
  expect(bytes.length).toBeLessThan(8 * markers.length);
  expect(meanGap(drawn(bytes, { dpi: 300 }), drawn(input, { dpi: 300 }))).toBeLessThan(12);
});

const scribble = (seed, count = 400) =>
  places(count, seed)
    .map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)} 1 1 re f`)
    .join("\n");

test("a cut is forecast for a repeated passage only if sharing it pays", () => {
  const isForecast = (passage) => {
    const shared = new SharedContent();
    for (const seed of [1, 2, 3]) shared.add(tightened(`${passage}\n${scribble(seed)}`, 0));
    return shared.mayBeCut;
  };
  const grid = Array.from({ length: 400 }, (_, cell) => `${cell % 10} 0 1 1 re f`).join("\n");
  expect([isForecast(scribble(0)), isForecast(grid)]).toEqual([true, false]);
});

test("however pages repeat passages, each page's parts are its content, and none is listed twice", () => {
  const passages = [0, 1, 2, 3].map((seed) => scribble(seed));
  const page = fc.array(fc.constantFrom(...passages, "0 g", line("x")), { maxLength: 5 });
  let sharing = 0;
  const property = fc.property(fc.array(page, { minLength: 2, maxLength: 5 }), (pages) => {
    const contents = pages.map((parts) => tightened(parts.join("\n"), 0));
    const shared = new SharedContent();
    for (const content of contents) shared.add(content);
    const parts = shared.parts();
    expect(parts.map((list) => Buffer.concat(list).toString())).toEqual(contents.map(({ bytes }) => bytes.toString()));
    for (const list of parts) expect(new Set(list).size).toBe(list.length);
    if (!shared.mayBeCut) expect(parts.every((list) => list.length === 1)).toBe(true);
    if (new Set(parts.flat()).size < parts.flat().length) sharing++;
  });
  fc.assert(property, { seed: 4, numRuns: 20 });
  expect(sharing).toBeGreaterThan(10);
});

test("slides store their template once, and a slide that is taken out has nothing of the others", async () => {
  const slides = (count) =>
    pdfWith((pdf) => {
      for (let slide = 1; slide <= count; slide++)
        pdf.page(`${line(`Slide ${slide}`)} q .5 g ${scribble(0, 1500)} Q ${line(`End ${slide}`, "/H 9")}`);
    });
  const options = { compressionMode: "lossless" };
  const input = slides(8);
  const [{ bytes }, single] = [await compressed(input, options), await compressed(slides(1), options)];
  expect(bytes.length).toBeLessThan(2 * single.bytes.length);
  expect(structureOf(bytes).pages[0].contents.length).toBeGreaterThan(1);
  expect([isSound(bytes), textOf(bytes)]).toEqual([true, textOf(input)]);
  expect(everyPageDrawn(bytes).equals(everyPageDrawn(input))).toBe(true);

  const third = (await processed("select-pages", bytes, { pages: 3 })).bytes;
  expect(drawn(third).data.equals(drawn(input, { page: 3 }).data)).toBe(true);
  expect(structureOf(third).dicts.filter((dict) => dict["/Filter"] && !dict["/Type"])).toHaveLength(3);
});
