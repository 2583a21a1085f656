import { Bytes, cleared, cut, IntList, Ints, unset, zeros } from "../arrays";
import { huffmanLengths } from "../huffman-lengths";

const MAX_CODE_BITS = 16;
/** A Huffman table as in a DHT segment, without its first byte: how many codes have each length, then the symbols. */
const TABLE_BYTES = MAX_CODE_BITS + 256;

/** The number of bits in a level's magnitude. */
export function sizeOf(level: i32): i32 {
  return 32 - clz(abs(level));
}

/**
 * Takes a scan's symbols twice, since their Huffman code can be chosen only when all are known. It counts them until
 * `startWriting`, and then writes them.
 */
export class ScanCoder {
  /** By symbol. Those of the second table start at 256. */
  private readonly counts: Ints = zeros<i32>(512);
  /** A code times 32, plus its length. */
  private readonly codes: Ints = zeros<i32>(512);
  private extraBits: i64 = 0;
  private isWriting: bool = false;
  private bytes: Bytes = unset<u8>(0);
  private length: i32 = 0;
  private held: u64 = 0;
  private heldBits: i32 = 0;

  clear(): ScanCoder {
    cleared(this.counts);
    this.extraBits = 0;
    return this;
  }

  put(symbol: i32, extra: i32, extraBits: i32): void {
    if (this.isWriting) {
      const code = this.codes[symbol];
      this.write(((code >> 5) << extraBits) | (extra & ((1 << extraBits) - 1)), (code & 31) + extraBits);
    } else {
      this.counts[symbol]++;
      this.extraBits += extraBits;
    }
  }

  /** Up to 16 bits without a symbol. */
  putBits(bits: i32, count: i32): void {
    if (this.isWriting) this.write(bits, count);
    else this.extraBits += count;
  }

  /** Estimated bits of an AC scan with `timesAsMany` times these symbols, including its header and Huffman table. */
  estimatedBits(timesAsMany: i32): f64 {
    const counts = this.counts;
    let total = 0.0;
    let coded = 0.0;
    let used = 0;
    for (let symbol = 0; symbol < 256; symbol++) total += counts[symbol];
    for (let symbol = 0; symbol < 256; symbol++) {
      if (counts[symbol] === 0) continue;
      coded += counts[symbol] * Math.max(1, Math.log2(total / counts[symbol]));
      used++;
    }
    return timesAsMany * (coded + f64(this.extraBits)) + 8 * (31 + used);
  }

  /** Chooses the shortest codes for the symbols so far. `tables` gets both tables; one that is unused stays zeros. */
  startWriting(tables: Bytes): void {
    let bits = this.extraBits;
    for (let table = 0; table < 2; table++) {
      const lengths = this.codeLengths(256 * table);
      let listed = table * TABLE_BYTES + MAX_CODE_BITS;
      for (let length = 1, code = 0; length <= MAX_CODE_BITS; length++, code <<= 1) {
        for (let symbol = 0; symbol < 256; symbol++) {
          if (lengths[symbol] !== length) continue;
          this.codes[256 * table + symbol] = code++ * 32 + length;
          tables[table * TABLE_BYTES + length - 1]++;
          tables[listed++] = u8(symbol);
          bits += i64(length) * this.counts[256 * table + symbol];
        }
      }
    }
    this.bytes = unset<u8>(2 * i32(bits / 8 + 1));
    this.isWriting = true;
  }

  /** The last byte is padded with ones. */
  finish(): Bytes {
    this.write(127, 7);
    return cut(this.bytes, this.length);
  }

  /** A dummy 257th symbol reserves the all-ones code, which JPEG forbids. */
  private codeLengths(first: i32): Bytes {
    const counts = zeros<i32>(257);
    const used = new IntList();
    used.push(256);
    for (let symbol = 0; symbol < 256; symbol++) {
      counts[symbol] = this.counts[first + symbol];
      if (counts[symbol] > 0) used.push(symbol);
    }
    return used.length > 1 ? huffmanLengths(counts, used.finish(), MAX_CODE_BITS) : zeros<u8>(256);
  }

  /** Puts a zero after each 0xff, which would otherwise start a marker. */
  private write(value: u32, count: i32): void {
    this.held = (this.held << count) | value;
    for (this.heldBits += count; this.heldBits >= 8; this.heldBits -= 8) {
      const byte = u8(this.held >> (this.heldBits - 8));
      this.bytes[this.length++] = byte;
      if (byte === 0xff) this.bytes[this.length++] = 0;
    }
  }
}
