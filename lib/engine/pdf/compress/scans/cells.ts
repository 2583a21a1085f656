import { dilated, type Extremes, eroded, extremesOf } from "./morphology.ts";
import { photosIn, slopesOf } from "./photos.ts";
import { blankPlane, countSet, type Plane, planeOf, quantile, regionsOf } from "./plane.ts";

// A scan is surveyed in cells of about half a millimetre, to learn where its ink is and how dark.
// Levels are of brightness, out of 255. A mark's depth is how much darker than the paper it is.

const CELLS_PER_INCH = 50;
/** In cells. A mark up to twice this wide is a stroke; a wider one is shading, a solid area or a photograph. */
const STROKE_REACH = 3;
/** A mark counts as ink where it is this deep, provided that some cell of it spans `SHARPER` more levels than that. */
const FAINTEST_INK = 22;
const SHARPER = 8;
/** A depth that paper grain never reaches, and that halftone dots always do. */
const CLEAR_MARK = 56;
/** On paper darker than `paper` times the page's white, ink must absorb `ink` of the light. Less is only texture. */
const DIM = { paper: 0.75, ink: 0.5 };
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
/** A halftone has at least `cells` cells around which every cell within `reach` has an edge. */
const HALFTONE = { reach: 4, cells: 200 };

export interface Cells {
  /** In pixels. */
  side: number;
  /** The level that the paper has, or would have without ink. */
  paper: Plane;
  /** The depth of the ink in or beside each cell. 0 where there is none. */
  contrast: Plane;
  /** How much the paper's level changes across each cell. */
  slopes: Plane;
  /** Non-zero for cells in photographs. */
  photos: Plane;
  /** The least depth that stands out from the paper's grain. */
  faintest: number;
  /** Some of the page is shaded with dots. */
  hasHalftone: boolean;
}

/** Undefined if photographs cover more than `mostPhotos` of the picture, which saves looking for ink. */
export function cellsOf(brightness: Plane, dpi: number, mostPhotos: number): Cells | undefined {
  const side = Math.max(2, Math.round(dpi / CELLS_PER_INCH));
  const extremes = extremesOf(brightness, side);
  const white = quantile(extremes.lightest.data, 0.98);
  // Morphological closing removes the strokes. One more cell of erosion keeps a shaded area's edge from being a stroke.
  const paper = eroded(dilated(extremes.lightest, STROKE_REACH), STROKE_REACH + 1);
  whitenSolidAreas(paper, extremes, white);
  const slopes = slopesOf(paper);
  const photos = photosIn(paper, slopes, white);
  if (countSet(photos) > mostPhotos * photos.data.length) return undefined;
  return { ...inkOn(paper, extremes, white), side, paper, slopes, photos, hasHalftone: hasHalftone(extremes, photos) };
}

/** The same cells with no ink in `areas`, so that those areas go into the paper layer. */
export const withoutInk = (cells: Cells, areas: Plane): Cells => ({
  ...cells,
  contrast: planeOf(areas, (at) => (areas.data[at] ? 0 : cells.contrast.data[at]!)),
});

/** Treats even, sharp-edged dark areas as ink on white paper, such as a headline or the ground behind light text. */
function whitenSolidAreas(paper: Plane, { darkest, lightest }: Extremes, white: number): void {
  const dark = planeOf(paper, (at) => paper.data[at]! < DARK * white);
  if (countSet(dark) === 0) return;
  const [inside, lightestNearby] = [eroded(dark, 1), dilated(lightest, 1)];
  const isEven = (region: Int32Array) => {
    const inner = region.filter((at) => lightest.data[at]! < DARK * white);
    const levels = new Uint8Array(inner.length).map((_, index) => darkest.data[inner[index]!]!);
    const usual = quantile(levels, 0.5);
    // Hardly any cell may be darker, since it could hold a mark.
    const spread = Math.max(usual - quantile(levels, 0.002), quantile(levels, 0.9) - usual);
    return spread <= SOLID_TOLERANCE && usual <= DARK * white - SOLID_TOLERANCE;
  };
  for (const region of regionsOf(dark)) {
    const border = region.filter((at) => !inside.data[at]);
    const sharp = border.filter((at) => 4 * lightestNearby.data[at]! > darkest.data[at]! + 3 * white);
    const isSmall = region.length <= SMALL_AREA;
    const isSolid = isSmall ? sharp.length > 0 : sharp.length >= SHARP_BORDER * border.length && isEven(region);
    if (isSolid) for (const at of region) paper.data[at] = white;
  }
}

/** Soft marks, and marks much fainter than nearby ink, stay in the paper layer: a mask would give them hard edges. */
function inkOn(paper: Plane, { darkest, lightest }: Extremes, white: number) {
  const depth = planeOf(paper, (at) => Math.max(0, paper.data[at]! - darkest.data[at]!));
  const faintest = FAINTEST_INK + 2 * Math.min(MOST_GRAIN, quantile(depth.data, 0.75, CLEAR_MARK));
  const deepest = dilated(depth, COLOUR_REACH);
  const marks = planeOf(paper, (at) => {
    const onDimPaper = paper.data[at]! < DIM.paper * white ? DIM.ink * paper.data[at]! : 0;
    return depth.data[at]! >= Math.max(faintest, onDimPaper, LEAST_SHARE * deepest.data[at]!);
  });
  // The gaps between light letters look like strokes, but the ground beside them is as dark as they are.
  const ground = eroded(
    planeOf(paper, (at) => (marks.data[at] ? 255 : lightest.data[at]!)),
    STROKE_REACH + 1,
  );
  const strokes = planeOf(
    paper,
    (at) => marks.data[at] === 1 && 3 * (ground.data[at]! - darkest.data[at]!) > depth.data[at]!,
  );
  const isSharp = (at: number) =>
    Math.min(paper.data[at]!, lightest.data[at]!) - darkest.data[at]! >= faintest + SHARPER;
  const ink = blankPlane(paper);
  for (const mark of regionsOf(strokes)) if (mark.some(isSharp)) for (const at of mark) ink.data[at] = depth.data[at]!;
  const nearby = dilated(ink, 1);
  const contrast = planeOf(paper, (at) => (4 * depth.data[at]! > nearby.data[at]! ? nearby.data[at]! : 0));
  return { contrast, faintest };
}

function hasHalftone({ darkest, lightest }: Extremes, photos: Plane): boolean {
  const edges = planeOf(photos, (at) => !photos.data[at] && lightest.data[at]! - darkest.data[at]! >= CLEAR_MARK);
  return countSet(eroded(edges, HALFTONE.reach)) >= HALFTONE.cells;
}
