import { Bytes, Ints, Out, unset, Words } from "../arrays";
import { ScanCoder, sizeOf } from "./scan-coder";

const SIXTEEN_ZEROS = 0xf0;
const MAX_EMPTY_RUN = 0x7fff;
/** Stays within the limit of libjpeg's encoder. Its decoder has none, but other decoders may never have met more. */
const MAX_HELD_BITS = 900;

/** Each of `changes` is twice a DC level's difference from the one before, plus the number of its Huffman table. */
export function codeDcScan(changes: Ints, tables: Out<Bytes>): Bytes {
  const coder = new ScanCoder();
  for (let pass = 0; pass < 2; pass++) {
    if (pass === 1) coder.startWriting(tables);
    for (let at = 0; at < changes.length; at++) {
      const change = changes[at] >> 1;
      coder.put(256 * (changes[at] & 1) + sizeOf(change), change + (change >> 31), sizeOf(change));
    }
  }
  return coder.finish();
}

/** One band of a packed component. `shape` is as for `BandCoder`, and `band` is one of the results of `bestBands`. */
export function codeAcScan(entries: Ints, starts: Words, shape: Ints, band: Ints, tables: Out<Bytes>): Bytes {
  const coder = new ScanCoder();
  const bands = new BandCoder(entries, starts, shape, coder);
  for (let pass = 0; pass < 2; pass++) {
    if (pass === 1) coder.startWriting(tables);
    bands.code(band[0], band[1], band[2], band[3] !== 0, 1);
  }
  return coder.finish();
}

export class BandCoder {
  private readonly entries: Ints;
  private readonly starts: Words;
  private readonly shape: Ints;
  private readonly sink: ScanCoder;
  private emptyRun: i32 = 0;
  /**
   * Buffered correction bits of levels that are already non-zero. They are written after the next symbol, except that
   * the first `heldForRun` follow the symbol that ends the run of empty blocks.
   */
  private readonly held: Bytes = unset<u8>(MAX_HELD_BITS + 64);
  private heldCount: i32 = 0;
  private heldForRun: i32 = 0;

  /** `shape` holds the blocks in a stored row, then the columns and rows of blocks that a scan covers. */
  constructor(entries: Ints, starts: Words, shape: Ints, sink: ScanCoder) {
    this.entries = entries;
    this.starts = starts;
    this.shape = shape;
    this.sink = sink;
  }

  /**
   * The frequencies from `first` to `last`, down to bit `shift`. A scan that `refines` carries only that bit. With a
   * `rowStride` above 1, only some rows of blocks are coded: enough to estimate the scan's size.
   */
  code(first: i32, last: i32, shift: i32, refines: bool, rowStride: i32): void {
    for (let y = 0; y < this.shape[2]; y += rowStride) {
      for (let block = y * this.shape[0], end = block + this.shape[1]; block < end; block++) {
        if (refines) this.refine(block, first, last, shift);
        else this.codeBlock(block, first, last, shift);
      }
    }
    this.endEmptyRun();
  }

  private codeBlock(block: i32, first: i32, last: i32, shift: i32): void {
    const entries = this.entries;
    let next = first;
    for (let at = this.starts[block], end = this.starts[block + 1]; at < end; at++) {
      const entry = entries[at];
      const index = entry & 63;
      if (index > last) break;
      const magnitude = abs(entry >> 6) >> shift;
      if (index < first || magnitude === 0) continue;
      if (this.emptyRun > 0) this.endEmptyRun();
      let zeros = index - next;
      for (; zeros > 15; zeros -= 16) this.sink.put(SIXTEEN_ZEROS, 0, 0);
      const size = 32 - clz(magnitude);
      this.sink.put((zeros << 4) | size, magnitude ^ (entry >> 31), size);
      next = index + 1;
    }
    if (next <= last && ++this.emptyRun === MAX_EMPTY_RUN) this.endEmptyRun();
  }

  private refine(block: i32, first: i32, last: i32, shift: i32): void {
    const entries = this.entries;
    const start = i32(this.starts[block]);
    const end = i32(this.starts[block + 1]);
    let lastNew = 0;
    for (let at = end - 1; at >= start && lastNew === 0; at--) {
      const index = entries[at] & 63;
      if (index <= last && abs(entries[at] >> 6) >> shift === 1) lastNew = index;
    }
    let next = first;
    let zeros = 0;
    for (let at = start; at < end; at++) {
      const index = entries[at] & 63;
      const magnitude = abs(entries[at] >> 6) >> shift;
      if (index < first || index > last || magnitude === 0) continue;
      zeros += index - next;
      next = index + 1;
      for (; zeros > 15 && index <= lastNew; zeros -= 16) this.putWithHeld(SIXTEEN_ZEROS, 0, 0);
      if (magnitude > 1) this.held[this.heldCount++] = u8(magnitude & 1);
      else {
        this.putWithHeld((zeros << 4) | 1, 1 + (entries[at] >> 31), 1);
        zeros = 0;
      }
    }
    if (lastNew === last) return;
    this.heldForRun = this.heldCount;
    if (++this.emptyRun === MAX_EMPTY_RUN || this.heldCount > MAX_HELD_BITS) this.endEmptyRun();
  }

  private endEmptyRun(): void {
    if (this.emptyRun === 0) return;
    const bits = sizeOf(this.emptyRun) - 1;
    this.sink.put(bits << 4, this.emptyRun, bits);
    this.emptyRun = 0;
    this.release(this.heldForRun);
    this.heldForRun = 0;
  }

  private putWithHeld(symbol: i32, extra: i32, extraBits: i32): void {
    this.endEmptyRun();
    this.sink.put(symbol, extra, extraBits);
    this.release(this.heldCount);
  }

  private release(count: i32): void {
    if (count === 0) return;
    const held = this.held;
    for (let start = 0; start < count; start += 16) {
      const end = min(count, start + 16);
      let bits = 0;
      for (let at = start; at < end; at++) bits = (bits << 1) | held[at];
      this.sink.putBits(bits, end - start);
    }
    for (let at = count; at < this.heldCount; at++) held[at - count] = held[at];
    this.heldCount -= count;
  }
}
