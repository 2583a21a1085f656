import { Ints, unset } from "../arrays";

/** Shares between two pixels are out of this. */
export const WHOLE = 256;

/** For each of `count` samples along `length` pixels: the two pixels that it lies between, and the second's share. */
export class Samples {
  readonly before: Ints;
  readonly after: Ints;
  readonly share: Ints;

  constructor(length: i32, count: i32) {
    this.before = unset<i32>(count);
    this.after = unset<i32>(count);
    this.share = unset<i32>(count);
    for (let index = 0; index < count; index++) {
      const position = Math.min(length - 1, Math.max(0, ((index + 0.5) * length) / count - 0.5));
      this.before[index] = i32(position);
      this.after[index] = min(length - 1, i32(position) + 1);
      this.share[index] = i32(Math.round(WHOLE * (position - i32(position))));
    }
  }
}
