import { isRegular } from "../file/lexer.ts";
import type { Value } from "../file/objects.ts";
import { spell } from "../file/syntax.ts";

const codeOf = (character: string) => character.charCodeAt(0);
const SPACE = codeOf(" ");
const ZERO = codeOf("0");
const POINT = codeOf(".");
const MINUS = codeOf("-");
/** Numbers of up to three decimals, and below this size, are written without first becoming strings. */
const PLAIN_NUMBERS = 1_000_000;
const OPENING = codeOf("(");
const CLOSING = codeOf(")");
const BACKSLASH = codeOf("\\");
/** For each byte of a string, what follows the backslash if it is escaped, and else 0. */
const ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const spelled = spell(Buffer.of(byte));
  return spelled.length > "(x)".length ? spelled.charCodeAt(2) : 0;
});
/** With a space, a sign and a point. */
const LONGEST_PLAIN_NUMBER = 12;

/** Writes the same syntax as `spellAll`, but straight into bytes: a page can have a million operations. */
export class ContentWriter {
  private bytes = Buffer.allocUnsafe(4096);
  length = 0;
  /** Whether a number or operator written next needs a space before it. */
  private isOpen = false;

  operation(operator: string, operands: readonly Value[]): void {
    for (let index = 0; index < operands.length; index++) this.value(operands[index] ?? null);
    this.reserve(operator.length + 2);
    if (this.isOpen) this.byte(SPACE);
    this.text(operator);
    this.byte(SPACE);
  }

  /** A `Tj`, or with any gap a `TJ`. Strings that stand together are joined. */
  shown(items: readonly (Buffer | number)[], hasGaps: boolean): void {
    if (hasGaps) this.text("[");
    for (let index = 0; index < items.length; index++) {
      const item = items[index] ?? 0;
      if (typeof item === "number") this.value(item);
      else {
        const isFirst = index === 0 || typeof items[index - 1] === "number";
        this.string(item, isFirst, index === items.length - 1 || typeof items[index + 1] === "number");
      }
    }
    this.text(hasGaps ? "]TJ " : "Tj ");
  }

  /** Latin-1 text, as it stands. */
  text(text: string): void {
    this.reserve(text.length);
    for (let at = 0; at < text.length; at++) this.byte(text.charCodeAt(at));
    this.isOpen = false;
  }

  finish(): Buffer {
    return Buffer.from(this.bytes.subarray(0, this.length));
  }

  private value(value: Value): void {
    if (typeof value === "number" && this.plainNumber(value)) return;
    if (value instanceof Buffer) {
      this.string(value, true, true);
      return;
    }
    if (Array.isArray(value)) {
      this.text("[");
      for (let index = 0; index < value.length; index++) this.value(value[index] ?? null);
      this.text("]");
      return;
    }
    const token = spell(value);
    if (this.isOpen && isRegular(token.charCodeAt(0))) this.text(" ");
    this.text(token);
    this.isOpen = typeof value === "string" || isRegular(token.charCodeAt(token.length - 1));
  }

  /** False if the number is not plain, and so was not written. */
  private plainNumber(value: number): boolean {
    const size = Math.abs(value);
    const thousandths = Math.round(size * 1000) | 0;
    if (!(size < PLAIN_NUMBERS) || thousandths / 1000 !== size) return false;
    this.reserve(LONGEST_PLAIN_NUMBER);
    if (this.isOpen) this.byte(SPACE);
    if (value < 0) this.byte(MINUS);
    const whole = (thousandths / 1000) | 0;
    if (whole > 0 || thousandths === 0) this.digits(whole);
    let rest = thousandths - 1000 * whole;
    if (rest > 0) this.byte(POINT);
    for (; rest > 0; rest = (rest % 100) * 10) this.byte(ZERO + ((rest / 100) | 0));
    this.isOpen = true;
    return true;
  }

  private digits(whole: number): void {
    if (whole > 9) this.digits((whole / 10) | 0);
    this.byte(ZERO + (whole % 10));
  }

  private string(string: Buffer, opens: boolean, closes: boolean): void {
    this.reserve(2 * string.length + 2);
    if (opens) this.byte(OPENING);
    for (let at = 0; at < string.length; at++) {
      const byte = string[at] ?? 0;
      const escaped = ESCAPES[byte];
      if (escaped) this.byte(BACKSLASH);
      this.byte(escaped || byte);
    }
    if (closes) this.byte(CLOSING);
    this.isOpen = false;
  }

  /** Its room must have been reserved. */
  private byte(byte: number): void {
    this.bytes[this.length++] = byte;
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const bytes = Buffer.allocUnsafe(2 * (this.length + count));
    this.bytes.copy(bytes, 0, 0, this.length);
    this.bytes = bytes;
  }
}
