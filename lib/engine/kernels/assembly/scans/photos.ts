// Without its strokes, a page of print is flat, with steps at the edges of shading. A photograph is full of slopes.
import { Bytes, zeros } from "../arrays";
import { dilated, eroded } from "./morphology";
import { blankPlane, Plane, Regions } from "./plane";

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

/** How much the paper's level changes across each cell. */
export function slopesOf(paper: Plane): Bytes {
  const data = paper.data;
  const width = paper.width;
  const slopes = zeros<u8>(data.length);
  for (let y = 1; y < paper.height - 1; y++) {
    for (let at = y * width + 1, end = at + width - 2; at < end; at++) {
      const change = abs(i32(data[at + 1]) - data[at - 1]) + abs(i32(data[at + width]) - data[at - width]);
      slopes[at] = u8(min(255, change));
    }
  }
  return slopes;
}

/** Marks the cells that lie in photographs. `white` is the level of the page's lightest paper. */
export function findPhotos(paper: Plane, slopes: Bytes, white: i32, photos: Bytes): void {
  const width = paper.width;
  const patches = blankPlane((width + PATCH - 1) / PATCH, (paper.height + PATCH - 1) / PATCH);
  const count = patches.data.length;
  const sloping = zeros<u8>(count);
  const dim = zeros<u8>(count);
  const dimBelow = i32(Math.ceil(DIM * white));
  for (let y = 0, at = 0; y < paper.height; y++) {
    for (let x = 0, first = (y / PATCH) * patches.width; x < width; x++, at++) {
      sloping[first + x / PATCH] += u8(i32(slopes[at]) >= SLOPE);
      dim[first + x / PATCH] += u8(i32(paper.data[at]) < dimBelow);
    }
  }
  for (let at = 0; at < count; at++) patches.data[at] = u8(has(sloping[at], CORE_SLOPES));
  const cores = eroded(patches, 1);
  const toned = dilated(cores, REACH);
  for (let at = 0; at < count; at++) if (!has(sloping[at], SOME_SLOPES) && !has(dim[at], 0.5)) toned.data[at] = 0;
  const found = zeros<u8>(count);
  for (const regions = new Regions(toned); regions.next(); ) if (regions.touches(cores.data)) regions.fill(found, 1);
  const whole = eroded(dilated(patches.holding(found), 2), 2).data;
  for (let y = 0, at = 0; y < paper.height; y++) {
    for (let x = 0, first = (y / PATCH) * patches.width; x < width; x++, at++) photos[at] = whole[first + x / PATCH];
  }
}

function has(cells: f64, share: f64): bool {
  return cells >= share * PATCH * PATCH;
}

/** Whether any of the photographs is on the page itself. */
export function hasPhotoOnPage(photos: Bytes, width: i32): bool {
  const edges = zeros<u8>(photos.length)
    .fill(1, 0, width)
    .fill(1, photos.length - width);
  for (let row = 0; row < photos.length; row += width) {
    edges[row] = 1;
    edges[row + width - 1] = 1;
  }
  for (const regions = new Regions(new Plane(photos, width)); regions.next(); ) {
    if (regions.size > SURROUNDINGS * photos.length || !regions.touches(edges)) return true;
  }
  return false;
}
