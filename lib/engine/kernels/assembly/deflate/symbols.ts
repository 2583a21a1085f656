// The alphabets of RFC 1951, section 3.2.5.
import { cleared, Floats, Ints } from "../arrays";

export const MIN_MATCH = 3;
export const MAX_MATCH = 258;
export const WINDOW = 32768;
export const END_OF_BLOCK = 256;
/** One table counts both alphabets: literals and lengths first, and distances from here on. */
export const FIRST_DISTANCE = 288;
export const SYMBOLS = FIRST_DISTANCE + 30;

/** A literal's token is its byte. A match's token has the length in the high 16 bits, the distance in the low 16. */
export function matchToken(length: i32, distance: i32): i32 {
  return (length << 16) | distance;
}

export function tokenLength(token: i32): i32 {
  return max(1, token >>> 16);
}

export function lengthExtraBits(length: i32): i32 {
  return length === MAX_MATCH ? 0 : max(0, 29 - clz(length - 3));
}

export function distanceExtraBits(distance: i32): i32 {
  return max(0, 30 - clz(distance - 1));
}

export function lengthSymbol(length: i32): i32 {
  const extra = lengthExtraBits(length);
  return length === MAX_MATCH ? 285 : 257 + 4 * extra + ((length - 3) >> extra);
}

export function distanceSymbol(distance: i32): i32 {
  const extra = distanceExtraBits(distance);
  return FIRST_DISTANCE + 2 * extra + ((distance - 1) >> extra);
}

/** Fills `counts` from the tokens between `from` and `to`, and returns it. */
export function countSymbols(tokens: Ints, from: i32, to: i32, counts: Ints): Ints {
  cleared(counts);
  for (let at = from; at < to; at++) {
    const token = tokens[at];
    const symbol = token < 256 ? token : lengthSymbol(token >>> 16);
    counts[symbol]++;
    if (token < 256) continue;
    const distance = distanceSymbol(token & 0xffff);
    counts[distance]++;
  }
  counts[END_OF_BLOCK] = 1;
  return counts;
}

/** Fills `bits` with the ideal length of each symbol's code. A symbol that has not occurred gets a high cost. */
export function idealBits(counts: Ints, bits: Floats): Floats {
  fillIdealBits(bits, counts, 0, FIRST_DISTANCE);
  fillIdealBits(bits, counts, FIRST_DISTANCE, SYMBOLS);
  return bits;
}

function fillIdealBits(bits: Floats, counts: Ints, from: i32, to: i32): void {
  let sum = 2;
  for (let symbol = from; symbol < to; symbol++) sum += counts[symbol];
  const whole = Math.log2(sum);
  for (let symbol = from; symbol < to; symbol++) {
    const count = counts[symbol];
    bits[symbol] = f32(count === 0 ? whole + 1 : Math.max(1, whole - Math.log2(count)));
  }
}
