import { addressOf, Bytes, doubled, Ints, unset } from "../arrays";
import { MAX_MATCH, MIN_MATCH, matchToken, WINDOW } from "./symbols";

const MAX_DEPTH = 16;
/** The trees order positions by this many bytes. A match this long is taken without searching inside it. */
const COMPARED = 80;
const HASHED_BYTES = 4;
const HASH_FACTOR: i32 = 0x9e3779b1;

/**
 * Keeps the window's positions in binary search trees, one for each hash of four bytes, newest at the root. A
 * three-byte match pays only if it is near, so only the latest position of each three-byte hash is kept.
 */
export class MatchFinder {
  /** For each position from `start` on, matches of rising length: `tokens` from `firsts[i]` up to `firsts[i + 1]`. */
  start: i32 = 0;
  readonly firsts: Ints;
  tokens: Ints;
  private readonly data: Bytes;
  private readonly hashShift: i32;
  private readonly roots: Ints;
  private readonly latestOfThree: Ints;
  private readonly children: Ints;

  /** `longestRange` is the most that one call of `find` will cover. */
  constructor(data: Bytes, longestRange: i32) {
    const hashBits = min(16, 32 - clz(data.length));
    this.data = data;
    this.hashShift = 32 - hashBits;
    this.roots = unset<i32>(1 << hashBits).fill(-WINDOW);
    this.latestOfThree = unset<i32>(1 << hashBits).fill(-WINDOW);
    this.children = unset<i32>(2 * min(WINDOW, data.length));
    this.firsts = unset<i32>(longestRange + 1);
    this.tokens = unset<i32>(3 * longestRange + MAX_DEPTH);
  }

  /** Call with consecutive ranges. */
  find(start: i32, end: i32): void {
    const firsts = this.firsts;
    const lastHashed = this.data.length - HASHED_BYTES;
    this.start = start;
    firsts[0] = 0;
    for (let at = start, count = 0, skipped = 0; at < end; at++) {
      if (count + MAX_DEPTH >= this.tokens.length) this.tokens = doubled(this.tokens);
      const next = skipped > COMPARED || at > lastHashed ? count : this.insert(at, count);
      if (skipped > 0) skipped--;
      else if (next > count) {
        count = next;
        const longest = this.tokens[count - 1] >>> 16;
        if (longest >= COMPARED) skipped = longest - 1;
      }
      firsts[at - start + 1] = count;
    }
  }

  /**
   * Makes `at` the root of its tree. Each longer match found on the way down is appended to `tokens`, from index
   * `count`. Returns the new count.
   */
  private insert(at: i32, count: i32): i32 {
    const data = this.data;
    const children = this.children;
    const tokens = this.tokens;
    const word = load<i32>(addressOf(data, at));
    const shortHash = ((word << 8) * HASH_FACTOR) >>> this.hashShift;
    const latest = this.latestOfThree[shortHash];
    this.latestOfThree[shortHash] = at;
    if (at - latest < WINDOW && (load<i32>(addressOf(data, latest)) ^ word) << 8 === 0)
      tokens[count++] = matchToken(MIN_MATCH, at - latest);

    const hash = (word * HASH_FACTOR) >>> this.hashShift;
    const most = min(MAX_MATCH, data.length - at);
    const limit = min(COMPARED, most);
    let node = this.roots[hash];
    this.roots[hash] = at;
    let lesser = 2 * (at & (WINDOW - 1));
    let greater = lesser + 1;
    let lesserLength = 0;
    let greaterLength = 0;
    let longest = MIN_MATCH;
    for (let depth = MAX_DEPTH; depth > 0 && at - node < WINDOW; depth--) {
      const slot = 2 * (node & (WINDOW - 1));
      const length = commonLength(addressOf(data, node), addressOf(data, at), min(lesserLength, greaterLength), most);
      if (length >= limit) {
        tokens[count++] = matchToken(min(length, most), at - node);
        children[lesser] = children[slot];
        children[greater] = children[slot + 1];
        return count;
      }
      if (length > longest) {
        longest = length;
        tokens[count++] = matchToken(length, at - node);
      }
      if (data[node + length] < data[at + length]) {
        children[lesser] = node;
        lesser = slot + 1;
        lesserLength = length;
        node = children[lesser];
      } else {
        children[greater] = node;
        greater = slot;
        greaterLength = length;
        node = children[greater];
      }
    }
    children[lesser] = -WINDOW;
    children[greater] = -WINDOW;
    return count;
  }
}

/** Compares 16 bytes at a time, after the `known` that are equal. The result may pass `most` by up to 15. */
function commonLength(one: usize, other: usize, known: i32, most: i32): i32 {
  let length = known;
  let equal: i32;
  do {
    equal = ctz(~i8x16.bitmask(i8x16.eq(v128.load(one + length), v128.load(other + length))));
    length += equal;
  } while (equal === 16 && length < most);
  return length;
}
