import { promisify } from "node:util";
import { deflate, deflateSync } from "node:zlib";
import { MB } from "../../../contract/ceilings.ts";
import { sha256Of } from "../../bytes.ts";
import { onEitherThread } from "../../second-thread.ts";
import { deflateHard, TOO_SHORT } from "./deflate-hard.ts";

/** A task's budget for `deflateHard`, pictures aside. Later streams get zlib, off the main thread. */
const HARD_BYTES = 2.5 * MB;
const LONGEST_HARD = MB;
/** Past this, only zlib's usual level is quick enough. */
const LONGEST_THOROUGH = 4 * MB;
const SMALL_PICTURE = 32 * 1024;
/**
 * A picture whose estimate is above this share of its size has short matches, among which `deflateHard` chooses better
 * and sooner than zlib's best level. A flatter one has long matches, which zlib finds better.
 */
const BUSY_PICTURE = 0.1;
/** `deflateHard` seldom takes a busy picture below this share of its size at zlib's usual level. */
const BEYOND_EFFORT = 0.88;
const SAMPLE = 16 * 1024;
const SAMPLES = 8;

const deflateInPool = promisify(deflate);
const asBuffer = ({ buffer, byteOffset, length }: Uint8Array) => Buffer.from(buffer, byteOffset, length);
const deflatedHard = onEitherThread<Uint8Array, Uint8Array>("deflateHard", (data) => deflateHard(asBuffer(data)));
/** `data` is copied: it may be a view of a whole file, all of which would be sent to the other thread. */
const queuedHard = (data: Buffer) => deflatedHard(new Uint8Array(data));
const keyOf = (data: Buffer) => sha256Of(data).toString("latin1");

/** Deflates for one task. `now` and `soon` use `deflateHard` while the budget lasts, and `soon` caches by content. */
export class Deflater {
  private readonly known = new Map<string, Promise<Uint8Array>>();
  /** Begun by `guess`, and not yet charged to the budget. */
  private readonly guesses = new Map<string, Promise<Uint8Array>>();
  private guessedBytes = 0;
  private readonly deadline: number;
  private bytesLeft = HARD_BYTES;

  constructor(deadline: number) {
    this.deadline = deadline;
  }

  /** Synchronous, for the few streams that must be ready at once. */
  readonly now = (data: Buffer): Buffer =>
    this.takesOn(data) ? deflateHard(data) : deflateSync(data, this.zlibOptions(data));

  async soon(data: Buffer): Promise<Buffer> {
    if (data.length < TOO_SHORT) return this.now(data);
    const hard = await this.hard(data);
    return hard ? asBuffer(hard) : deflateInPool(data, this.zlibOptions(data));
  }

  /** Starts the second thread early on data that will be passed to `soon`. Any error surfaces in that later call. */
  prepare(data: Buffer): void {
    if (data.length >= TOO_SHORT) this.hard(data)?.catch(() => {});
  }

  /** Like `prepare`, for data that may never be passed to `soon`. A wrong guess costs time, but none of the budget. */
  guess(data: Buffer): void {
    const { length } = data;
    this.guessedBytes += length;
    if (length < TOO_SHORT || length > LONGEST_HARD || this.guessedBytes > this.bytesLeft) return;
    const key = keyOf(data);
    if (Date.now() >= this.deadline || this.known.has(key) || this.guesses.has(key)) return;
    const deflated = queuedHard(data);
    deflated.catch(() => {});
    this.guesses.set(key, deflated);
  }

  /** `estimate` is from `estimateDeflated`. A busy picture needs no budget: zlib's best level would take as long. */
  async picture(rows: Buffer, estimate: number): Promise<Buffer> {
    if (rows.length <= SMALL_PICTURE) return this.soon(rows);
    const options = this.zlibOptions(rows);
    if (options.level === 9 && isBusy(rows, estimate)) return asBuffer(await queuedHard(rows));
    // Level 9 takes over twice as long as level 8, to gain about 1%.
    return deflateInPool(rows, { ...options, level: Math.min(8, options.level) });
  }

  private hard(data: Buffer): Promise<Uint8Array> | undefined {
    if (data.length > LONGEST_HARD) return undefined;
    const key = keyOf(data);
    if (!this.known.has(key) && this.takesOn(data)) this.known.set(key, this.guesses.get(key) ?? queuedHard(data));
    return this.known.get(key);
  }

  private takesOn({ length }: Buffer): boolean {
    const isAffordable = length <= Math.min(this.bytesLeft, LONGEST_HARD) && Date.now() < this.deadline;
    if (isAffordable) this.bytesLeft -= length;
    return isAffordable;
  }

  private zlibOptions(data: Buffer) {
    return { level: Date.now() > this.deadline ? 3 : data.length > LONGEST_THOROUGH ? 6 : 9, memLevel: 9 };
  }
}

const isBusy = (rows: Buffer, estimate: number) => estimate > BUSY_PICTURE * rows.length;

/** Whether `Deflater.picture` has a chance of giving fewer bytes than `toBeat`. A quick trial settles doubts. */
export async function mayDeflateBelow(rows: Buffer, estimate: number, toBeat: number): Promise<boolean> {
  if (estimate <= toBeat) return true;
  // Estimates run high, but seldom by more than this.
  if (estimate / 2 >= toBeat) return false;
  if (rows.length <= SMALL_PICTURE || rows.length > LONGEST_THOROUGH || !isBusy(rows, estimate)) return true;
  const { length } = await deflateInPool(rows, { level: 6, memLevel: 9 });
  return length * BEYOND_EFFORT < toBeat;
}

/** Estimates the deflated size of `data` from evenly spaced samples. */
export function estimateDeflated(data: Buffer): number {
  if (data.length <= SAMPLE * SAMPLES) return deflateSync(data, { level: 4 }).length;
  const starts = Array.from({ length: SAMPLES }, (_, index) =>
    Math.floor(((index + 0.5) * (data.length - SAMPLE)) / SAMPLES),
  );
  const sample = Buffer.concat(starts.map((start) => data.subarray(start, start + SAMPLE)));
  return (deflateSync(sample, { level: 4 }).length * data.length) / sample.length;
}
