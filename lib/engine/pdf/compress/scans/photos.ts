import type { Size } from "../../../pixels/picture.ts";
import { dilated, eroded } from "./morphology.ts";
import { blankPlane, type Plane, planeOf, regionsOf } from "./plane.ts";

// Without its strokes, a page of print is flat, with steps at the edges of shading. A photograph is full of slopes.

/** In levels out of 255, across one cell. */
const SLOPE = 5;
/** In cells: the squares in which slopes are counted. */
const PATCH = 8;
/**
 * A photograph has a core with this share of sloping cells, and extends over patches with `SOME_SLOPES` or dim paper.
 */
const CORE_SLOPES = 0.45;
const SOME_SLOPES = 0.25;
const DIM = 0.8;
/** In patches: how far from its core a photograph may reach. */
const REACH = 6;
/** As a share of the scan's area. A smaller "photograph" at the scan's edge is the desk, or a book's binding. */
const SURROUNDINGS = 0.1;

export function slopesOf({ width, height, data }: Plane): Plane {
  const slopes = blankPlane({ width, height });
  for (let y = 1; y < height - 1; y++) {
    for (let at = y * width + 1, end = at + width - 2; at < end; at++) {
      const change = Math.abs(data[at + 1]! - data[at - 1]!) + Math.abs(data[at + width]! - data[at - width]!);
      slopes.data[at] = Math.min(255, change);
    }
  }
  return slopes;
}

/** The cells that lie in photographs. `white` is the level of the page's lightest paper. */
export function photosIn(paper: Plane, slopes: Plane, white: number): Plane {
  const { width, height } = paper;
  const size = { width: Math.ceil(width / PATCH), height: Math.ceil(height / PATCH) };
  const { sloping, dim } = countsInPatches(paper, slopes, DIM * white, size);
  const has = (counts: Plane, share: number, at: number) => counts.data[at]! >= share * PATCH * PATCH;
  const cores = eroded(
    planeOf(size, (at) => has(sloping, CORE_SLOPES, at)),
    1,
  );
  const inReach = dilated(cores, REACH);
  const toned = planeOf(size, (at) => inReach.data[at] === 1 && (has(sloping, SOME_SLOPES, at) || has(dim, 0.5, at)));
  const found = blankPlane(size);
  for (const region of regionsOf(toned)) {
    if (region.some((at) => cores.data[at])) for (const at of region) found.data[at] = 1;
  }
  const whole = eroded(dilated(found, 2), 2);
  const cells = blankPlane(paper);
  for (const [patch, isPhoto] of whole.data.entries()) {
    const [left, top] = [PATCH * (patch % size.width), PATCH * Math.floor(patch / size.width)];
    for (let y = top; isPhoto && y < Math.min(height, top + PATCH); y++)
      cells.data.fill(1, y * width + left, y * width + Math.min(width, left + PATCH));
  }
  return cells;
}

/** For each patch, how many of its cells slope, and how many are darker than `dimBelow`. */
function countsInPatches({ width, height, data }: Plane, slopes: Plane, dimBelow: number, patches: Size) {
  const counts = { sloping: blankPlane(patches), dim: blankPlane(patches) };
  const [sloping, dim, changes] = [counts.sloping.data, counts.dim.data, slopes.data];
  for (let y = 0, at = 0; y < height; y++) {
    const first = ((y / PATCH) | 0) * patches.width;
    for (let x = 0; x < width; x++, at++) {
      if (changes[at]! >= SLOPE) sloping[first + ((x / PATCH) | 0)]!++;
      if (data[at]! < dimBelow) dim[first + ((x / PATCH) | 0)]!++;
    }
  }
  return counts;
}

/** Whether any of the photographs is on the page itself. */
export function showsPhoto(photos: Plane): boolean {
  const { width, data } = photos;
  const isAtEdge = (at: number) => at < width || at >= data.length - width || (at + 1) % width < 2;
  return [...regionsOf(photos)].some((region) => region.length > SURROUNDINGS * data.length || !region.some(isAtEdge));
}
