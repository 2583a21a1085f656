import { keepCompiledFor } from "../../keep-compiled.ts";
import type { Dict, Value } from "../file/objects.ts";
import { spell } from "../file/syntax.ts";
import { ContentWriter } from "./content-writer.ts";
import { concat, largestScale, type Matrix, scaling } from "./matrix.ts";
import { forEachOperation, type InlineImage } from "./operations.ts";
import { type Operation, tidy } from "./path.ts";
import { PAINTS, PathWriter } from "./path-writer.ts";
import { rounder } from "./rounding.ts";
import { blends } from "./surveyor.ts";
import { type GlyphWidths, IrregularText, TextPlacement, type TextStyle } from "./text-placement.ts";

const ENDS_A_STEP = new Set([...PAINTS, "Q", "EMC", "ET"]);
/** Moving a path saves one more graphics state, and PDF/A allows 28 at a time. */
const MOST_SAVED_TO_MOVE = 16;
const TEXT_OPERATORS = new Set(`BT ET Tm Td TD TL T* Tj TJ ' "`.split(" "));
/** Viewers disagree on what these do to the text position. */
const BARRED_IN_TEXT = new Set(["BT", "q", "Q", "cm", "Do", "BI"]);
/** From this text rendering mode up, the glyphs clip whatever is drawn after their text object. */
const CLIPPING_TEXT = 4;
const roundColour = rounder(0.001);

/** The parts of the graphics state, each with the operators that set it. A part is known by its place in this list. */
const PARTS = ["g rg k sc scn", "G RG K SC SCN", ..."w J j M d ri i Tc Tw Tz TL Tf Tr Ts gs".split(" ")];
const PART_SET_BY = new Map(PARTS.flatMap((operators, part) => operators.split(" ").map((each) => [each, part])));
const [FILL, STROKE] = [0, 1];
const [TC, TW, TL, GS] = [PARTS.indexOf("Tc"), PARTS.indexOf("Tw"), PARTS.indexOf("TL"), PARTS.indexOf("gs")];
const DEVICE_COLOURS = new Set(["g", "rg", "k", "G", "RG", "K"]);
/** The entries of an ExtGState that an operator can set too. */
const SHARED_WITH_OPERATORS = ["LW", "LC", "LJ", "ML", "D", "RI", "FL", "Font"];

export interface Tightening {
  /** The rounding step, in the content's own units. 0 means no rounding. */
  grid: number;
  /** Undefined if the content has none of its own. */
  resources?: Dict;
  /** A page starts with the default state. Other content inherits one. */
  isPage?: boolean;
  /** With a font's widths, a move along a line can become a `TJ` gap, or be dropped. */
  widthsOf?(font: Dict): GlyphWidths | undefined;
}

export interface Tightened {
  bytes: Buffer;
  /** Offsets between operations, outside any path or text object, at which a page's content may be cut in two. */
  cuts: number[];
}

/** The same drawing in fewer bytes: no spare whitespace or digits, and no redundant graphics state operators. */
export function tighten(content: Buffer, tightening: Tightening): Tightened {
  const tightened = (placesText: boolean) => {
    const tightener = new Tightener(tightening, placesText);
    forEachOperation(content, (operator, operands) => tightener.take(operator, operands));
    return tightener.finish();
  };
  try {
    return tightened(tightening.grid > 0);
  } catch (error) {
    if (error instanceof IrregularText) return tightened(false);
    throw error;
  }
}

interface State extends TextStyle {
  matrix: Matrix;
  leading?: number;
  /** Text objects must not be joined, because their glyphs clip or are blended as a group. */
  isTextGrouped?: boolean;
  /** A colour may be a pattern. Paths then stay where they are, so that no viewer can move the pattern with them. */
  hasPattern?: boolean;
  /** The operation that last set each part of the graphics state, where known. */
  settings: (Operation | undefined)[];
}

const PAGE_STATE = { characterSpacing: 0, wordSpacing: 0, stretch: 100, leading: 0 };

/** Every field is set, so that all states have one layout, which V8 compiles for once. */
const unknownState = (matrix: Matrix): State => ({
  matrix,
  fontSize: 0,
  settings: PARTS.map(() => undefined),
  widths: undefined,
  characterSpacing: undefined,
  wordSpacing: undefined,
  stretch: undefined,
  leading: undefined,
  isTextGrouped: false,
  hasPattern: false,
});

const copyOf = (state: State): State => ({
  matrix: state.matrix,
  fontSize: state.fontSize,
  settings: state.settings.slice(),
  widths: state.widths,
  characterSpacing: state.characterSpacing,
  wordSpacing: state.wordSpacing,
  stretch: state.stretch,
  leading: state.leading,
  isTextGrouped: state.isTextGrouped,
  hasPattern: state.hasPattern,
});

class Tightener {
  private readonly tightening: Tightening;
  private readonly output = new ContentWriter();
  private readonly saved: State[] = [];
  private readonly widths = new Map<string, GlyphWidths | null>();
  /** Undefined if text stays where the source puts it. */
  private readonly text?: TextPlacement;
  private state: State;
  private step: number;
  private readonly paths = new PathWriter((operation) => this.write(operation));
  private isInText = false;
  /** An `ET` and a translation that are not written yet: a `BT` or the opposite translation may cancel them. */
  private owesTextEnd = false;
  private shift: [x: number, y: number] = [0, 0];
  private hasJpeg = false;
  private readonly cuts: number[] = [];

  constructor(tightening: Tightening, placesText: boolean) {
    this.tightening = tightening;
    this.step = tightening.grid;
    this.state = Object.assign(unknownState(scaling(1)), tightening.isPage && PAGE_STATE);
    if (placesText) this.text = new TextPlacement(this.output);
  }

  take(operator: string, operands: Value[]): void {
    const mayMove = !this.isInText && !this.state.hasPattern && this.saved.length < MOST_SAVED_TO_MOVE;
    if (this.paths.take(operator, operands, this.step, mayMove)) return;
    const { text } = this;
    if (text && this.isInText && BARRED_IN_TEXT.has(operator)) throw new IrregularText();
    const part = PART_SET_BY.get(operator);
    if (text && TEXT_OPERATORS.has(operator)) this.place(text, operator, operands);
    else if (part === GS) this.setParameters(operands);
    else if (part !== undefined) this.set(part, operator, operands);
    else if (operator === "BI") this.writeImage(operands as InlineImage);
    else if (text && operator === "cm" && isTranslation(operands)) {
      this.shift = [tidy(this.shift[0] + Number(operands[4])), tidy(this.shift[1] + Number(operands[5]))];
    } else {
      // Line breaks are written as `Td` moves, so only a form XObject can still need the leading (`TL`).
      if (text && operator === "Do") this.passOnLeading();
      if (operator === "BT" || operator === "ET") this.isInText = operator === "BT";
      this.write([operator, operator === "TJ" ? [withoutZeros(operands[0] as Value[])] : operands]);
      this.follow(operator, operands);
    }
  }

  finish(): Tightened {
    this.paths.flush(this.step);
    this.catchUp();
    // After an inline JPEG, PDFium overwrites the content's last two bytes with the JPEG's end marker.
    if (this.hasJpeg) this.output.text("  ");
    return { bytes: this.output.finish(), cuts: this.hasJpeg ? [] : this.cuts };
  }

  private follow(operator: string, operands: Value[]): void {
    const { state } = this;
    const { settings } = state;
    if (operator === "q") this.saved.push(copyOf(state));
    else if (operator === "Q") this.state = this.saved.pop() ?? this.afterSpareRestore();
    else if (operator === "cm") state.matrix = concat(operands, state.matrix);
    else if (operator === "cs") settings[FILL] = undefined;
    else if (operator === "CS") settings[STROKE] = undefined;
    else if (operator === "TD") settings[TL] = undefined;
    else if (operator === '"') settings[TW] = settings[TC] = undefined;
    if (operator === "Q" || operator === "cm") this.step = this.tightening.grid / largestScale(this.state.matrix) || 0;
  }

  /** Most viewers ignore a `Q` without its `q`, but not all. */
  private afterSpareRestore(): State {
    return Object.assign(unknownState(this.state.matrix), { isTextGrouped: true });
  }

  private place(text: TextPlacement, operator: string, operands: Value[]): void {
    const { state } = this;
    const first = operands[0] as number;
    const second = operands[1] as number;
    if (operator === "TL") state.leading = first;
    else if (operator === "BT") this.beginText(text);
    else if (!this.isInText) throw new IrregularText();
    else if (operator === "ET") {
      this.isInText = false;
      this.owesTextEnd = true;
      if (state.isTextGrouped) this.catchUp();
    } else if (operator === "Tm") text.setMatrix(operands as number[]);
    else if (operator === "Td" || operator === "TD") {
      if (operator === "TD") state.leading = -second;
      text.move(first, second);
    } else {
      if (operator === '"') {
        this.set(TW, "Tw", [first]);
        this.set(TC, "Tc", [second]);
      }
      if (operator !== "Tj" && operator !== "TJ") {
        if (state.leading === undefined) throw new IrregularText();
        text.move(0, -state.leading);
      }
      const shown = operator === "TJ" ? (operands[0] as Value[]) : operands.slice(-1);
      if (operator !== "T*") text.show(shown, state, this.step / 2);
    }
  }

  private beginText(text: TextPlacement): void {
    const isJoined = this.owesTextEnd && !this.isShifted();
    if (isJoined) this.owesTextEnd = false;
    else this.write(["BT", []]);
    this.isInText = true;
    text.begin(isJoined);
  }

  private passOnLeading(): void {
    const { leading, settings } = this.state;
    const isAsItBegan = leading === (this.tightening.isPage ? 0 : undefined) && !settings[TL];
    if (leading !== undefined && !isAsItBegan) this.set(TL, "TL", [leading]);
  }

  private set(part: number, operator: string, given: Value[]): void {
    const { state } = this;
    const isDeviceColour = DEVICE_COLOURS.has(operator);
    const operands = isDeviceColour && this.tightening.grid > 0 ? (given as number[]).map(roundColour) : given;
    const first = operands[0];
    if (operator === "Tf") {
      state.fontSize = operands[1] as number;
      state.widths = this.text && this.widthsOf(first as string);
    } else if (operator === "Tc") state.characterSpacing = Number(first);
    else if (operator === "Tw") state.wordSpacing = Number(first);
    else if (operator === "Tz") state.stretch = Number(first);
    else if (operator === "Tr") state.isTextGrouped ||= Number(first) >= CLIPPING_TEXT;
    // Some viewers fill text with a pattern by clipping to it.
    else if (typeof operands.at(-1) === "string" && /^scn$/i.test(operator))
      state.isTextGrouped = state.hasPattern = true;
    if (isSameSetting(state.settings[part], operator, operands)) return;
    state.settings[part] = [operator, operands];
    // Device colours and text settings may go before or after a pending `ET` or translation, so those stay pending.
    if (isDeviceColour || (operator.startsWith("T") && operator !== "Tr")) this.text?.flush();
    else this.catchUp();
    this.output.operation(operator, operands);
  }

  private widthsOf(name: string): GlyphWidths | undefined {
    const known = this.widths.get(name);
    if (known !== undefined) return known ?? undefined;
    const font = this.tightening.resources?.dict("Font")?.dict(name);
    const widths = font && this.tightening.widthsOf?.(font);
    this.widths.set(name, widths ?? null);
    return widths;
  }

  private setParameters(operands: Value[]): void {
    const { state } = this;
    const parameters = this.tightening.resources?.dict("ExtGState")?.dict(String(operands[0]));
    state.isTextGrouped ||= !parameters || blends(parameters);
    // A soft mask is positioned by the current matrix, so setting the same mask again is not redundant.
    if (parameters && !parameters.dict("SMask") && !SHARED_WITH_OPERATORS.some((key) => parameters.has(key))) {
      this.set(GS, "gs", operands);
      return;
    }
    if (!parameters || parameters.has("Font")) state.fontSize = 0;
    state.settings.fill(undefined, STROKE + 1);
    this.write(["gs", operands]);
  }

  private writeImage([entries, source]: InlineImage): void {
    this.hasJpeg ||= /DCT/.test([...entries.list("F"), ...entries.list("Filter")].join());
    this.catchUp();
    this.output.text(`${source.toString("latin1")}\n`);
  }

  private write(operation: Operation): void {
    this.catchUp();
    this.output.operation(operation[0], operation[1]);
    if (ENDS_A_STEP.has(operation[0]) && !this.isInText) this.cuts.push(this.output.length);
  }

  /** Writes the buffered text, and the pending `ET` and translation. */
  private catchUp(): void {
    this.text?.flush();
    if (this.owesTextEnd) {
      this.output.operation("ET", []);
      this.cuts.push(this.output.length);
    }
    this.owesTextEnd = false;
    if (!this.isShifted()) return;
    this.output.operation("cm", [1, 0, 0, 1, ...this.shift]);
    this.shift = [0, 0];
  }

  private isShifted(): boolean {
    return this.shift[0] !== 0 || this.shift[1] !== 0;
  }
}

function isSameSetting(known: Operation | undefined, operator: string, operands: Value[]): boolean {
  if (known?.[0] !== operator || known[1].length !== operands.length) return false;
  // Only a dash pattern has an array, and nearly all other operands are numbers and names.
  for (let at = 0; at < operands.length; at++) {
    const each = known[1][at] ?? null;
    if (each !== operands[at] && (typeof each !== "object" || spell(each) !== spell(operands[at] ?? null)))
      return false;
  }
  return true;
}

const isTranslation = (matrix: Value[]) => matrix[0] === 1 && matrix[1] === 0 && matrix[2] === 0 && matrix[3] === 1;

const withoutZeros = (items: Value[]) => items.filter((item) => item !== 0);

keepCompiledFor(() => new Tightener({ grid: 0 }, true));
