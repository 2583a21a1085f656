// Small marks that layers may lose or add. `before` is the scan's brightness, and `after` that of its layers.
import { Bytes, InOut, IntList, Ints } from "../arrays";
import { dilated } from "./morphology";
import { Plane, Regions } from "./plane";

/** A dot counts if it is within this many pixels of ink, and has `DOT_DEPTH` times the faintest ink's depth. */
const DOT_REACH = 3;
const DOT_DEPTH = 0.7;
/** A dot is lost unless the layers keep this share of its depth. */
const DOT_KEPT = 0.4;
/** In pixels: a dot is judged by its surroundings, so none is sought this near the edge. */
const MARGIN = 3;

/** Pairs of a place and a depth, for faint dots beside ink that the mask left out and the paper did not keep. */
export function findLostDots(before: Bytes, after: Bytes, cover: Bytes, width: i32, faintest: i32): Ints {
  const nearInk = dilated(new Plane(cover, width), DOT_REACH);
  const least = DOT_DEPTH * faintest;
  const leastChange = i32(Math.ceil(least / 2));
  const dots = new IntList();
  for (let top = MARGIN; top < nearInk.height - MARGIN; top++) {
    for (let at = top * width + MARGIN, end = (top + 1) * width - MARGIN; at < end; at++) {
      if (i32(after[at]) - before[at] < leastChange || nearInk.data[at] < 128 || cover[at] > 16) continue;
      const depth = depthAt(before, width, at);
      if (depth < least || deepestNear(after, width, at) >= DOT_KEPT * depth) continue;
      dots.push(at);
      dots.push(depth);
    }
  }
  return dots.finish();
}

/** How much darker a pixel is than the paper around it, in the direction where that is least. */
function depthAt(levels: Bytes, width: i32, at: i32): i32 {
  let around = 255;
  for (let row = -width; row <= width; row += width) {
    for (let step = row - 1; step <= row + 1; step++)
      if (step !== 0) around = min(around, max<i32>(levels[at + step], levels[at + 2 * step]));
  }
  return around - levels[at];
}

function deepestNear(levels: Bytes, width: i32, at: i32): i32 {
  let deepest = -255;
  for (let row = at - width; row <= at + width; row += width) {
    for (let other = row - 1; other <= row + 1; other++) deepest = max(deepest, depthAt(levels, width, other));
  }
  return deepest;
}

/** The corners of the squares, `side` pixels wide and overlapping by one, whose mean changed by more than `mostGap`. */
export function findMovedSpots(before: Bytes, after: Bytes, width: i32, side: i32, mostGap: f64): Ints {
  const corners = new IntList();
  for (let top = 0; (top + side) * width <= before.length; top += side - 1) {
    for (let left = 0; left + side <= width; left += side - 1) {
      let gap = 0;
      for (let row = top * width + left, y = 0; y < side; y++, row += width) {
        for (let at = row; at < row + side; at++) gap += i32(before[at]) - after[at];
      }
      if (abs(gap) > mostGap * side * side) corners.push(top * width + left);
    }
  }
  return corners.finish();
}

/** Adds to `cells` all of each mark that they touch. */
export function growToMarks(cells: InOut<Bytes>, marks: Bytes, width: i32): void {
  for (const mark = new Regions(new Plane(marks, width)); mark.next(); ) if (mark.touches(cells)) mark.fill(cells, 1);
}
