import { packBits } from "../../../codecs/pack-bits.ts";
import type { Size } from "../../../pixels/picture.ts";
import { inverted } from "../images/raster.ts";
import type { Cells } from "./cells.ts";
import { asRaster, blankPlane, type Plane } from "./plane.ts";

/** Inkiness values: `BARE` for bare paper, and `HALFWAY` for midway between the paper and the nearby ink. */
const BARE = 64;
export const HALFWAY = 128;
/** The inkiness that a thin stroke is raised to. */
const STROKE = 156;
/** How much hairlines, dots and narrow gaps are sharpened, so that they stay on the right side of `HALFWAY`. */
const SHARPENING = 0.2;
const MOST_BOOST = 24;
/** Ink of less depth than this has faded, unevenly. */
const FADED = 190;
/** A thin stroke is ink down to this share of the depth of the ink beside it, so that no letter breaks apart. */
const FAINTEST_STROKE = { usual: 0.33, faded: 0.25 };
/** From this resolution, pixels are compared with their second neighbours, since the first differ mostly by noise. */
const FINE_DPI = 250;

/** For each pixel, how far it is from the paper's level towards the ink's. */
export function inkinessOf(brightness: Plane, cells: Cells, dpi: number): Plane {
  const { width, height, data } = brightness;
  const inkiness = new Uint8ClampedArray(data.length).fill(BARE);
  for (let y = 0; y < height; y++) measureRow(brightness, y, cells, dpi >= FINE_DPI ? 2 : 1, inkiness);
  return { width, height, data: new Uint8Array(inkiness.buffer) };
}

function measureRow(brightness: Plane, y: number, cells: Cells, reach: number, inkiness: Uint8ClampedArray): void {
  const { width, height, data } = brightness;
  const { side, paper, faintest } = cells;
  const contrasts = cells.contrast.data;
  const up = Math.min(reach, y) * width;
  const down = Math.min(reach, height - 1 - y) * width;
  for (let left = 0, cell = ((y / side) | 0) * paper.width; left < width; left += side, cell++) {
    const contrast = contrasts[cell]!;
    if (contrast === 0) continue;
    const scale = (2 * (HALFWAY - BARE)) / contrast;
    const white = paper.data[cell]!;
    const share = contrast < FADED ? FAINTEST_STROKE.faded : FAINTEST_STROKE.usual;
    const leastStroke = Math.max(faintest, Math.ceil(share * contrast) | 0);
    for (let x = left, end = Math.min(width, left + side), at = y * width + x; x < end; x++, at++) {
      const level = data[at]!;
      const beside = data[x < reach ? at : at - reach]! + data[x + reach < width ? at + reach : at]!;
      const wanted = SHARPENING * (beside + data[at - up]! + data[at + down]! - 4 * level) * scale;
      const boost = Math.max(-MOST_BOOST, Math.min(MOST_BOOST, wanted));
      inkiness[at] = BARE + (white - level) * scale + boost;
      const mayBeStroke = white - level >= leastStroke && inkiness[at]! < STROKE;
      if (mayBeStroke && isStroke(brightness, at, reach + 1, (white + level) >> 1)) inkiness[at] = STROKE;
    }
  }
}

/** Whether the pixels this far off on two opposite sides are both lighter than `level`. */
function isStroke({ width, data }: Plane, at: number, reach: number, level: number): boolean {
  const down = reach * width;
  if (at < down + reach || at + down + reach >= data.length) return false;
  return (
    (data[at - reach]! > level && data[at + reach]! > level) || (data[at - down]! > level && data[at + down]! > level)
  );
}

/**
 * The ink mask at `size`: 255 is ink. A pixel within `doubt` of halfway, as a share of the contrast, could be ink or
 * paper, so it continues its neighbours' edge. Straight edges compress far better than ragged edges.
 */
export function maskOf(inkiness: Plane, cells: Cells, size: Size, doubt: number): Plane {
  const { width, height } = size;
  const mask = blankPlane(size);
  const [from, to] = [inkiness.data, mask.data];
  const [columns, rows] = [samplesAlong(inkiness.width, width), samplesAlong(inkiness.height, height)];
  const margin = doubt * 2 * (HALFWAY - BARE);
  const { side, contrast } = cells;
  const firstColumnOf = Int32Array.from({ length: contrast.width + 1 }, (_, cell) =>
    Math.min(width, Math.round((cell * side * width) / inkiness.width)),
  );
  for (let y = 0; y < height; y++) {
    const upper = rows.before[y]! * inkiness.width;
    const lower = upper + inkiness.width;
    const down = rows.share[y]!;
    const cellRow = Math.floor(((y + 0.5) * inkiness.height) / height / side) * contrast.width;
    for (let cell = 0; cell < contrast.width; cell++) {
      if (contrast.data[cellRow + cell] === 0) continue;
      for (let x = firstColumnOf[cell]!, end = firstColumnOf[cell + 1]!; x < end; x++) {
        const column = columns.before[x]!;
        const along = columns.share[x]!;
        const top = from[upper + column]! + (from[upper + column + 1]! - from[upper + column]!) * along;
        const bottom = from[lower + column]! + (from[lower + column + 1]! - from[lower + column]!) * along;
        const excess = top + (bottom - top) * down - HALFWAY;
        const at = y * width + x;
        if (excess < -margin) continue;
        if (excess >= margin || x === 0 || y === 0) to[at] = excess >= 0 ? 255 : 0;
        else to[at] = to[at - 1]! + to[at - width]! - to[at - width - 1]! > 0 ? 255 : 0;
      }
    }
  }
  return mask;
}

/** For each of `count` samples along `length` pixels: the pixel before it, and how far it lies towards the next. */
function samplesAlong(length: number, count: number) {
  const [before, share] = [new Int32Array(count), new Float32Array(count)];
  for (let index = 0; index < count; index++) {
    const position = Math.min(length - 1, Math.max(0, ((index + 0.5) * length) / count - 0.5));
    before[index] = Math.min(length - 2, Math.floor(position));
    share[index] = position - before[index]!;
  }
  return { before, share };
}

/** The mask as a stencil's rows, in which a clear bit is ink. */
export const stencilRows = (mask: Plane) => packBits(inverted(asRaster(mask)).data, mask.width, 1);
