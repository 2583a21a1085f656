import { Bytes, cleared, Floats, IntList, Ints, unset } from "../arrays";
import { BlockWriter } from "./blocks";
import { MatchFinder } from "./matches";
import {
  countSymbols,
  distanceExtraBits,
  distanceSymbol,
  idealBits,
  lengthExtraBits,
  lengthSymbol,
  MAX_MATCH,
  MIN_MATCH,
  matchToken,
  SYMBOLS,
  tokenLength,
} from "./symbols";

const SEGMENT = 256 * 1024;
const TOKENS_A_CHUNK = 768;
/** Every match length up to this is tried, then only the full length: a cut pays only near a match's start. */
const EVERY_LENGTH_UP_TO = 16;
/** Costs are fixed-point integers, which add faster than floats. */
const COST_OF_A_BIT = 16;
/** A cost's low bits hold the length of its match, or 0 for a literal, so that the least cost names its choice. */
const LENGTH_BITS: i32 = 9;
const LENGTH_MASK: i32 = (1 << LENGTH_BITS) - 1;
const EXTRA_BIT: i32 = COST_OF_A_BIT << LENGTH_BITS;
/** Shorter data gets one more pass. */
const SHORT = 16_384;

/** Raw deflate data, in blocks that each have Huffman codes of their own. */
export function deflateBlocks(data: Bytes): Bytes {
  const longest = min(SEGMENT, data.length);
  const finder = new MatchFinder(data, longest);
  const paths = new PathFinder(data, finder, longest);
  const writer = new BlockWriter(data.length);
  const guessed = unset<i32>(longest);
  const tokens = unset<i32>(longest);
  const counts = unset<i32>(SYMBOLS);
  const bits = unset<f32>(SYMBOLS);
  for (let start = 0; start < data.length; start += SEGMENT) {
    const end = min(data.length, start + SEGMENT);
    finder.find(start, end);
    const ends = blockEnds(guessed, paths.cheapest(start, end, firstGuess(data, start, end, counts, bits), guessed));
    for (let block = 0, first = 0, from = start; block < ends.length; first = ends[block++]) {
      let to = from;
      for (let at = first; at < ends[block]; at++) to += tokenLength(guessed[at]);
      let count = paths.cheapest(from, to, idealBits(countSymbols(guessed, first, ends[block], counts), bits), tokens);
      if (data.length < SHORT)
        count = paths.cheapest(from, to, idealBits(countSymbols(tokens, 0, count, counts), bits), tokens);
      writer.write(tokens, count, to === data.length);
      from = to;
    }
  }
  return writer.finish();
}

function firstGuess(data: Bytes, from: i32, to: i32, counts: Ints, bits: Floats): Floats {
  cleared(counts);
  for (let at = from; at < to; at++) counts[data[at]]++;
  idealBits(counts, bits);
  for (let symbol = 0; symbol < SYMBOLS; symbol++) bits[symbol] = symbol < 256 ? bits[symbol] + 1 : 5;
  return bits;
}

class PathFinder {
  private readonly data: Bytes;
  private readonly matches: MatchFinder;
  private readonly costToEnd: Ints;
  private readonly costs: Ints = unset<i32>(SYMBOLS);
  private readonly lengthCosts: Ints = unset<i32>(MAX_MATCH + 1);

  constructor(data: Bytes, matches: MatchFinder, longestRange: i32) {
    this.data = data;
    this.matches = matches;
    this.costToEnd = unset<i32>(longestRange + 1);
  }

  /**
   * Fills `choices` with the tokens that encode the data from `from` up to `to` in the fewest bits, given each symbol's
   * cost in `bits`. Returns how many there are.
   */
  cheapest(from: i32, to: i32, bits: Floats, choices: Ints): i32 {
    const data = this.data;
    const firsts = this.matches.firsts;
    const tokens = this.matches.tokens;
    const costToEnd = this.costToEnd;
    const costs = this.costs;
    const lengthCosts = this.lengthCosts;
    for (let symbol = 0; symbol < SYMBOLS; symbol++)
      costs[symbol] = i32(COST_OF_A_BIT * f64(bits[symbol]) + 0.5) << LENGTH_BITS;
    for (let length = MIN_MATCH; length <= MAX_MATCH; length++)
      lengthCosts[length] = costs[lengthSymbol(length)] + EXTRA_BIT * lengthExtraBits(length) + length;

    const size = to - from;
    const offset = from - this.matches.start;
    costToEnd[size] = 0;
    for (let at = size - 1, next = 0; at >= 0; at--) {
      // Relative to the next position's cost, since the costs to the end wrap around.
      let least = costs[data[from + at]];
      let length = MIN_MATCH;
      for (let match = firsts[offset + at], last = firsts[offset + at + 1]; match < last; match++) {
        const distance = tokens[match] & 0xffff;
        const longest = min(tokens[match] >>> 16, size - at);
        const base = costs[distanceSymbol(distance)] + EXTRA_BIT * distanceExtraBits(distance) - next;
        if (length > longest) continue;
        least = min(least, base + lengthCosts[longest] + costToEnd[at + longest]);
        for (const end = min(longest - 1, EVERY_LENGTH_UP_TO); length <= end; length++)
          least = min(least, base + lengthCosts[length] + costToEnd[at + length]);
        length = longest + 1;
      }
      next += least & ~LENGTH_MASK;
      costToEnd[at] = next;
      choices[at] = least & LENGTH_MASK;
    }
    let count = 0;
    for (let at = 0; at < size; at += tokenLength(choices[count++])) {
      const length = choices[at];
      let match = firsts[offset + at];
      while (length > 0 && tokens[match] >>> 16 < length) match++;
      choices[count] = length > 0 ? matchToken(length, tokens[match] & 0xffff) : i32(data[from + at]);
    }
    return count;
  }
}

/** Ends a block wherever the symbol frequencies change enough to pay for a new Huffman table. */
function blockEnds(tokens: Ints, count: i32): Ints {
  const ends = new IntList();
  const each = unset<f32>(SYMBOLS);
  let block = countSymbols(tokens, 0, min(count, TOKENS_A_CHUNK), unset<i32>(SYMBOLS));
  let next = unset<i32>(SYMBOLS);
  let blockBits = estimatedBits(block, each);
  for (let at = TOKENS_A_CHUNK; at < count; at += TOKENS_A_CHUNK) {
    const nextBits = estimatedBits(countSymbols(tokens, at, min(count, at + TOKENS_A_CHUNK), next), each);
    for (let symbol = 0; symbol < SYMBOLS; symbol++) block[symbol] += next[symbol];
    const joinedBits = estimatedBits(block, each);
    const isApart = blockBits + nextBits < joinedBits;
    blockBits = isApart ? nextBits : joinedBits;
    if (!isApart) continue;
    ends.push(at);
    const spare = block;
    block = next;
    next = spare;
  }
  ends.push(count);
  return ends.finish();
}

/** The bits of a block of these symbols, including its Huffman table. `each` is room to work in. */
function estimatedBits(counts: Ints, each: Floats): f64 {
  idealBits(counts, each);
  let bits = 80.0;
  for (let symbol = 0; symbol < SYMBOLS; symbol++)
    if (counts[symbol] > 0) bits += counts[symbol] * f64(each[symbol]) + 3.5;
  return bits;
}
