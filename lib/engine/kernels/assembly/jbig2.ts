// ITU-T T.88: the arithmetic coding of a generic region, with template 0 and its usual adaptive pixels.
import { Bytes, doubled, Ints, zeros } from "./arrays";

/** Table E.1, for each state: the chance of the less likely symbol, and the next state after either symbol. */
const CHANCES: Ints = [
  0x5601, 0x3401, 0x1801, 0x0ac1, 0x0521, 0x0221, 0x5601, 0x5401, 0x4801, 0x3801, 0x3001, 0x2401, 0x1c01, 0x1601,
  0x5601, 0x5401, 0x5101, 0x4801, 0x3801, 0x3401, 0x3001, 0x2801, 0x2401, 0x2201, 0x1c01, 0x1801, 0x1601, 0x1401,
  0x1201, 0x1101, 0x0ac1, 0x09c1, 0x08a1, 0x0521, 0x0441, 0x02a1, 0x0221, 0x0141, 0x0111, 0x0085, 0x0049, 0x0025,
  0x0015, 0x0009, 0x0005, 0x0001, 0x5601,
];
const AFTER_LIKELY: Bytes = [
  1, 2, 3, 4, 5, 38, 7, 8, 9, 10, 11, 12, 13, 29, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
  32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 45, 46,
];
const AFTER_UNLIKELY: Bytes = [
  1, 6, 9, 12, 29, 33, 6, 14, 14, 14, 17, 18, 20, 21, 14, 14, 15, 16, 17, 18, 19, 19, 20, 21, 22, 23, 24, 25, 26, 27,
  28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 46,
];
/** A bit for each state in which an unlikely symbol becomes the likely one. */
const SWITCHING_STATES: i64 = (1 << 0) | (1 << 6) | (1 << 14);
const REPEATED_ROW_CONTEXT = 0x9b25;

/** Codes rows of a PDF's one-bit samples. A row that repeats the one above takes one decision. */
export function codeGenericRegion(rows: Bytes, width: i32, height: i32): Bytes {
  const rowBytes = (width + 7) >> 3;
  const coder = new ArithmeticCoder();
  // Each row has a spare byte, since pixels past the right edge are white.
  let row = zeros<u8>(rowBytes + 1);
  let above = zeros<u8>(rowBytes + 1);
  let twoAbove = zeros<u8>(rowBytes + 1);
  const inLastByte = 0xff << (8 * rowBytes - width);
  for (let y = 0, wasRepeat = false; y < height; y++) {
    const spare = twoAbove;
    twoAbove = above;
    above = row;
    row = spare;
    // In JBIG2 a set bit is black, but a PDF's black sample is 0, so invert.
    for (let at = 0; at < rowBytes; at++) row[at] = ~rows[y * rowBytes + at];
    row[rowBytes - 1] &= u8(inLastByte);
    const isRepeat = memory.compare(changetype<usize>(row), changetype<usize>(above), rowBytes) === 0;
    coder.put(REPEATED_ROW_CONTEXT, i32(isRepeat !== wasRepeat));
    wasRepeat = isRepeat;
    if (!isRepeat) codeRow(coder, row, above, twoAbove, width);
  }
  return coder.finish();
}

/** A pixel's context is the five pixels two rows up, the seven one row up, and the four before it. */
function codeRow(coder: ArithmeticCoder, row: Bytes, above: Bytes, twoAbove: Bytes, width: i32): void {
  // `far`, `near` and `here` each hold three bytes of their row: the previous, the current and the next.
  let far = i32(twoAbove[0]);
  let near = i32(above[0]);
  let here = i32(row[0]);
  let blanks = 0;
  for (let at = 1, left = width; left > 0; at++, left -= 8) {
    far = ((far << 8) | twoAbove[at]) & 0xffffff;
    near = ((near << 8) | above[at]) & 0xffffff;
    here = ((here << 8) | row[at]) & 0xffffff;
    const count = min(8, left);
    // Most of a page is white pixels with an all-white context, which are coded a run at a time.
    if (((far | near | here) & 0x0fffe0) === 0) {
      blanks += count;
      continue;
    }
    coder.putBlanks(blanks);
    blanks = 0;
    for (let bit = 15; bit > 15 - count; bit--) {
      const context = (((far >> (bit - 2)) & 0x1f) << 11) | (((near >> (bit - 3)) & 0x7f) << 4);
      coder.put(context | ((here >> (bit + 1)) & 0xf), (here >> bit) & 1);
    }
  }
  coder.putBlanks(blanks);
}

/** The MQ coder of annex E. */
class ArithmeticCoder {
  /** For each context: its state in the high bits, and its more probable symbol in the lowest bit. */
  private readonly contexts: Bytes = zeros<u8>(1 << 16);
  /** The first byte is not part of the result. */
  private bytes: Bytes = zeros<u8>(1 << 16);
  private last: i32 = 0;
  private interval: i32 = 0x8000;
  private code: i32 = 0;
  private shiftsLeft: i32 = 12;

  put(context: i32, bit: i32): void {
    const known = i32(this.contexts[context]);
    const state = known >> 1;
    const chance = CHANCES[state];
    const isLikely = bit === (known & 1);
    this.interval -= chance;
    if (isLikely === this.interval >= chance) this.code += chance;
    else this.interval = chance;
    if (this.interval & 0x8000) return;
    const switches = isLikely ? 0 : i32(SWITCHING_STATES >> state) & 1;
    const next = (i32(isLikely ? AFTER_LIKELY[state] : AFTER_UNLIKELY[state]) << 1) | ((known & 1) ^ switches);
    this.contexts[context] = u8(next);
    while (!(this.interval & 0x8000)) {
      this.interval <<= 1;
      this.code <<= 1;
      if (--this.shiftsLeft === 0) this.emit();
    }
  }

  /** The same as calling `put(0, 0)` `count` times. */
  putBlanks(count: i32): void {
    for (let left = count; left > 0; left--) {
      const known = i32(this.contexts[0]);
      const chance = CHANCES[known >> 1];
      // The more probable symbol only narrows the interval, so skip ahead to the next renormalisation.
      const quiet = known & 1 ? 0 : min(left - 1, (this.interval - 0x8000) / chance);
      this.interval -= quiet * chance;
      this.code += quiet * chance;
      left -= quiet;
      this.put(0, 0);
    }
  }

  finish(): Bytes {
    const top = this.code + this.interval;
    this.code |= 0xffff;
    if (this.code >= top) this.code -= 0x8000;
    for (let flush = 0; flush < 2; flush++) {
      this.code <<= this.shiftsLeft;
      this.emit();
    }
    if (this.bytes[this.last] !== 0xff) this.append(0xff);
    this.append(0xac);
    return this.bytes.slice<Bytes>(1, this.last + 1);
  }

  private emit(): void {
    if (this.bytes[this.last] !== 0xff && this.code >= 0x8000000) {
      this.bytes[this.last]++;
      this.code &= 0x7ffffff;
    }
    // After 0xFF a byte holds seven bits, so that a carry stops there.
    const shift = this.bytes[this.last] === 0xff ? 20 : 19;
    this.append(this.code >>> shift);
    this.code &= (1 << shift) - 1;
    this.shiftsLeft = 27 - shift;
  }

  private append(byte: i32): void {
    if (++this.last === this.bytes.length) this.bytes = doubled(this.bytes);
    this.bytes[this.last] = u8(byte);
  }
}
