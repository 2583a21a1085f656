import { Bytes, Ints, unset, zeros } from "../arrays";

/** One byte for each pixel or cell, row by row. */
export class Plane {
  readonly data: Bytes;
  readonly width: i32;
  readonly height: i32;

  constructor(data: Bytes, width: i32) {
    this.data = data;
    this.width = width;
    this.height = data.length / width;
  }

  /** Another plane of this size, with these values. */
  holding(data: Bytes): Plane {
    return new Plane(data, this.width);
  }
}

export function blankPlane(width: i32, height: i32): Plane {
  return new Plane(zeros<u8>(width * height), width);
}

export function countSet(values: Bytes): i32 {
  let count = 0;
  for (let at = 0, end = values.length; at < end; at++) count += i32(values[at] !== 0);
  return count;
}

/** How many of the values are at each level. */
export function histogramOf(values: Bytes): Ints {
  const counts = zeros<i32>(256);
  for (let at = 0, end = values.length; at < end; at++) counts[values[at]]++;
  return counts;
}

/** The quantile at `share` of the levels that are below `limit`. */
export function quantile(histogram: Ints, share: f64, limit: i32 = 256): i32 {
  let total = 0;
  for (let level = 0; level < limit; level++) total += histogram[level];
  let left = share * total;
  let level = 0;
  for (; level < 255; level++) {
    left -= histogram[level];
    if (left <= 0) break;
  }
  return level;
}

/** Walks through the connected components of a plane's non-zero values (8-connectivity). */
export class Regions {
  /** The indices of the current region, in the first `size` places. */
  readonly members: Ints;
  size: i32 = 0;
  private readonly left: Bytes;
  private readonly width: i32;
  private seed: i32 = 0;

  constructor(plane: Plane) {
    this.members = unset<i32>(plane.data.length);
    this.left = plane.data.slice<Bytes>();
    this.width = plane.width;
  }

  /** False once there are no more. */
  next(): bool {
    const left = this.left;
    const members = this.members;
    const width = this.width;
    let seed = this.seed;
    while (seed < left.length && !left[seed]) seed++;
    this.seed = seed;
    if (seed === left.length) return false;
    left[seed] = 0;
    members[0] = seed;
    let size = 1;
    for (let next = 0; next < size; next++) {
      const at = members[next];
      const x = at % width;
      for (let row = at < width ? at : at - width; row <= at + width && row < left.length; row += width) {
        for (let other = x > 0 ? row - 1 : row, last = x < width - 1 ? row + 1 : row; other <= last; other++) {
          if (!left[other]) continue;
          left[other] = 0;
          members[size++] = other;
        }
      }
    }
    this.size = size;
    return true;
  }

  /** Whether `values` is non-zero anywhere in the current region. */
  touches(values: Bytes): bool {
    for (let index = 0; index < this.size; index++) if (values[this.members[index]]) return true;
    return false;
  }

  fill(values: Bytes, value: i32): void {
    for (let index = 0; index < this.size; index++) values[this.members[index]] = u8(value);
  }
}
