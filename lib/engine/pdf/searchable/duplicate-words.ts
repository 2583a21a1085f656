// Words that the page has as text already must not be added again.
import type { Line, Point, Word } from "../../ocr/reading.ts";
import type { Glyph } from "../../programs/pdfium/glyphs.ts";
import { Dict, dictsUnder } from "../file/objects.ts";
import { textOf } from "../file/text-string.ts";
import { appearanceOf, shownAnnotations } from "../pages/annotations.ts";
import { type Box, boxOf, type Page } from "../pages/pages.ts";
import { between, contains, distance, dot } from "./geometry.ts";
import { lettersOf, shareFound, textOfAll } from "./letters.ts";

/** How many times larger or smaller than an OCR word its existing text may be. A watermark is larger still. */
const SIZE_RATIO = 2.5;

/** Whether the annotation is a field, a typed comment, or has an appearance with fonts, as a text stamp does. */
function hasText(annotation: Dict): boolean {
  if (["Widget", "FreeText"].includes(annotation.name("Subtype") ?? "")) return true;
  const resources = appearanceOf(annotation)?.dict("Resources");
  return resources !== undefined && dictsUnder(resources).some((each) => each.dict("Font")?.size);
}

/** The page without the annotations that have text of their own. The others may hide words, as a black box does. */
export function withoutAnnotationText(page: Page): Page {
  const Annots = shownAnnotations(page.dict).filter((annotation) => !hasText(annotation));
  return { ...page, dict: new Dict(page.dict).assign({ Annots }) };
}

export interface AnnotationText {
  box: Box | undefined;
  text: string;
}

export const annotationTextsOf = (page: Page): AnnotationText[] =>
  shownAnnotations(page.dict)
    .filter(hasText)
    .map((annotation) => ({
      box: boxOf(annotation.numbers("Rect")),
      text: textOf(annotation.get("V") ?? annotation.dict("Parent")?.get("V") ?? annotation.get("Contents")),
    }));

/**
 * Drops the OCR words that typed text, a field or a typed comment already gives in the same place. Existing hidden text
 * may be misread or misplaced, so a word is also dropped if any hidden text is in its place, or has the same word
 * elsewhere.
 */
export function withoutDuplicateWords(
  lines: Line[],
  { typed, hidden }: Record<"typed" | "hidden", Glyph[]>,
  values: AnnotationText[],
) {
  const isValue = ({ text, quad }: Word) =>
    values.some((value) => value.box && contains(value.box, between(quad[0], quad[2])) && value.text.includes(text));
  const hiddenWords = hidden.map(({ space, text }) => (space ? ` ${text}` : text)).join("");
  const isHidden = (word: Word) => glyphsAt(word, hidden).length > 0 || ` ${hiddenWords} `.includes(` ${word.text} `);
  const isNew = (word: Word) => !isValue(word) && !isTyped(word, typed) && !isHidden(word);
  return lines
    .map((line): Line => ({ ...line, words: line.words.filter(isNew) }))
    .filter(({ words }) => words.length > 0);
}

function isTyped(word: Word, glyphs: Glyph[]): boolean {
  const inPlace = glyphsAt(word, glyphs);
  if (inPlace.some(({ isUnmapped }) => isUnmapped)) return true;
  // Either reading may have errors, so most of the letters are enough.
  return inPlace.length > 0 && shareFound(lettersOf(word.text), lettersOf(textOfAll(inPlace))) > 0.5;
}

/** The glyphs that run the same way as the word, are of about its size, and reach into its box. */
function glyphsAt({ quad: [topLeft, , bottomRight, bottomLeft] }: Word, glyphs: Glyph[]): Glyph[] {
  const [width, height] = [distance(bottomLeft, bottomRight), distance(bottomLeft, topLeft)];
  const along: Point = [(bottomRight[0] - bottomLeft[0]) / width, (bottomRight[1] - bottomLeft[1]) / width];
  const up: Point = [-along[1], along[0]];
  return glyphs.filter(({ x, y, width: reach, run: { cos, sin, size } }) => {
    if (cos * along[0] + sin * along[1] < 0.9 || size > SIZE_RATIO * height || height > SIZE_RATIO * size) return false;
    const from: Point = [x - bottomLeft[0], y - bottomLeft[1]];
    const [start, rise] = [dot(from, along), dot(from, up)];
    return start < width && start + reach > 0 && rise > -0.4 * height && rise < 0.8 * height;
  });
}
