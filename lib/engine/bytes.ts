// Bytes that need not be in memory. A small file is a Buffer, and a large one is read piece by piece as it is needed.
import { createHash, hash } from "node:crypto";
import { MB } from "../contract/ceilings.ts";
import { runEvents } from "./second-thread.ts";

export type Bytes = Buffer | LazyBytes;

/** A file of up to this size is read into memory whole, which is quicker. */
export const MAX_WHOLE_BYTES = 16 * MB;
const CHUNK_BYTES = MB;
/** The text being searched for is often near, so `indexOf` starts with a small read. */
const FIRST_SEARCH_BYTES = 4096;

/** Fills all of `target` with the bytes from `position` on. */
type Fill = (target: Buffer, position: number) => void;

/** Its methods do what Buffer's do, so most code can take either. */
export class LazyBytes {
  readonly length: number;
  readonly fill: Fill;
  /** The file's path, set only if these bytes are that whole file. */
  readonly path: string | undefined;

  constructor(length: number, fill: Fill, path?: string) {
    this.length = length;
    this.fill = fill;
    this.path = path;
  }

  /** Reads that range into memory. */
  subarray(start = 0, end = this.length): Buffer {
    const from = start < 0 ? Math.max(0, this.length + start) : start;
    const result = Buffer.allocUnsafe(Math.max(0, Math.min(end, this.length) - from));
    if (result.length > 0) this.fill(result, from);
    return result;
  }

  indexOf(text: string, from = 0): number {
    let room = Buffer.allocUnsafe(FIRST_SEARCH_BYTES);
    for (let at = from; at + text.length <= this.length; ) {
      const chunk = room.subarray(0, this.length - at);
      this.fill(chunk, at);
      const found = chunk.indexOf(text);
      if (found >= 0) return at + found;
      at += chunk.length - text.length + 1;
      if (room.length < CHUNK_BYTES) room = Buffer.allocUnsafe(4 * room.length);
    }
    return -1;
  }

  lastIndexOf(text: string): number {
    const room = Buffer.allocUnsafe(CHUNK_BYTES / 16);
    for (let end = this.length; end >= text.length; ) {
      const chunk = room.subarray(0, end);
      const start = end - chunk.length;
      this.fill(chunk, start);
      const found = chunk.lastIndexOf(text);
      if (found >= 0) return start + found;
      end = start + text.length - 1;
    }
    return -1;
  }

  includes(text: string): boolean {
    return this.indexOf(text) >= 0;
  }
}

export const inMemory = (bytes: Bytes): Buffer => (bytes instanceof LazyBytes ? bytes.subarray() : bytes);

export function copyInto(target: Buffer, bytes: Bytes, position: number): void {
  if (bytes instanceof LazyBytes) bytes.fill(target, position);
  else bytes.copy(target, 0, position, position + target.length);
}

/** A range of the bytes, without reading it. */
export function partOf(bytes: Bytes, start: number, end = bytes.length): Bytes {
  if (!(bytes instanceof LazyBytes)) return bytes.subarray(start, end);
  if (start === 0 && end >= bytes.length) return bytes;
  const length = Math.max(0, Math.min(end, bytes.length) - start);
  return new LazyBytes(length, (target, position) => bytes.fill(target, start + position));
}

/** Concatenates the parts lazily, without reading or copying them. */
export function inRow(parts: Bytes[]): LazyBytes {
  const ends: number[] = [];
  for (const part of parts) ends.push((ends.at(-1) ?? 0) + part.length);
  return new LazyBytes(ends.at(-1) ?? 0, (target, position) => {
    for (let index = firstAbove(ends, position), done = 0; done < target.length; index++) {
      const [part, end = 0] = [parts[index], ends[index]];
      if (!part) throw new Error("A read goes past the end of the bytes.");
      const count = Math.min(target.length - done, end - position - done);
      if (count > 0) copyInto(target.subarray(done, done + count), part, position + done - (end - part.length));
      done += count;
    }
  });
}

function firstAbove(rising: number[], value: number): number {
  let [low, high] = [0, rising.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rising[middle] ?? 0) > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Caches the latest results of `computedBytes`, because a stream is read in many small pieces. */
const computed = new Map<() => Buffer, Buffer>();
const KEPT_COMPUTED = 2;
runEvents.on("ended", () => computed.clear());

/** Bytes that are computed whenever they are read. `compute` must give the same `length` bytes each time. */
export const computedBytes = (length: number, compute: () => Buffer) =>
  new LazyBytes(length, (target, position) => {
    const whole = computed.get(compute) ?? compute();
    if (whole.length !== length) throw new Error("Computed bytes do not have the length that was promised.");
    computed.set(compute, whole);
    for (const key of [...computed.keys()].slice(0, -KEPT_COMPUTED)) computed.delete(key);
    whole.copy(target, 0, position, position + target.length);
  });

/** The chunks share one buffer, so each is valid only until the next is taken. */
export function* chunksIn(bytes: Bytes): Iterable<Buffer> {
  if (!(bytes instanceof LazyBytes)) return yield bytes;
  const room = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, bytes.length));
  for (let at = 0; at < bytes.length; at += room.length) {
    const chunk = room.subarray(0, bytes.length - at);
    bytes.fill(chunk, at);
    yield chunk;
  }
}

const lazyDigests = new WeakMap<LazyBytes, Buffer>();

export function sha256Of(bytes: Bytes): Buffer {
  if (!(bytes instanceof LazyBytes)) return hash("sha256", bytes, "buffer");
  const known = lazyDigests.get(bytes);
  if (known) return known;
  const running = createHash("sha256");
  for (const chunk of chunksIn(bytes)) running.update(chunk);
  const digest = running.digest();
  lazyDigests.set(bytes, digest);
  return digest;
}
