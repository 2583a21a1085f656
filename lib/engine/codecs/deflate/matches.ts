import { keepCompiledFor } from "../../keep-compiled.ts";
import { MAX_MATCH, MIN_MATCH, matchToken, WINDOW } from "./symbols.ts";

const MAX_DEPTH = 16;
/** The trees order positions by this many bytes. A match this long is taken without searching inside it. */
const COMPARED = 80;
/** Bytes are hashed and compared four at a time. */
const WORD = 4;
const HASH_FACTOR = 0x9e3779b1 | 0;

/** For each position from `start` on, matches of rising length: `tokens` from `firsts[i]` up to `firsts[i + 1]`. */
export interface Matches {
  start: number;
  firsts: Uint32Array;
  tokens: Uint32Array;
}

/**
 * Keeps the window's positions in binary search trees, one for each hash of four bytes, newest at the root. A
 * three-byte match pays only if it is near, so only the latest position of each three-byte hash is kept.
 */
export class MatchFinder {
  private readonly size: number;
  /** The data, and room to read a whole word at its end. */
  private readonly words: DataView;
  private readonly hashShift: number;
  private readonly roots: Int32Array;
  private readonly latestOfThree: Int32Array;
  private readonly children: Int32Array;
  private tokens: Uint32Array;

  constructor(data: Buffer) {
    const padded = new Uint8Array(data.length + WORD);
    padded.set(data);
    const hashBits = Math.min(16, 32 - Math.clz32(data.length));
    this.size = data.length;
    this.words = new DataView(padded.buffer);
    this.hashShift = 32 - hashBits;
    this.roots = new Int32Array(1 << hashBits).fill(-WINDOW);
    this.latestOfThree = this.roots.slice();
    this.children = new Int32Array(2 * Math.min(WINDOW, data.length));
    this.tokens = new Uint32Array(2 * Math.min(data.length, 8 * WINDOW) + MAX_DEPTH);
  }

  /** Call with consecutive ranges. Each result is valid only until the next call. */
  find(start: number, end: number): Matches {
    const firsts = new Uint32Array(end - start + 1);
    for (let at = start, count = 0, skipped = 0; at < end; at++) {
      if (count + MAX_DEPTH >= this.tokens.length) this.grow();
      const next = skipped > COMPARED || at + WORD > this.size ? count : this.insert(at, count);
      if (skipped > 0) skipped--;
      else if (next > count) {
        count = next;
        const longest = (this.tokens[count - 1] ?? 0) >>> 16;
        if (longest >= COMPARED) skipped = longest - 1;
      }
      firsts[at - start + 1] = count;
    }
    return { start, firsts, tokens: this.tokens };
  }

  private grow(): void {
    const tokens = new Uint32Array(this.tokens.length * 2);
    tokens.set(this.tokens);
    this.tokens = tokens;
  }

  /**
   * Makes `at` the root of its tree. Each longer match found on the way down is appended to `tokens`, from index
   * `count`. Returns the new count.
   */
  private insert(at: number, count: number): number {
    const { words, children, roots, latestOfThree, tokens, hashShift } = this;
    const word = words.getInt32(at, true);
    const shortHash = Math.imul(word << 8, HASH_FACTOR) >>> hashShift;
    const latest = latestOfThree[shortHash] ?? -WINDOW;
    latestOfThree[shortHash] = at;
    if (at - latest < WINDOW && (words.getInt32(latest, true) ^ word) << 8 === 0)
      tokens[count++] = matchToken(MIN_MATCH, at - latest);

    const hash = Math.imul(word, HASH_FACTOR) >>> hashShift;
    const most = Math.min(MAX_MATCH, this.size - at);
    const limit = Math.min(COMPARED, most);
    let node = roots[hash] ?? -WINDOW;
    roots[hash] = at;
    let lesser = 2 * (at & (WINDOW - 1));
    let greater = lesser + 1;
    let lesserLength = 0;
    let greaterLength = 0;
    let longest = MIN_MATCH;
    for (let depth = MAX_DEPTH; depth > 0 && at - node < WINDOW; depth--) {
      const slot = 2 * (node & (WINDOW - 1));
      let length = Math.min(lesserLength, greaterLength);
      // Read big-endian, so that words compare as their bytes do.
      let theirs = words.getInt32(node + length);
      let ours = words.getInt32(at + length);
      while (theirs === ours && length + WORD < most) {
        length += WORD;
        theirs = words.getInt32(node + length);
        ours = words.getInt32(at + length);
      }
      length += Math.clz32(theirs ^ ours) >> 3;
      if (length >= limit) {
        tokens[count++] = matchToken(Math.min(length, most), at - node);
        children[lesser] = children[slot] ?? -WINDOW;
        children[greater] = children[slot + 1] ?? -WINDOW;
        return count;
      }
      if (length > longest) {
        longest = length;
        tokens[count++] = matchToken(length, at - node);
      }
      if (theirs >>> 0 < ours >>> 0) {
        children[lesser] = node;
        lesser = slot + 1;
        lesserLength = length;
        node = children[lesser] ?? -WINDOW;
      } else {
        children[greater] = node;
        greater = slot;
        greaterLength = length;
        node = children[greater] ?? -WINDOW;
      }
    }
    children[lesser] = children[greater] = -WINDOW;
    return count;
  }
}

keepCompiledFor(new MatchFinder(Buffer.of(0)));
