import { keepCompiledFor } from "../../keep-compiled.ts";
import type { Size } from "../../pixels/picture.ts";

// ITU-T T.88: one generic region, which codes every pixel exactly. No symbols are matched, so no digit can change.

/** Table E.1, for each state: the chance of the less likely symbol, and the next state after either symbol. */
const STATES =
  `5601 1 1,3401 2 6,1801 3 9,0ac1 4 12,0521 5 29,0221 38 33,5601 7 6,5401 8 14,4801 9 14,3801 10 14,3001 11 17,
  2401 12 18,1c01 13 20,1601 29 21,5601 15 14,5401 16 14,5101 17 15,4801 18 16,3801 19 17,3401 20 18,3001 21 19,
  2801 22 19,2401 23 20,2201 24 21,1c01 25 22,1801 26 23,1601 27 24,1401 28 25,1201 29 26,1101 30 27,0ac1 31 28,
  09c1 32 29,08a1 33 30,0521 34 31,0441 35 32,02a1 36 33,0221 37 34,0141 38 35,0111 39 36,0085 40 37,0049 41 38,
  0025 42 39,0015 43 40,0009 44 41,0005 45 42,0001 45 43,5601 46 46`
    .split(",")
    .map((row) => row.trim().split(" "));
const SWITCHING_STATES = [0, 6, 14];
const CHANCES = Uint16Array.from(STATES, ([chance = ""]) => Number.parseInt(chance, 16));
const AFTER_LIKELY = Uint8Array.from(STATES, (row) => Number(row[1]));
const AFTER_UNLIKELY = Uint8Array.from(STATES, (row) => Number(row[2]));

const [PAGE_INFORMATION, IMMEDIATE_GENERIC_REGION] = [48, 38];
const LOSSLESS_PAGE = 1;
/** Template 0, with rows that repeat the one above coded as one decision. */
const REGION_FLAGS = 0x08;
const REPEATED_ROW_CONTEXT = 0x9b25;
const USUAL_ADAPTIVE_PIXELS = Buffer.from(Int8Array.of(3, -1, -3, -1, 2, -2, -2, -2).buffer);

/** A `JBIG2Decode` stream for rows of one-bit samples. */
export function encodeJbig2(rows: Buffer, { width, height }: Size): Buffer {
  const size = [long(width), long(height), long(0), long(0)];
  const page = Buffer.concat([...size, Buffer.of(LOSSLESS_PAGE, 0, 0)]);
  const pixels = codedPixels(rows, { width, height });
  const region = Buffer.concat([...size, Buffer.of(0, REGION_FLAGS), USUAL_ADAPTIVE_PIXELS, pixels]);
  return Buffer.concat([...segment(0, PAGE_INFORMATION, page), ...segment(1, IMMEDIATE_GENERIC_REGION, region)]);
}

const long = (value: number) => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);
const segment = (number: number, type: number, data: Buffer) => [
  long(number),
  Buffer.of(type, 0, 1),
  long(data.length),
  data,
];

function codedPixels(rows: Buffer, { width, height }: Size): Buffer {
  const coder = new ArithmeticCoder(width * height);
  const rowBytes = Math.ceil(width / 8);
  const blank = () => Buffer.alloc(rowBytes + 1);
  let [row, above, twoAbove] = [blank(), blank(), blank()];
  let wasRepeat = false;
  for (let y = 0; y < height; y++) {
    [row, above, twoAbove] = [twoAbove, row, above];
    // In JBIG2 a set bit is black, but a PDF's black sample is 0, so invert. Pixels past the right edge are white.
    for (let at = 0; at < rowBytes; at++) row[at] = ~(rows[y * rowBytes + at] ?? 0);
    row[rowBytes - 1] = (row[rowBytes - 1] ?? 0) & (0xff << (8 * rowBytes - width));
    const isRepeat = row.equals(above);
    coder.put(REPEATED_ROW_CONTEXT, Number(isRepeat !== wasRepeat));
    wasRepeat = isRepeat;
    if (!isRepeat) codeRow(coder, row, above, twoAbove, width);
  }
  return coder.finish();
}

/** A pixel's context is the five pixels two rows up, the seven one row up, and the four before it. */
function codeRow(coder: ArithmeticCoder, row: Buffer, above: Buffer, twoAbove: Buffer, width: number): void {
  // `far`, `near` and `here` each hold three bytes of their row: the previous, the current and the next.
  let far = twoAbove[0] ?? 0;
  let near = above[0] ?? 0;
  let here = row[0] ?? 0;
  let blanks = 0;
  for (let at = 1, left = width; left > 0; at++, left -= 8) {
    far = ((far << 8) | (twoAbove[at] ?? 0)) & 0xffffff;
    near = ((near << 8) | (above[at] ?? 0)) & 0xffffff;
    here = ((here << 8) | (row[at] ?? 0)) & 0xffffff;
    const count = Math.min(8, left);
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
  private readonly contexts = new Uint8Array(1 << 16);
  private readonly bytes: Buffer;
  private last = 0;
  private interval = 0x8000;
  private code = 0;
  private shiftsLeft = 12;

  constructor(pixels: number) {
    this.bytes = Buffer.alloc(1024 + (pixels >> 1));
  }

  put(context: number, bit: number): void {
    const known = this.contexts[context] ?? 0;
    const state = known >> 1;
    const chance = CHANCES[state] ?? 0;
    const isLikely = bit === (known & 1);
    this.interval -= chance;
    if (isLikely === this.interval >= chance) this.code += chance;
    else this.interval = chance;
    if (this.interval & 0x8000) return;
    const switches = !isLikely && SWITCHING_STATES.includes(state);
    this.contexts[context] =
      (((isLikely ? AFTER_LIKELY : AFTER_UNLIKELY)[state] ?? 0) << 1) | ((known & 1) ^ Number(switches));
    while (!(this.interval & 0x8000)) {
      this.interval <<= 1;
      this.code <<= 1;
      if (--this.shiftsLeft === 0) this.emit();
    }
  }

  /** The same as calling `put(0, 0)` `count` times. */
  putBlanks(count: number): void {
    for (let left = count; left > 0; left--) {
      const known = this.contexts[0] ?? 0;
      const chance = CHANCES[known >> 1] ?? 0;
      // The more probable symbol only narrows the interval, so skip ahead to the next renormalisation.
      const quiet = known & 1 ? 0 : Math.min(left - 1, Math.floor((this.interval - 0x8000) / chance));
      this.interval -= quiet * chance;
      this.code += quiet * chance;
      left -= quiet;
      this.put(0, 0);
    }
  }

  finish(): Buffer {
    const top = this.code + this.interval;
    this.code |= 0xffff;
    if (this.code >= top) this.code -= 0x8000;
    for (let flush = 0; flush < 2; flush++) {
      this.code <<= this.shiftsLeft;
      this.emit();
    }
    const end = this.bytes[this.last] === 0xff ? Buffer.of(0xac) : Buffer.of(0xff, 0xac);
    return Buffer.concat([this.bytes.subarray(1, this.last + 1), end]);
  }

  private emit(): void {
    const { bytes } = this;
    if (bytes[this.last] !== 0xff && this.code >= 0x8000000) {
      bytes[this.last] = (bytes[this.last] ?? 0) + 1;
      this.code &= 0x7ffffff;
    }
    // After 0xFF a byte holds seven bits, so that a carry stops there.
    const shift = bytes[this.last] === 0xff ? 20 : 19;
    bytes[++this.last] = this.code >>> shift;
    this.code &= (1 << shift) - 1;
    this.shiftsLeft = 27 - shift;
  }
}

keepCompiledFor(new ArithmeticCoder(0));
