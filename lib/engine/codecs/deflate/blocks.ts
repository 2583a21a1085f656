import { keepCompiledFor } from "../../keep-compiled.ts";
import { huffmanLengths } from "../huffman-lengths.ts";
import {
  countSymbols,
  distanceExtraBits,
  distanceSymbol,
  END_OF_BLOCK,
  FIRST_DISTANCE,
  lengthExtraBits,
  lengthSymbol,
  SYMBOLS,
} from "./symbols.ts";

// From RFC 1951, section 3.2.7.
const HEADER_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const REPEATS = [
  { symbol: 18, ofZero: true, least: 11, bits: 7 },
  { symbol: 17, ofZero: true, least: 3, bits: 3 },
  { symbol: 16, ofZero: false, least: 3, bits: 2 },
];
const DYNAMIC = 2;

/** Writes deflate blocks, each with Huffman codes of its own. */
export class BlockWriter {
  private readonly bytes: Buffer;
  private length = 0;
  private held = 0;
  private heldBits = 0;

  constructor(inputBytes: number) {
    this.bytes = Buffer.allocUnsafe(inputBytes * 2 + 1024);
  }

  write(tokens: Uint32Array, isLast: boolean): void {
    const counts = countSymbols(tokens);
    const main = codeLengths(counts.subarray(0, FIRST_DISTANCE), 15);
    const distances = codeLengths(counts.subarray(FIRST_DISTANCE), 15);
    this.put(Number(isLast) | (DYNAMIC << 1), 3);
    this.writeHeader(trimmed(main, 257), trimmed(distances, 1));
    const lengths = new Uint8Array(main.concat(distances));
    const codes = new Uint16Array(SYMBOLS);
    codes.set(codesFor(main));
    codes.set(codesFor(distances), FIRST_DISTANCE);
    this.writeTokens(tokens, codes, lengths);
    this.put(codes[END_OF_BLOCK] ?? 0, lengths[END_OF_BLOCK] ?? 0);
  }

  private writeTokens(tokens: Uint32Array, codes: Uint16Array, lengths: Uint8Array): void {
    for (let at = 0; at < tokens.length; at++) {
      const token = tokens[at] ?? 0;
      const length = token >>> 16;
      const first = length === 0 ? token : lengthSymbol(length);
      this.put(codes[first] ?? 0, lengths[first] ?? 0);
      if (length === 0) continue;
      const distance = token & 0xffff;
      const second = distanceSymbol(distance);
      this.put(length - 3, lengthExtraBits(length));
      this.put(codes[second] ?? 0, lengths[second] ?? 0);
      this.put(distance - 1, distanceExtraBits(distance));
    }
  }

  finish(): Buffer {
    this.put(0, 7);
    return this.bytes.subarray(0, this.length);
  }

  private writeHeader(main: number[], distances: number[]): void {
    const runs = runLengthCoded(main.concat(distances));
    const counts = new Uint32Array(HEADER_ORDER.length);
    for (const { symbol } of runs) counts[symbol] = (counts[symbol] ?? 0) + 1;
    const lengths = codeLengths(counts, 7);
    const codes = codesFor(lengths);
    const listed = trimmed(
      HEADER_ORDER.map((symbol) => lengths[symbol] ?? 0),
      4,
    );
    this.put(main.length - 257, 5);
    this.put(distances.length - 1, 5);
    this.put(listed.length - 4, 4);
    for (const length of listed) this.put(length, 3);
    for (const { symbol, extra, bits } of runs) {
      this.put(codes[symbol] ?? 0, lengths[symbol] ?? 0);
      this.put(extra, bits);
    }
  }

  /** Writes the low `bits` bits of `value`. */
  private put(value: number, bits: number): void {
    this.held |= (value & ((1 << bits) - 1)) << this.heldBits;
    for (this.heldBits += bits; this.heldBits >= 8; this.heldBits -= 8) {
      this.bytes[this.length++] = this.held;
      this.held >>>= 8;
    }
  }
}

const trimmed = (lengths: number[], least: number) =>
  lengths.slice(0, Math.max(least, lengths.findLastIndex(Boolean) + 1));

interface Run {
  symbol: number;
  extra: number;
  bits: number;
}

function runLengthCoded(lengths: number[]): Run[] {
  const runs: Run[] = [];
  for (let at = 0; at < lengths.length; ) {
    const length = lengths[at] ?? 0;
    let run = 1;
    while (lengths[at + run] === length) run++;
    const repeat = REPEATS.find(
      ({ ofZero, least }) => run >= least && (ofZero ? length === 0 : lengths[at - 1] === length),
    );
    const taken = repeat ? Math.min(run, repeat.least + 2 ** repeat.bits - 1) : 1;
    runs.push({ symbol: repeat?.symbol ?? length, extra: taken - (repeat?.least ?? 1), bits: repeat?.bits ?? 0 });
    at += taken;
  }
  return runs;
}

function codeLengths(counts: Uint32Array, limit: number): number[] {
  const used: number[] = [];
  for (let symbol = 0; symbol < counts.length; symbol++) if (counts[symbol]) used.push(symbol);
  // Some inflaters refuse a code with fewer than two symbols.
  for (let spare = 0; used.length < 2; spare++) if (!used.includes(spare)) used.push(spare);
  return huffmanLengths(counts, used, limit);
}

/** The canonical codes, with their bits reversed for a writer that starts at the low end. */
function codesFor(lengths: number[]): Uint16Array {
  const codes = new Uint16Array(lengths.length);
  for (let bits = 1, code = 0; bits <= 15; bits++, code <<= 1) {
    for (let symbol = lengths.indexOf(bits); symbol >= 0; symbol = lengths.indexOf(bits, symbol + 1), code++) {
      let reversed = 0;
      for (let bit = 0; bit < bits; bit++) reversed = (reversed << 1) | ((code >> bit) & 1);
      codes[symbol] = reversed;
    }
  }
  return codes;
}

keepCompiledFor(new BlockWriter(0));
