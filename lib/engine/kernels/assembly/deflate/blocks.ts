import { Bytes, cut, IntList, Ints, unset, zeros } from "../arrays";
import { huffmanLengths } from "../huffman-lengths";
import {
  countSymbols,
  distanceExtraBits,
  distanceSymbol,
  END_OF_BLOCK,
  FIRST_DISTANCE,
  lengthExtraBits,
  lengthSymbol,
  SYMBOLS,
} from "./symbols";

// From RFC 1951, section 3.2.7.
const HEADER_ORDER: Bytes = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const REPEAT_LAST = 16;
const FEW_ZEROS = 17;
const MANY_ZEROS = 18;
/** For those three symbols: the shortest run that each stands for, and the bits that say how much longer it is. */
const LEAST_RUN: Bytes = [3, 3, 11];
const RUN_BITS: Bytes = [2, 3, 7];
const DYNAMIC = 2;

/** Writes deflate blocks, each with Huffman codes of its own. */
export class BlockWriter {
  private readonly bytes: Bytes;
  private length: i32 = 0;
  private held: i32 = 0;
  private heldBits: i32 = 0;

  constructor(inputBytes: i32) {
    this.bytes = unset<u8>(inputBytes * 2 + 1024);
  }

  write(tokens: Ints, count: i32, isLast: bool): void {
    const counts = countSymbols(tokens, 0, count, unset<i32>(SYMBOLS));
    const main = new Code(counts.slice<Ints>(0, FIRST_DISTANCE), 15);
    const distances = new Code(counts.slice<Ints>(FIRST_DISTANCE), 15);
    this.put(i32(isLast) | (DYNAMIC << 1), 3);
    this.writeHeader(trimmed(main.lengths, 257), trimmed(distances.lengths, 1));
    for (let at = 0; at < count; at++) {
      const token = tokens[at];
      const length = token >>> 16;
      this.putSymbol(main, length === 0 ? token : lengthSymbol(length));
      if (length === 0) continue;
      const distance = token & 0xffff;
      this.put(length - 3, lengthExtraBits(length));
      this.putSymbol(distances, distanceSymbol(distance) - FIRST_DISTANCE);
      this.put(distance - 1, distanceExtraBits(distance));
    }
    this.putSymbol(main, END_OF_BLOCK);
  }

  finish(): Bytes {
    this.put(0, 7);
    return cut(this.bytes, this.length);
  }

  private writeHeader(main: Bytes, distances: Bytes): void {
    const runs = runLengthCoded(main.concat<Bytes>(distances));
    const counts = zeros<i32>(HEADER_ORDER.length);
    for (let at = 0; at < runs.length; at += 2) counts[runs[at]]++;
    const code = new Code(counts, 7);
    const ordered = unset<u8>(HEADER_ORDER.length);
    for (let at = 0; at < ordered.length; at++) ordered[at] = code.lengths[HEADER_ORDER[at]];
    const listed = trimmed(ordered, 4);
    this.put(main.length - 257, 5);
    this.put(distances.length - 1, 5);
    this.put(listed.length - 4, 4);
    for (let at = 0; at < listed.length; at++) this.put(listed[at], 3);
    for (let at = 0; at < runs.length; at += 2) {
      this.putSymbol(code, runs[at]);
      if (runs[at] >= REPEAT_LAST) this.put(runs[at + 1], RUN_BITS[runs[at] - REPEAT_LAST]);
    }
  }

  private putSymbol(code: Code, symbol: i32): void {
    this.put(code.words[symbol], code.lengths[symbol]);
  }

  /** Writes the low `bits` bits of `value`. */
  private put(value: i32, bits: i32): void {
    this.held |= (value & ((1 << bits) - 1)) << this.heldBits;
    for (this.heldBits += bits; this.heldBits >= 8; this.heldBits -= 8) {
      this.bytes[this.length++] = u8(this.held);
      this.held >>>= 8;
    }
  }
}

/** Without the zeros at its end, but at least `least` long. */
function trimmed(lengths: Bytes, least: i32): Bytes {
  let end = lengths.length;
  while (end > least && lengths[end - 1] === 0) end--;
  return lengths.slice<Bytes>(0, end);
}

/** Pairs of a header symbol and the value of its extra bits. */
function runLengthCoded(lengths: Bytes): Ints {
  const runs = new IntList();
  for (let at = 0; at < lengths.length; ) {
    const length = i32(lengths[at]);
    let run = 1;
    while (at + run < lengths.length && lengths[at + run] === length) run++;
    let symbol = length;
    if (run >= 3 && length === 0) symbol = run >= i32(LEAST_RUN[MANY_ZEROS - REPEAT_LAST]) ? MANY_ZEROS : FEW_ZEROS;
    else if (run >= 3 && at > 0 && lengths[at - 1] === length) symbol = REPEAT_LAST;
    const least = symbol < REPEAT_LAST ? 1 : i32(LEAST_RUN[symbol - REPEAT_LAST]);
    const extra = symbol < REPEAT_LAST ? 0 : min(run - least, (1 << i32(RUN_BITS[symbol - REPEAT_LAST])) - 1);
    runs.push(symbol);
    runs.push(extra);
    at += least + extra;
  }
  return runs.finish();
}

/** The canonical Huffman code for these counts. */
class Code {
  readonly lengths: Bytes;
  /** With their bits reversed, for a writer that starts at the low end. */
  readonly words: Ints;

  constructor(counts: Ints, maxBits: i32) {
    const used = new IntList();
    for (let symbol = 0; symbol < counts.length; symbol++) if (counts[symbol] > 0) used.push(symbol);
    // Some inflaters refuse a code with fewer than two symbols.
    for (let spare = 0; used.length < 2; spare++) if (counts[spare] === 0) used.push(spare);
    const lengths = huffmanLengths(counts, used.finish(), maxBits);
    const words = unset<i32>(lengths.length);
    for (let bits = 1, word = 0; bits <= maxBits; bits++, word <<= 1) {
      for (let symbol = 0; symbol < lengths.length; symbol++)
        if (lengths[symbol] === bits) words[symbol] = reversed(word++, bits);
    }
    this.lengths = lengths;
    this.words = words;
  }
}

function reversed(word: i32, bits: i32): i32 {
  let result = 0;
  for (let bit = 0; bit < bits; bit++) result = (result << 1) | ((word >> bit) & 1);
  return result;
}
