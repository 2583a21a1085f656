import { keepCompiledFor } from "../../keep-compiled.ts";
import { eachBlock, visibleBlocks } from "./coefficients.ts";
import { magnitudeOf, ScanSymbols, sizeOf } from "./huffman.ts";
import type { PackedComponent, PackedImage } from "./packed.ts";

const SIXTEEN_ZEROS = 0xf0;
const MAX_EMPTY_RUN = 0x7fff;
/** Stays within the limit of libjpeg's encoder. Its decoder has none, but other decoders may never have met more. */
const MAX_HELD_BITS = 900;

export interface Band {
  first: number;
  last: number;
  /** The lowest bit that the scan carries. */
  shift: number;
  /** A refinement scan: it carries only bit `shift`, since earlier scans sent the higher bits. */
  refines?: boolean;
}

const extraOf = (level: number) => level + (level >> 31);

/** Codes all components' DC levels in one scan: some of Apple's and Adobe's decoders misread separate DC scans. */
export function codeDc(image: PackedImage, sink: ScanSymbols): void {
  const { components } = image;
  const previous = new Int32Array(components.length);
  eachBlock(image, components, (component, block) => {
    const level = components[component]!.dc[block]!;
    const change = level - previous[component]!;
    previous[component] = level;
    sink.put((component === 0 ? 0 : 256) + sizeOf(change), extraOf(change), sizeOf(change));
  });
}

/** One band of one component. With a `rowStride`, only some rows of blocks: enough to estimate its size. */
export function codeBand(image: PackedImage, part: PackedComponent, band: Band, sink: ScanSymbols, rowStride = 1) {
  const { width, height } = visibleBlocks(image, part);
  const coder = new BandCoder(part, band, sink);
  for (let y = 0; y < height; y += rowStride) {
    const start = y * part.blocksWide;
    if (band.refines) for (let block = start; block < start + width; block++) coder.refine(block);
    else coder.code(start, start + width);
  }
  coder.endEmptyRun();
}

class BandCoder {
  private readonly part: PackedComponent;
  private readonly band: Band;
  private readonly sink: ScanSymbols;
  private emptyRun = 0;
  /**
   * Buffered correction bits of levels that are already non-zero. They are written after the next symbol, except that
   * the first `heldForRun` follow the symbol that ends the run of empty blocks.
   */
  private readonly held = new Uint8Array(MAX_HELD_BITS + 64);
  private heldCount = 0;
  private heldForRun = 0;

  constructor(part: PackedComponent, band: Band, sink: ScanSymbols) {
    this.part = part;
    this.band = band;
    this.sink = sink;
  }

  code(firstBlock: number, endBlock: number): void {
    const { sink } = this;
    const { entries, starts } = this.part;
    const { first, last, shift } = this.band;
    for (let block = firstBlock; block < endBlock; block++) {
      let next = first;
      for (let at = starts[block]!, end = starts[block + 1]!; at < end; at++) {
        const entry = entries[at]!;
        const index = entry & 63;
        if (index > last) break;
        const magnitude = magnitudeOf(entry >> 6) >> shift;
        if (index < first || magnitude === 0) continue;
        if (this.emptyRun > 0) this.endEmptyRun();
        let zeros = index - next;
        for (; zeros > 15; zeros -= 16) sink.put(SIXTEEN_ZEROS, 0, 0);
        const size = 32 - Math.clz32(magnitude);
        sink.put((zeros << 4) | size, magnitude ^ (entry >> 31), size);
        next = index + 1;
      }
      if (next <= last && ++this.emptyRun === MAX_EMPTY_RUN) this.endEmptyRun();
    }
  }

  refine(block: number): void {
    const { entries, starts } = this.part;
    const { first, last, shift } = this.band;
    const [start, end] = [starts[block]!, starts[block + 1]!];
    let lastNew = 0;
    for (let at = end - 1; at >= start && lastNew === 0; at--) {
      const index = entries[at]! & 63;
      if (index <= last && magnitudeOf(entries[at]! >> 6) >> shift === 1) lastNew = index;
    }
    let next = first;
    let zeros = 0;
    for (let at = start; at < end; at++) {
      const index = entries[at]! & 63;
      const magnitude = magnitudeOf(entries[at]! >> 6) >> shift;
      if (index < first || index > last || magnitude === 0) continue;
      zeros += index - next;
      next = index + 1;
      for (; zeros > 15 && index <= lastNew; zeros -= 16) this.putWithHeld(SIXTEEN_ZEROS, 0, 0);
      if (magnitude > 1) this.held[this.heldCount++] = magnitude & 1;
      else {
        this.putWithHeld((zeros << 4) | 1, 1 + (entries[at]! >> 31), 1);
        zeros = 0;
      }
    }
    if (lastNew === last) return;
    this.heldForRun = this.heldCount;
    if (++this.emptyRun === MAX_EMPTY_RUN || this.heldCount > MAX_HELD_BITS) this.endEmptyRun();
  }

  endEmptyRun(): void {
    if (this.emptyRun === 0) return;
    const bits = sizeOf(this.emptyRun) - 1;
    this.sink.put(bits << 4, this.emptyRun, bits);
    this.emptyRun = 0;
    this.release(this.heldForRun);
    this.heldForRun = 0;
  }

  private putWithHeld(symbol: number, extra: number, extraBits: number): void {
    this.endEmptyRun();
    this.sink.put(symbol, extra, extraBits);
    this.release(this.heldCount);
  }

  private release(count: number): void {
    const { held } = this;
    if (count === 0) return;
    for (let start = 0; start < count; start += 16) {
      const end = Math.min(count, start + 16);
      let bits = 0;
      for (let at = start; at < end; at++) bits = (bits << 1) | held[at]!;
      this.sink.putBits(bits, end - start);
    }
    for (let at = count; at < this.heldCount; at++) held[at - count] = held[at]!;
    this.heldCount -= count;
  }
}

keepCompiledFor(new BandCoder({} as PackedComponent, {} as Band, new ScanSymbols()));
