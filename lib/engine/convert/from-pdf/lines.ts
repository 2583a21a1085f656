import type { StandIns } from "./stand-ins.ts";

/** Text is placed at this resolution, since Ghostscript rounds every position to a whole pixel. */
export const TEXT_DPI = 720;

/** Text on one baseline with no wide gap, in a frame turned so that it runs left to right. Units are points. */
export interface Fragment {
  text: string;
  left: number;
  right: number;
  /** Grows down the page. */
  baseline: number;
  size: number;
  /** Quarter turns from the page's own frame. */
  turn: number;
}

/** Gaps, in font sizes. */
const WORD_GAP = 0.13;
const FRAGMENT_GAP = 0.9;

const SPAN = /<span bbox="([^"]*)" font="[^\n]*" size="([^"]*)">\n(.*?)<\/span>/gs;
const CHARACTER = /<char bbox="([^"]*)" c="(.*)"\/>/g;
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** Reads what Ghostscript's txtwrite device gives with TextFormat 0: every glyph, in the order of drawing. */
export function fragmentsOf(listing: string, standIns: StandIns = new Map()): Fragment[] {
  const fragments: Fragment[] = [];
  for (const [, box = "", fontSize, body = ""] of listing.matchAll(SPAN)) {
    const turn = turnOf(box) ?? fragments.at(-1)?.turn ?? 0;
    for (const [, glyphBox = "", code = ""] of body.matchAll(CHARACTER)) {
      const character = unescaped(code);
      // One glyph's letters are in reading order already, and the whole line is yet to be turned round.
      const text = turnedRound(standIns.get(character) ?? character);
      const glyph = { ...placed(glyphBox, turn), text, size: Number(fontSize) || 10, turn };
      const last = fragments.at(-1);
      if (last && continues(last, glyph)) append(last, glyph);
      else if (!isSpace(glyph)) fragments.push(glyph);
    }
  }
  return fragments.map((fragment) => ({ ...fragment, text: readable(fragment.text) })).filter(({ text }) => text);
}

/** A glyph with no text is not one: it is part of a cluster whose text another glyph has. */
const isSpace = ({ text }: Fragment) => /^\s+$/.test(text);

const corners = (box: string) => box.split(" ").map((value) => (Number(value) * 72) / TEXT_DPI || 0);

function turnOf(box: string): number | undefined {
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = corners(box);
  if (x1 === x2 && y1 === y2) return undefined;
  return Math.abs(x2 - x1) >= Math.abs(y2 - y1) ? (x2 > x1 ? 0 : 2) : y2 > y1 ? 1 : 3;
}

function placed(box: string, turn: number) {
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = corners(box);
  const sign = turn < 2 ? 1 : -1;
  const [left, right, baseline] = turn % 2 ? [y1, y2, -x1] : [x1, x2, y1];
  return { left: sign * left, right: sign * right, baseline: sign * baseline };
}

const unescaped = (code: string) =>
  code.replace(/&(?:#x([\da-f]{1,4})|(\w+));/gi, (all, hex, name) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ENTITIES[name] ?? all),
  );

/** Raised and lowered characters belong to their line. Accents and the parts of a ligature step back. */
function continues(last: Fragment, glyph: Fragment): boolean {
  const size = Math.max(last.size, glyph.size);
  const gap = glyph.left - last.right;
  return (
    glyph.turn === last.turn &&
    Math.abs(glyph.baseline - last.baseline) < 0.6 * size &&
    gap > -3 * size &&
    gap < FRAGMENT_GAP * size
  );
}

function append(last: Fragment, glyph: Fragment): void {
  const isNewWord = glyph.left - last.right > WORD_GAP * Math.max(last.size, glyph.size);
  last.text += isNewWord ? ` ${glyph.text}` : glyph.text;
  if (!isSpace(glyph)) last.right = Math.max(last.right, glyph.right);
  if (glyph.size > last.size) Object.assign(last, { size: glyph.size, baseline: glyph.baseline });
}

/** Arabic's vowel signs have no script of their own. */
const RIGHT_TO_LEFT = "\\p{Script=Hebrew}\\p{Script=Arabic}\\u064b-\\u0655\\u0670";
const RIGHT_TO_LEFT_RUN = new RegExp(`[${RIGHT_TO_LEFT}]([^\\p{Script=Latin}]*[${RIGHT_TO_LEFT}])?`, "gu");

/** Hebrew and Arabic are drawn from the left, last letter first; their numbers are not. */
const turnedRound = (text: string) =>
  text.replace(RIGHT_TO_LEFT_RUN, (run) => (run.match(/\d+([.,:/]\d+)*|./gu) ?? []).reverse().join(""));

/** In reading order, with ligatures spelt out. */
function readable(text: string): string {
  return turnedRound(text)
    .replace(/[\ufb00-\ufdff\ufe70-\ufefc]/g, (form) => form.normalize("NFKC"))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}
