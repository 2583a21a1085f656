import { keepCompiledFor } from "../../keep-compiled.ts";
import { brokenImage } from "../../pixels/faults.ts";

/** Nearly all codes are this short, and a table for them alone stays in the processor's cache. */
const SHORT_BITS = 10;
const LONG_START = 1 << SHORT_BITS;

/**
 * For every `SHORT_BITS` bits that may come next, then for every 16: the code's length times 256 plus its symbol, or 0
 * if no code matches.
 */
export type DecodingTable = Uint16Array;

export function decodingTable(counts: Uint8Array, symbols: Uint8Array): DecodingTable {
  const table = new Uint16Array(LONG_START + (1 << 16));
  let [at, next] = [0, 0];
  for (const [index, count] of counts.entries()) {
    const span = 1 << (15 - index);
    const [start, shift] = index < SHORT_BITS ? [0, 16 - SHORT_BITS] : [LONG_START, 0];
    for (let code = 0; code < count; code++, at += span)
      table.fill(((index + 1) << 8) | symbols[next++]!, start + (at >> shift), start + ((at + span) >> shift));
  }
  if (at > 1 << 16) throw brokenImage("a Huffman table is invalid");
  return table;
}

/** The entry for the code at the top of `word`. */
export const entryFor = (table: DecodingTable, word: number) =>
  table[word >>> (32 - SHORT_BITS)]! || table[LONG_START + (word >>> 16)]!;

/** The signed number in the top `size` bits of `word`. JPEG uses the lower half of the range for negative values. */
export const signedAtTop = (word: number, size: number) => (word >>> (32 - size)) + (~(word >> 31) & (1 - (1 << size)));

/** Drops stuffed zeros, padding and restart markers, and notes each marker's place in bits. Returns the length. */
function copyUnstuffed(from: Uint8Array, to: Uint8Array, restarts: number[]): number {
  const source = new DataView(from.buffer, from.byteOffset, from.length);
  const target = new DataView(to.buffer, to.byteOffset, to.length);
  let length = 0;
  for (let at = 0; at < from.length; at++) {
    // Four bytes at a time while none is 0xff. Only 0xff loses its top bit when 1 is added.
    for (; at + 4 < from.length; at += 4, length += 4) {
      const word = source.getInt32(at, true);
      if (word & ~(word + 0x01010101) & 0x80808080) break;
      target.setInt32(length, word, true);
    }
    const byte = from[at]!;
    if (byte !== 0xff) to[length++] = byte;
    else if (at + 1 === from.length || from[at + 1] === 0xff) continue;
    else if (from[++at] === 0) to[length++] = byte;
    else restarts.push(length * 8);
  }
  return length;
}

/** Reads one scan's coded data. */
export class BitReader {
  private readonly lastWord: number;
  private readonly view: DataView;
  /** Where each restart interval after the first begins, and lastly where the data ends. */
  private readonly boundaries: number[] = [];
  private interval = 0;
  /** In bits. A hot loop may keep its own copy, pass that to `wordAt`, and store it back. */
  position = 0;

  constructor(data: Uint8Array) {
    const bytes = new Uint8Array(data.length + 4);
    const length = copyUnstuffed(data, bytes, this.boundaries);
    this.boundaries.push(length * 8);
    this.lastWord = data.length;
    this.view = new DataView(bytes.buffer);
  }

  /** 25 or more bits, aligned to the top of a 32-bit word. */
  wordAt(position: number): number {
    const at = position >>> 3;
    if (at > this.lastWord) throw brokenImage("it is cut short");
    return this.view.getInt32(at) << (position & 7);
  }

  symbol(table: DecodingTable): number {
    const entry = entryFor(table, this.wordAt(this.position));
    if (entry === 0) throw brokenImage("its coded data is damaged");
    this.position += entry >> 8;
    return entry & 255;
  }

  bits(count: number): number {
    if (count === 0) return 0;
    const value = this.wordAt(this.position) >>> (32 - count);
    this.position += count;
    return value;
  }

  signed(size: number): number {
    if (size === 0) return 0;
    const value = signedAtTop(this.wordAt(this.position), size);
    this.position += size;
    return value;
  }

  /** Ends a restart interval or the scan. */
  endInterval(): void {
    const boundary = this.boundaries[this.interval++];
    if (boundary === undefined || this.position > boundary) throw brokenImage("it is cut short");
    this.position = boundary;
  }
}

keepCompiledFor(() => new BitReader(Buffer.of()));
