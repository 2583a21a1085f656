import { keepCompiledFor } from "../../keep-compiled.ts";
import { tooCostly, Unreadable } from "./faults.ts";
import { Dict, Ref, type Value } from "./objects.ts";
import { fromHex, SHORT_STRING, shortCopy, unescaped } from "./strings.ts";

const MAX_NESTING = 256;
/** Bounds memory: a few kilobytes of deflated zeros would otherwise become gigabytes of arrays. */
const MAX_VALUES = 12_000_000;

const REGULAR = 0;
const SPACE = 1;
const DELIMITER = 2;
const CLASSES = new Uint8Array(256);
for (const byte of Buffer.from("\0\t\n\f\r ")) CLASSES[byte] = SPACE;
for (const byte of Buffer.from("()<>[]{}/%")) CLASSES[byte] = DELIMITER;

export const isSpace = (byte: number | undefined) => byte !== undefined && CLASSES[byte] === SPACE;
export const isRegular = (byte: number | undefined) => byte !== undefined && CLASSES[byte] === REGULAR;
const isDigit = (byte: number | undefined): byte is number => byte !== undefined && byte >= 0x30 && byte <= 0x39;
/** A sign or a point. */
const startsNumber = (byte: number) => byte === 0x2b || byte === 0x2d || byte === 0x2e;

const LITERALS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** A bare word: an operator in a content stream, or `obj`, `stream` and the like in a file. */
export class Keyword {
  readonly word: string;
  constructor(word: string) {
    this.word = word;
  }
}

/**
 * A cache of recent operators and names, indexed by a hash of their bytes; a collision replaces the entry. Words repeat
 * constantly, so this saves creating each string and hashing it again for every Map lookup.
 */
const RECENT_WORDS = new Array<Keyword>(4096).fill(new Keyword(""));
const LONGEST_KEPT_WORD = 32;

export interface LexerOptions {
  /** Whether `1 0 R` is a reference. In a content stream it is not. */
  references?: boolean;
  /** Shared between the lexers of one file. */
  budget?: { values: number };
  /** Copy each string. Otherwise a long one is a view of the input buffer, and keeps that whole buffer in memory. */
  copiesStrings?: boolean;
}

export const valueBudget = () => ({ values: MAX_VALUES });

/** Reads the syntax that files, content streams and CMaps share. */
export class Lexer {
  readonly bytes: Buffer;
  at: number;
  /** Set after reading malformed syntax, which other PDF readers may interpret differently. */
  irregular = false;
  /** Set when a look-ahead reached the end of `bytes` without advancing `at`, so more data may be needed. */
  soughtToEnd = false;
  private readonly copiesStrings: boolean;
  private readonly references: boolean;
  private readonly budget: { values: number };

  constructor(
    bytes: Buffer,
    at = 0,
    { references = false, budget = valueBudget(), copiesStrings = false }: LexerOptions = {},
  ) {
    this.bytes = bytes;
    this.at = at;
    this.references = references;
    this.budget = budget;
    this.copiesStrings = copiesStrings;
  }

  skipSpace(): void {
    const { bytes } = this;
    let { at } = this;
    while (at < bytes.length) {
      const byte = bytes[at] ?? 0;
      if (CLASSES[byte] === SPACE) at++;
      else if (byte !== 0x25) break;
      else while (at < bytes.length && bytes[at] !== 10 && bytes[at] !== 13) at++;
    }
    this.at = at;
  }

  /** Moves past `word` if it comes next. */
  takes(word: string): boolean {
    this.skipSpace();
    if (!spells(this.bytes, this.at, word)) return false;
    this.at += word.length;
    return true;
  }

  /** Moves past an unsigned integer if one comes next. */
  integer(): number | undefined {
    this.skipSpace();
    let value: number | undefined;
    for (let byte = this.bytes[this.at]; isDigit(byte); byte = this.bytes[++this.at]) {
      value = (value ?? 0) * 10 + byte - 0x30;
    }
    return value;
  }

  value(depth = 0): Value {
    const token = this.next(depth);
    if (token === undefined || token instanceof Keyword) throw new Unreadable("a value was expected");
    return token;
  }

  /** Undefined at the end of the data. */
  next(depth = 0): Value | Keyword | undefined {
    if (depth > MAX_NESTING) throw tooCostly(`its objects are nested more than ${MAX_NESTING} deep`);
    if (depth > 0 && --this.budget.values < 0) throw tooCostly("it has too many objects");
    this.skipSpace();
    const byte = this.bytes[this.at];
    if (byte === undefined) return undefined;
    if (CLASSES[byte] === REGULAR) return isDigit(byte) || startsNumber(byte) ? this.number() : this.keywordOrLiteral();
    this.at++;
    if (byte === 0x2f) return this.name();
    if (byte === 0x28) return this.literalString();
    if (byte === 0x5b) return this.array(depth + 1);
    if (byte !== 0x3c) return new Keyword(String.fromCharCode(byte));
    if (this.bytes[this.at] !== 0x3c) return this.hexString();
    this.at++;
    return this.dictionary(">>", depth + 1);
  }

  /** Entries up to `end`, which is `>>` for a dictionary and `ID` for an inline image. */
  dictionary(end: string, depth: number): Dict {
    const dict = new Dict();
    while (!this.takes(end)) {
      const key = this.item(depth);
      if (typeof key !== "string") this.irregular = true;
      else if (this.takes(end)) break;
      else {
        const value = this.item(depth);
        if (value !== null) dict.set(key, value);
      }
    }
    return dict;
  }

  private array(depth: number): Value[] {
    const items: Value[] = [];
    for (this.skipSpace(); this.bytes[this.at] !== 0x5d; this.skipSpace()) items.push(this.item(depth));
    this.at++;
    return items;
  }

  private item(depth: number): Value {
    const token = this.next(depth);
    if (token === undefined) throw new Unreadable("the data ends inside an object");
    if (!(token instanceof Keyword)) return token;
    if (token.word === "endobj" || token.word === "stream") throw new Unreadable("an object is not closed");
    this.irregular = true;
    return null;
  }

  private word(): Keyword {
    const { bytes, at: start } = this;
    let end = start;
    let hash = 0;
    while (end < bytes.length && isRegular(bytes[end]))
      hash = (hash * 37 + (bytes[end++] ?? 0)) & (RECENT_WORDS.length - 1);
    this.at = end;
    const recent = RECENT_WORDS[hash];
    if (recent?.word.length === end - start && spells(bytes, start, recent.word)) return recent;
    const keyword = new Keyword(bytes.toString("latin1", start, end));
    if (end - start <= LONGEST_KEPT_WORD) RECENT_WORDS[hash] = keyword;
    return keyword;
  }

  private name(): string {
    const { word } = this.word();
    if (!word.includes("#")) return word;
    return word.replace(/#([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  }

  private keywordOrLiteral(): Value | Keyword {
    const keyword = this.word();
    const { word } = keyword;
    return word.length > 3 && LITERALS.has(word) ? (LITERALS.get(word) ?? null) : keyword;
  }

  private number(): Value {
    const { bytes } = this;
    const first = bytes[this.at];
    let at = first === 0x2d || first === 0x2b ? this.at + 1 : this.at;
    let mantissa = 0;
    let digits = 0;
    let scale = 0;
    for (let byte = bytes[at]; isDigit(byte) || (byte === 0x2e && scale === 0); byte = bytes[++at]) {
      if (byte === 0x2e) scale = 1;
      else {
        mantissa = mantissa * 10 + byte - 0x30;
        scale *= 10;
        digits++;
      }
    }
    if (digits === 0 || digits > 15 || isRegular(bytes[at])) return this.unusualNumber();
    this.at = at;
    if (this.references && scale === 0 && isDigit(first) && this.takesRestOfReference()) return new Ref(mantissa);
    return (first === 0x2d ? 0 - mantissa : mantissa) / (scale || 1);
  }

  private takesRestOfReference(): boolean {
    const start = this.at;
    if (this.integer() !== undefined && this.takes("R") && !isRegular(this.bytes[this.at])) return true;
    this.at = start;
    return false;
  }

  private unusualNumber(): number {
    const start = this.at;
    const { word } = this.word();
    if (word.length < 60 && /^[-+]?(\d+\.?\d*|\.\d+)$/.test(word)) return Number(word);
    this.irregular = true;
    // Such as `--5`, `1.2.3`, or a number that runs into the next word.
    const [numeral = ""] = /^[-+.\d]+/.exec(word) ?? [];
    this.at = start + numeral.length;
    return Number.parseFloat(numeral.slice(0, 40).replace(/^-+/, "-")) || 0;
  }

  private hexString(): Buffer {
    const { bytes } = this;
    let end = this.at;
    while (end < bytes.length && bytes[end] !== 0x3e) end++;
    this.soughtToEnd ||= end >= bytes.length;
    if (end >= bytes.length) throw new Unreadable("a string is not closed");
    const start = this.at;
    this.at = end + 1;
    return fromHex(bytes, start, end);
  }

  private literalString(): Buffer {
    const { bytes } = this;
    const start = this.at;
    let isPlain = true;
    for (let open = 1; open > 0; this.at++) {
      const byte = bytes[this.at];
      if (byte === undefined) throw new Unreadable("a string is not closed");
      if (byte === 0x28) open++;
      else if (byte === 0x29) open--;
      else if (byte === 0x5c) {
        isPlain = false;
        this.at++;
      }
    }
    // The standard turns a bare carriage return into a line feed, but viewers do not, and glyph 13 relies on that.
    const end = this.at - 1;
    if (!isPlain) return unescaped(bytes, start, end);
    if (end - start <= SHORT_STRING) return shortCopy(bytes, start, end);
    return this.copiesStrings ? Buffer.from(bytes.subarray(start, end)) : bytes.subarray(start, end);
  }
}

function spells(bytes: Buffer, at: number, word: string): boolean {
  for (let index = 0; index < word.length; index++) if (bytes[at + index] !== word.charCodeAt(index)) return false;
  return true;
}

keepCompiledFor(() => new Lexer(Buffer.of()));
