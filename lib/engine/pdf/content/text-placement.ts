import type { Value } from "../file/objects.ts";
import type { ContentWriter } from "./content-writer.ts";
import { largestScale, type Matrix, scaling } from "./matrix.ts";
import { tidy } from "./path.ts";
import { rounder } from "./rounding.ts";

/** The furthest a glyph may move, however small the text. These four limits are in thousandths of an em, as in `TJ`. */
const MAX_SLACK = 20;
/** Text extractors' thresholds for a space lie in this range, so a gap within the range keeps its width. */
const DOUBTFUL_GAP = { from: 80, to: 180 };
/** A longer jump stays a `Td`, not a `TJ` gap, because text extractors treat it as the start of a new text run. */
const JOINED_GAP = { backward: 150, forward: 1200 };
/** The same string again within this distance is overprinted, to look bold. */
const OVERPRINT = 100;
const MAX_HELD_ITEMS = 400;

/** Thrown for text whose positioning operators must not be rewritten. */
export class IrregularText extends Error {}

/** A font's glyph widths, for fonts where every viewer takes them from the font dictionary. */
export interface GlyphWidths {
  codeBytes: 1 | 2;
  /** In thousandths of an em. NaN if viewers may differ. */
  of(code: number): number;
}

/** The text state that decides where glyphs go. A spacing is undefined if it is inherited from other content. */
export interface TextStyle {
  fontSize: number;
  widths?: GlyphWidths;
  characterSpacing?: number;
  wordSpacing?: number;
  /** In per cent. */
  stretch?: number;
}

/** A text matrix at the start of a line. */
interface Line {
  matrix: Matrix;
  x: number;
  y: number;
}

/**
 * The text position, in text space. MuPDF rounds widths to whole thousandths and PDFium truncates them, so each
 * viewer's drift is tracked too.
 */
interface Pen {
  exact: number;
  roundedError: number;
  truncatedError: number;
}

const NO_OFFSET = { dx: undefined, dy: undefined };
const ORIGIN: Line = { matrix: scaling(1), x: 0, y: 0 };

/**
 * Rewrites text positioning with numbers that repeat, and so deflate well: `Td` instead of `Tm`, `TJ` gaps instead of
 * moves along a line, and no adjustments too small to see. Tracks both the wanted and the written position of each
 * glyph, so errors never accumulate.
 */
export class TextPlacement {
  private readonly output: ContentWriter;
  private wanted = ORIGIN;
  private written = ORIGIN;
  /** The next glyph belongs at the start of the wanted line. */
  private hasMoved = true;
  /** Where the next glyph would be drawn, from the start of the written line. Undefined if a width is not known. */
  private pen: Pen | undefined;
  /** In text space: how far ahead of the pen the last glyph should have ended, and the gap that is to follow it. */
  private error = 0;
  private gap = 0;
  /** The `TJ` array so far, and how many items it has once the strings that stand together are joined. */
  private held: (Buffer | number)[] = [];
  private heldItems = 0;
  private last?: { text?: Buffer; line: Line; widths?: GlyphWidths };
  private lastWordGap = 0;

  constructor(output: ContentWriter) {
    this.output = output;
  }

  /** Handles a `BT` in the source. With `isJoined`, the output continues the previous text object instead. */
  begin(isJoined: boolean): void {
    this.setMatrix([1, 0, 0, 1, 0, 0]);
    if (isJoined) return;
    this.written = ORIGIN;
    this.pen = undefined;
  }

  setMatrix(numbers: number[]): void {
    this.wanted = { matrix: numbers.slice(0, 4) as unknown as Matrix, x: numbers[4] ?? 0, y: numbers[5] ?? 0 };
    this.hasMoved = true;
  }

  move(dx: number, dy: number): void {
    this.wanted = moved(this.wanted, dx, dy);
    this.hasMoved = true;
  }

  /** `tolerance` is how far a glyph may move, in user space. */
  show(items: Value[], style: TextStyle, tolerance: number): void {
    const unit = (style.fontSize * (style.stretch ?? 100)) / 100_000;
    const slack = Math.min(MAX_SLACK, tolerance / Math.abs(unit * largestScale(this.wanted.matrix)));
    if (!(slack > 0 && unit !== 0)) throw new IrregularText();
    // A pending gap from the previous font may be meant for the other writing direction.
    const isOwedElsewhere =
      !this.hasMoved && this.last?.widths !== style.widths && !(this.last?.widths && style.widths);
    if (isOwedElsewhere && this.gap !== 0) throw new IrregularText();
    // A font without known widths may be vertical, and there a `TJ` gap cannot replace a horizontal move.
    if (!style.widths) this.pen = undefined;
    for (const item of items) {
      if (this.hasMoved)
        this.startLine(
          items.find((each): each is Buffer => each instanceof Buffer),
          unit,
          slack,
        );
      if (typeof item === "number") this.gap -= item * unit;
      else if (item instanceof Buffer && item.length > 0) this.hold(item, this.adjustment(unit, slack), unit, style);
    }
    if (this.last) this.last.widths = style.widths;
    if (this.heldItems > MAX_HELD_ITEMS) this.flush();
  }

  /** Writes the buffered text. Call this before writing any other operation. */
  flush(): void {
    if (this.held.length === 0) return;
    this.output.shown(this.held, this.heldItems > 1);
    this.held = [];
    this.heldItems = 0;
  }

  private startLine(text: Buffer | undefined, unit: number, slack: number): void {
    const { wanted, written, pen, last } = this;
    const tolerance = slack * Math.abs(unit);
    const isRepeat = text && last?.text && last.text[0] === text[0] && last.text.equals(text);
    const fromLast = isRepeat ? offset(last.line, wanted) : undefined;
    // PDFium drops an overprinted copy when it extracts text, but only if the copies are separate text runs.
    const distance = fromLast ? Math.hypot(fromLast.dx, fromLast.dy) : Infinity;
    if (pen && distance > 0 && distance < OVERPRINT * Math.abs(unit)) throw new IrregularText();
    this.last = { text, line: wanted, widths: undefined };
    this.hasMoved = false;

    const { dx, dy } = offset(written, wanted) ?? NO_OFFSET;
    // Viewers snap a baseline to whole pixels, so the smallest change may move a whole line by a pixel.
    const rise = dy === undefined ? undefined : rounder(Math.min(1e-5, tolerance / 100))(dy);
    const gap = pen && dx !== undefined && rise === 0 ? dx - pen.exact - this.error : Number.NaN;
    const isAgreed = pen && Math.max(Math.abs(pen.roundedError), Math.abs(pen.truncatedError)) <= tolerance;
    if (isAgreed && gap / unit > -JOINED_GAP.backward && gap / unit < JOINED_GAP.forward) {
      this.gap = gap;
      return;
    }
    this.flush();
    this.pen = { exact: 0, roundedError: 0, truncatedError: 0 };
    this.gap = 0;
    if (dx !== undefined && rise !== undefined) {
      const kept = rounder(tolerance / 10)(dx - this.error);
      const keepsGap = isDoubtful(gap / unit) && Math.abs(dx - kept) <= tolerance;
      const run = keepsGap ? kept : rounder(2 * tolerance)(dx);
      this.written = moved(written, run, rise);
      this.error = dx - run;
      this.output.operation("Td", [run, rise]);
      return;
    }
    const [a, b] = wanted.matrix;
    const isLevel = b === 0 && a !== 0;
    this.written = { ...wanted, x: isLevel ? rounder(2 * tolerance * Math.abs(a))(wanted.x) : tidy(wanted.x) };
    this.error = isLevel ? (wanted.x - this.written.x) / a : 0;
    this.output.operation("Tm", [...wanted.matrix, this.written.x, tidy(wanted.y)]);
  }

  /** The `TJ` number before the next glyph. The fewer different numbers there are, the better they deflate. */
  private adjustment(unit: number, slack: number): number {
    const given = -this.gap / unit;
    const wanted = -(this.gap + this.error) / unit;
    const fits = (value: number) => Math.abs(wanted - value) <= slack + 1e-6;
    if (fits(0)) return 0;
    if (isDoubtful(-given) && fits(Math.round(given))) return Math.round(given);
    const step = Math.floor(2 * slack + 1e-6);
    const round = step < 1 ? rounder(2 * slack) : (value: number) => Math.round(value / step) * step;
    // Prefer the source's number, so that the same pair of letters gets the same kerning each time.
    if (-given < DOUBTFUL_GAP.to) return fits(round(given)) ? round(given) : round(wanted);
    if (!fits(this.lastWordGap)) this.lastWordGap = round(wanted);
    return this.lastWordGap;
  }

  private hold(text: Buffer, adjustment: number, unit: number, style: TextStyle): void {
    this.error += this.gap + adjustment * unit;
    this.gap = 0;
    if (adjustment !== 0) {
      this.held.push(adjustment);
      this.heldItems += 2;
    } else this.heldItems ||= 1;
    this.held.push(text);

    const { pen } = this;
    const { widths, characterSpacing = Number.NaN, wordSpacing = Number.NaN, stretch } = style;
    if (widths && text.length % widths.codeBytes !== 0) throw new IrregularText();
    if (!pen || !widths || stretch !== 100) {
      this.pen = undefined;
      return;
    }
    pen.exact -= adjustment * unit;
    for (let at = 0; at < text.length; at += widths.codeBytes) {
      const code = widths.codeBytes === 1 ? (text[at] ?? 0) : 256 * (text[at] ?? 0) + (text[at + 1] ?? 0);
      const width = widths.of(code);
      pen.exact += width * unit + characterSpacing + (code === 32 && widths.codeBytes === 1 ? wordSpacing : 0);
      pen.roundedError += (Math.round(width) - width) * unit;
      pen.truncatedError += (Math.trunc(width) - width) * unit;
    }
    if (Number.isNaN(pen.exact)) this.pen = undefined;
  }
}

const isDoubtful = (gap: number) => gap >= DOUBTFUL_GAP.from && gap <= DOUBTFUL_GAP.to;

function moved({ matrix, x, y }: Line, dx: number, dy: number): Line {
  return { matrix, x: x + matrix[0] * dx + matrix[2] * dy, y: y + matrix[1] * dx + matrix[3] * dy };
}

/** The `Td` that leads from one line to the other, if there is one. */
function offset(from: Line, to: Line): { dx: number; dy: number } | undefined {
  const { 0: a, 1: b, 2: c, 3: d } = from.matrix;
  const determinant = a * d - b * c;
  const other = to.matrix;
  if (determinant === 0 || other[0] !== a || other[1] !== b || other[2] !== c || other[3] !== d) return undefined;
  const x = to.x - from.x;
  const y = to.y - from.y;
  return { dx: (d * x - c * y) / determinant, dy: (a * y - b * x) / determinant };
}
