import { addressOf, Bytes, Floats, Ints, unset, Words } from "../arrays";
import { pointOf, squaredGaps } from "./colour-space";

/** Entries are compared this many at a time. */
const GROUP = 16;
/** The values of one axis for all entries, with room for a last group that is not full. */
const ROW = 256 + GROUP;
const FAR: f32 = 1e9;

/** Finds the nearest entry of a palette, searching outwards from a point's luma until no entry can be nearer. */
export class NearestEntry {
  /** The entries' points in order of luma, as a row for each axis, and their indices in the palette. */
  private readonly axes: Floats = unset<f32>(4 * ROW).fill(FAR);
  private readonly indices: Ints = unset<i32>(ROW).fill(0);
  /** For each luma plus 128, the first rank of the group to start with. */
  private readonly starts: Bytes = unset<u8>(257);
  private readonly count: i32;

  constructor(palette: Words) {
    const count = palette.length;
    this.count = count;
    const lumas = unset<f32>(count);
    for (let index = 0; index < count; index++) lumas[index] = f32x4.extract_lane(pointOf(palette[index]), 0);
    for (let index = 0; index < count; index++) {
      let rank = 0;
      for (let other = 0; other < count; other++)
        rank += i32(lumas[other] < lumas[index]) | (i32(lumas[other] === lumas[index]) & i32(other < index));
      const point = pointOf(palette[index]);
      this.axes[rank] = f32x4.extract_lane(point, 0);
      this.axes[ROW + rank] = f32x4.extract_lane(point, 1);
      this.axes[2 * ROW + rank] = f32x4.extract_lane(point, 2);
      this.axes[3 * ROW + rank] = f32x4.extract_lane(point, 3);
      this.indices[rank] = index;
    }
    for (let luma = 0, rank = 0; luma < this.starts.length; luma++) {
      while (rank < count - 1 && this.axes[rank] < f32(luma - 128)) rank++;
      this.starts[luma] = u8(rank - (rank % GROUP));
    }
  }

  to(point: v128): i32 {
    const lumas = this.axes;
    const luma = f32x4.extract_lane(point, 0);
    const start = i32(this.starts[i32(luma + 128.5)]);
    let best = this.bestOfGroup(start, point);
    for (let first = start + GROUP; first < this.count && isWithin(lumas[first] - luma, best); first += GROUP)
      best = min(best, this.bestOfGroup(first, point));
    for (let first = start; first > 0 && isWithin(luma - lumas[first - 1], best); first -= GROUP)
      best = min(best, this.bestOfGroup(first - GROUP, point));
    return best & 255;
  }

  /** The bits of the least squared distance, ending in the entry's index. Positive floats sort as their bits do. */
  private bestOfGroup(first: i32, point: v128): i32 {
    const lumas = f32x4.shuffle(point, point, 0, 0, 0, 0);
    const reds = f32x4.shuffle(point, point, 1, 1, 1, 1);
    const blues = f32x4.shuffle(point, point, 2, 2, 2, 2);
    const alphas = f32x4.shuffle(point, point, 3, 3, 3, 3);
    let best = i32x4.splat(i32.MAX_VALUE);
    for (let rank = first; rank < first + GROUP; rank += 4) {
      const at = addressOf(this.axes, rank);
      const distances = f32x4.add(
        f32x4.add(squaredGaps(v128.load(at), lumas), squaredGaps(v128.load(at, 4 * ROW), reds)),
        f32x4.add(squaredGaps(v128.load(at, 8 * ROW), blues), squaredGaps(v128.load(at, 12 * ROW), alphas)),
      );
      const keys = v128.or(v128.and(distances, i32x4.splat(~255)), v128.load(addressOf(this.indices, rank)));
      best = i32x4.min_s(best, keys);
    }
    best = i32x4.min_s(best, i32x4.shuffle(best, best, 2, 3, 0, 1));
    return min(i32x4.extract_lane(best, 0), i32x4.extract_lane(best, 1));
  }
}

/** Whether an entry whose luma is further out by `gap` could still be nearer than `best`. */
function isWithin(gap: f32, best: i32): bool {
  return gap <= 0 || gap * gap < reinterpret<f32>(best);
}
