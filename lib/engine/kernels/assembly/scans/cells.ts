// A scan is surveyed in cells of about half a millimetre, to learn where its ink is and how dark.
// Levels are of brightness, out of 255. A mark's depth is how much darker than the paper it is.
import { addressOf, Bytes, cleared, Ints, Out, unset, zeros } from "../arrays";
import { brightnessOf } from "../pixels/channels";
import { isScan, MOST_PHOTOS } from "./is-scan";
import { dilated, eroded, extremesOfCells } from "./morphology";
import { findPhotos, slopesOf } from "./photos";
import { countSet, histogramOf, Plane, quantile, Regions } from "./plane";

/** In cells. A mark up to twice this wide is a stroke; a wider one is shading, a solid area or a photograph. */
const STROKE_REACH = 3;
/** A mark counts as ink where it is this deep, provided that some cell of it spans `SHARPER` more levels than that. */
const FAINTEST_INK = 22;
const SHARPER = 8;
/** A depth that paper grain never reaches, and that halftone dots always do. */
const CLEAR_MARK = 56;
/** On paper darker than `DIM_PAPER` times the page's white, ink must absorb this much light. Less is only texture. */
const INK_ON_DIM_PAPER = 0.5;
const DIM_PAPER = 0.75;
/** The ink threshold rises by twice the paper's grain, including show-through. The grain counts up to this depth. */
const MOST_GRAIN = 20;
/** Ink shares one colour over about this many cells, so a mark needs `LEAST_SHARE` of the greatest depth nearby. */
const COLOUR_REACH = 4;
const LEAST_SHARE = 0.4;
/** As a share of the page's white: an area that is darker may be solid ink. */
const DARK = 0.6;
/** How far a solid area's cells may be from its median level, and the share of its border that must be sharp. */
const SOLID_TOLERANCE = 24;
const SHARP_BORDER = 0.7;
/** In cells. A dark area this small is part of a mark. Treated as paper, it would be lost in the mark's fringe. */
const SMALL_AREA = 120;
/** A halftone has at least this many cells around which every cell within `HALFTONE_REACH` has an edge. */
const HALFTONE_CELLS = 200;
const HALFTONE_REACH = 4;

/** The least and the greatest brightness in each square of `side` pixels. */
export function measureCells(
  samples: Bytes,
  width: i32,
  channels: i32,
  side: i32,
  darkest: Out<Bytes>,
  lightest: Out<Bytes>,
): void {
  const pixels = new Plane(brightnessOf(samples, channels), width);
  extremesOfCells(pixels, side, false, darkest);
  extremesOfCells(pixels, side, true, lightest);
}

/**
 * Fills in the planes of `Cells`, which pdf/compress/scans/cells.ts explains. `facts[0]` gets its `faintest`, and
 * `facts[1]` is 1 if it `hasHalftone`. False if the picture is no scan.
 */
export function surveyCells(
  darkest: Bytes,
  lightestLevels: Bytes,
  cellsWide: i32,
  paper: Out<Bytes>,
  contrast: Out<Bytes>,
  photos: Out<Bytes>,
  facts: Out<Ints>,
): bool {
  const lightest = new Plane(lightestLevels, cellsWide);
  const white = quantile(histogramOf(lightest.data), 0.98);
  // Morphological closing removes the strokes. One more cell of erosion keeps a shaded area's edge from being a stroke.
  const closed = eroded(dilated(lightest, STROKE_REACH), STROKE_REACH + 1);
  whitenSolidAreas(closed, darkest, lightest.data, white);
  const slopes = slopesOf(closed);
  findPhotos(closed, slopes, white, photos);
  if (countSet(photos) > MOST_PHOTOS * photos.length) return false;
  memory.copy(addressOf(paper, 0), addressOf(closed.data, 0), paper.length);
  facts[0] = findInk(closed, darkest, lightest.data, white, contrast);
  facts[1] = i32(hasHalftone(darkest, lightest, photos));
  return isScan(closed.holding(contrast), slopes, photos);
}

/** Treats even, sharp-edged dark areas as ink on white paper, such as a headline or the ground behind light text. */
function whitenSolidAreas(paper: Plane, darkest: Bytes, lightest: Bytes, white: i32): void {
  const dark = paper.holding(unset<u8>(darkest.length));
  for (let at = 0; at < darkest.length; at++) dark.data[at] = u8(paper.data[at] < DARK * white);
  const inside = eroded(dark, 1).data;
  const lightestNearby = dilated(paper.holding(lightest), 1).data;
  const levels = unset<i32>(256);
  for (const region = new Regions(dark); region.next(); ) {
    let border = 0;
    let sharp = 0;
    cleared(levels);
    for (let index = 0; index < region.size; index++) {
      const at = region.members[index];
      if (lightest[at] < DARK * white) levels[darkest[at]]++;
      if (inside[at]) continue;
      border++;
      sharp += i32(4 * i32(lightestNearby[at]) > i32(darkest[at]) + 3 * white);
    }
    const isSolid = region.size <= SMALL_AREA ? sharp > 0 : sharp >= SHARP_BORDER * border && isEven(levels, white);
    if (isSolid) region.fill(paper.data, white);
  }
}

function isEven(levels: Ints, white: i32): bool {
  const usual = quantile(levels, 0.5);
  // Hardly any cell may be darker, since it could hold a mark.
  const spread = max(usual - quantile(levels, 0.002), quantile(levels, 0.9) - usual);
  return spread <= SOLID_TOLERANCE && usual <= DARK * white - SOLID_TOLERANCE;
}

/**
 * Fills in `contrast`, and returns the least depth that stands out from the grain. Soft marks, and marks much fainter
 * than nearby ink, stay in the paper layer: a mask would give them hard edges.
 */
function findInk(cells: Plane, darkest: Bytes, lightest: Bytes, white: i32, contrast: Bytes): i32 {
  const paper = cells.data;
  const count = paper.length;
  const depth = unset<u8>(count);
  for (let at = 0; at < count; at++) depth[at] = u8(max(0, i32(paper[at]) - darkest[at]));
  const faintest = FAINTEST_INK + 2 * min(MOST_GRAIN, quantile(histogramOf(depth), 0.75, CLEAR_MARK));
  const deepest = dilated(cells.holding(depth), COLOUR_REACH).data;
  const strokes = zeros<u8>(count);
  const unmarked = lightest.slice<Bytes>();
  for (let at = 0; at < count; at++) {
    if (i32(depth[at]) < faintest || depth[at] < LEAST_SHARE * deepest[at]) continue;
    if (paper[at] < DIM_PAPER * white && depth[at] < INK_ON_DIM_PAPER * paper[at]) continue;
    strokes[at] = 1;
    unmarked[at] = 255;
  }
  // The gaps between light letters look like strokes, but the ground beside them is as dark as they are.
  const ground = eroded(cells.holding(unmarked), STROKE_REACH + 1).data;
  const isSharp = unset<u8>(count);
  for (let at = 0; at < count; at++) {
    if (3 * (i32(ground[at]) - darkest[at]) <= i32(depth[at])) strokes[at] = 0;
    isSharp[at] = u8(min<i32>(paper[at], lightest[at]) - darkest[at] >= faintest + SHARPER);
  }
  const ink = zeros<u8>(count);
  for (const mark = new Regions(cells.holding(strokes)); mark.next(); ) if (mark.touches(isSharp)) mark.fill(ink, 255);
  for (let at = 0; at < count; at++) ink[at] &= depth[at];
  const nearby = dilated(cells.holding(ink), 1).data;
  for (let at = 0; at < count; at++) if (4 * i32(depth[at]) > i32(nearby[at])) contrast[at] = nearby[at];
  return faintest;
}

function hasHalftone(darkest: Bytes, lightest: Plane, photos: Bytes): bool {
  const edges = unset<u8>(photos.length);
  for (let at = 0; at < photos.length; at++)
    edges[at] = u8(!photos[at] && i32(lightest.data[at]) - darkest[at] >= CLEAR_MARK);
  return countSet(eroded(lightest.holding(edges), HALFTONE_REACH).data) >= HALFTONE_CELLS;
}
