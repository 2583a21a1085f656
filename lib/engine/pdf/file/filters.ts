import { constants, inflateRawSync, inflateSync } from "node:zlib";
import { MB } from "../../../contract/ceilings.ts";
import { byteSize } from "../../../contract/wording.ts";
import { tooCostly, Unreadable } from "./faults.ts";
import { isSpace } from "./lexer.ts";
import { type Dict, isDict, type Stream } from "./objects.ts";
import { unpredict } from "./predictors.ts";

const MAX_DECODED_BYTES = 128 * MB;
/** A larger stream can be copied, but is never held in memory. */
const MAX_STORED_BYTES = 384 * MB;
const MAX_FILTERS = 8;
const BEST_DEFLATE_RATIO = 1032;

export interface Decoding {
  maxBytes?: number;
  /** Return whatever a damaged stream still decodes to. Use this to inspect data, never to rewrite it. */
  lenient?: boolean;
  /** The stream should decode to nearly `maxBytes`, so it is inflated in one piece and not joined from many. */
  fillsMax?: boolean;
}

/** Stream data with the general-purpose filters decoded. `codec` is the image filter that remains, if any. */
export interface Unwrapped {
  data: Buffer;
  codec?: string;
  parameters?: Dict;
}

type Decoder = (data: Buffer, parameters: Dict | undefined, limits: Required<Decoding>) => Buffer;

const DECODERS = new Map<string, Decoder>([
  ["FlateDecode", (data, parameters, limits) => unpredict(inflate(data, limits), parameters)],
  ["LZWDecode", (data, parameters, limits) => unpredict(fromLzw(data, parameters, limits.maxBytes), parameters)],
  ["RunLengthDecode", (data, _, limits) => fromRunLength(data, limits.maxBytes)],
  ["ASCII85Decode", (data, _, limits) => fromAscii85(data, limits.maxBytes)],
  ["ASCIIHexDecode", fromAsciiHex],
  ["Crypt", (data) => data],
]);

const ABBREVIATIONS = new Map([
  ["Fl", "FlateDecode"],
  ["LZW", "LZWDecode"],
  ["RL", "RunLengthDecode"],
  ["A85", "ASCII85Decode"],
  ["AHx", "ASCIIHexDecode"],
  ["DCT", "DCTDecode"],
  ["CCF", "CCITTFaxDecode"],
]);

export const filtersOf = (stream: Dict) =>
  stream.list("Filter").map((filter) => (typeof filter === "string" ? (ABBREVIATIONS.get(filter) ?? filter) : "?"));

export function unwrap(
  stream: Stream,
  { maxBytes = MAX_DECODED_BYTES, lenient = false, fillsMax = false }: Decoding = {},
): Unwrapped {
  const filters = filtersOf(stream);
  if (filters.length > MAX_FILTERS) throw tooCostly("a stream has too many filters");
  if (stream.stored.length > MAX_STORED_BYTES) throw tooCostly(`a stream is larger than ${byteSize(MAX_STORED_BYTES)}`);
  let { data } = stream;
  for (const [index, filter] of filters.entries()) {
    const given = stream.list("DecodeParms")[index];
    const parameters = isDict(given) ? given : undefined;
    const decoder = DECODERS.get(filter);
    if (decoder) data = data.length > 0 ? decoder(data, parameters, { maxBytes, lenient, fillsMax }) : data;
    else if (index === filters.length - 1) return { data, codec: filter, parameters };
    else throw new Unreadable(`unknown filter ${filter}`);
  }
  return { data };
}

/** The stream's plain bytes. */
export function decode(stream: Stream, decoding?: Decoding): Buffer {
  const { data, codec } = unwrap(stream, decoding);
  if (codec) throw new Unreadable(`unexpected filter ${codec}`);
  return data;
}

const bomb = (maxBytes: number) => tooCostly(`a stream expands past ${byteSize(maxBytes)}`);

function inflate(data: Buffer, { maxBytes, lenient, fillsMax }: Required<Decoding>): Buffer {
  const chunkSize =
    1024 + (fillsMax ? Math.min(maxBytes, data.length * BEST_DEFLATE_RATIO) : Math.min(MB, data.length * 4));
  const options = { maxOutputLength: Math.max(1, maxBytes), chunkSize };
  // The raw inflate skips the zlib checksum, which many writers omit or get wrong and no viewer checks.
  const finishFlush = lenient ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
  for (const attempt of [
    () => inflateSync(data, options),
    () => inflateRawSync(data.subarray(2), { ...options, finishFlush }),
  ]) {
    try {
      return attempt();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw bomb(maxBytes);
    }
  }
  throw new Unreadable("bad Flate data");
}

/** A buffer that grows, up to a cap. */
class Sink {
  bytes = Buffer.alloc(4096);
  length = 0;
  private readonly maxBytes: number;
  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  push(byte: number): void {
    if (this.length >= this.maxBytes) throw bomb(this.maxBytes);
    if (this.length === this.bytes.length) this.bytes = Buffer.concat([this.bytes], this.length * 2);
    this.bytes[this.length++] = byte;
  }

  result(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

function fromLzw(data: Buffer, parameters: Dict | undefined, maxBytes: number): Buffer {
  const [CLEAR, END, FIRST, TABLE] = [256, 257, 258, 4096];
  const early = parameters?.number("EarlyChange") === 0 ? 0 : 1;
  const sink = new Sink(maxBytes);
  // Each table entry is a range of the output so far: the previous code's bytes plus one more byte.
  const [starts, lengths] = [new Uint32Array(TABLE), new Uint32Array(TABLE)];
  let [held, heldBits, free] = [0, 0, FIRST];
  for (const byte of data) {
    held = ((held << 8) | byte) & 0xffffff;
    heldBits += 8;
    const width = Math.min(12, 32 - Math.clz32(free - 1 + early));
    if (heldBits < Math.max(9, width)) continue;
    heldBits -= Math.max(9, width);
    const code = (held >> heldBits) & ((1 << Math.max(9, width)) - 1);
    if (code === END) break;
    if (code === CLEAR) {
      free = FIRST;
      continue;
    }
    if (code >= free) throw new Unreadable("bad LZW data");
    const start = sink.length;
    if (code < CLEAR) sink.push(code);
    else for (let n = 0; n < (lengths[code] ?? 0); n++) sink.push(sink.bytes[(starts[code] ?? 0) + n] ?? 0);
    if (free < TABLE) {
      starts[free] = start;
      lengths[free++] = sink.length - start + 1;
    }
  }
  return sink.result();
}

function fromRunLength(data: Buffer, maxBytes: number): Buffer {
  const sink = new Sink(maxBytes);
  for (let at = 0; at < data.length && data[at] !== 128; ) {
    const count = data[at++] ?? 0;
    if (count < 128) for (let n = 0; n <= count && at < data.length; n++) sink.push(data[at++] ?? 0);
    else {
      for (let n = count; n < 257; n++) sink.push(data[at] ?? 0);
      at++;
    }
  }
  return sink.result();
}

function fromAscii85(data: Buffer, maxBytes: number): Buffer {
  const sink = new Sink(maxBytes);
  let [group, count] = [0, 0];
  const flush = (bytes: number) => {
    for (let n = 0; n < bytes; n++) sink.push((group >>> (24 - 8 * n)) & 255);
    [group, count] = [0, 0];
  };
  for (const byte of data) {
    if (byte === 0x7e) break;
    if (isSpace(byte)) continue;
    if (byte === 0x7a && count === 0) flush(4);
    else if (byte < 0x21 || byte > 0x75) throw new Unreadable("bad ASCII85 data");
    else {
      group = group * 85 + byte - 0x21;
      if (++count === 5) flush(4);
    }
  }
  for (let n = count; n < 5; n++) group = group * 85 + 84;
  flush(count - 1);
  return sink.result();
}

function fromAsciiHex(data: Buffer): Buffer {
  const end = data.indexOf(0x3e);
  const digits = data.toString("latin1", 0, end < 0 ? data.length : end).replace(/[^0-9a-f]/gi, "");
  return Buffer.from(digits.length % 2 ? `${digits}0` : digits, "hex");
}
