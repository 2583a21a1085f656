import { Bytes, cleared, Floats, Ints, Out, toByte, unset, zeros } from "../arrays";

/** Inkiness values: `BARE` for bare paper, and `HALFWAY` for midway between the paper and the nearby ink. */
const BARE = 64;
export const HALFWAY = 128;
const FULL_CONTRAST = 2.0 * (HALFWAY - BARE);
/** The inkiness that a thin stroke is raised to. */
const STROKE = 156;
/** How much hairlines, dots and narrow gaps are sharpened, so that they stay on the right side of `HALFWAY`. */
const SHARPENING = 0.2;
const MOST_BOOST = 24;
/** Ink of less depth than this has faded, unevenly. */
const FADED = 190;
/** A thin stroke is ink down to this share of the depth of the ink beside it, so that no letter breaks apart. */
const FAINTEST_STROKE = 0.33;
const FAINTEST_FADED_STROKE = 0.25;

/** For each pixel, how far it is from the paper's level towards the ink's. Its neighbours are `reach` pixels off. */
export function measureInkiness(
  brightness: Bytes,
  width: i32,
  side: i32,
  paper: Bytes,
  contrasts: Bytes,
  faintest: i32,
  reach: i32,
  inkiness: Out<Bytes>,
): void {
  const height = brightness.length / width;
  inkiness.fill(u8(BARE));
  for (let y = 0; y < height; y++) {
    const up = min(reach, y) * width;
    const down = min(reach, height - 1 - y) * width;
    for (let left = 0, cell = (y / side) * ((width + side - 1) / side); left < width; left += side, cell++) {
      const contrast = i32(contrasts[cell]);
      if (contrast === 0) continue;
      const scale = FULL_CONTRAST / contrast;
      const white = i32(paper[cell]);
      const leastStroke = Math.max(faintest, (contrast < FADED ? FAINTEST_FADED_STROKE : FAINTEST_STROKE) * contrast);
      for (let x = left, end = min(width, left + side), at = y * width + x; x < end; x++, at++) {
        const level = i32(brightness[at]);
        const beside = i32(brightness[x < reach ? at : at - reach]) + brightness[x + reach < width ? at + reach : at];
        const boost = SHARPENING * (beside + brightness[at - up] + brightness[at + down] - 4 * level) * scale;
        inkiness[at] = toByte(BARE + (white - level) * scale + Math.max(-MOST_BOOST, Math.min(MOST_BOOST, boost)));
        const mayBeStroke = white - level >= leastStroke && i32(inkiness[at]) < STROKE;
        if (mayBeStroke && isStroke(brightness, width, at, reach + 1, u8((white + level) >> 1)))
          inkiness[at] = u8(STROKE);
      }
    }
  }
}

/** Whether the pixels this far off on two opposite sides are both lighter than `level`. */
function isStroke(data: Bytes, width: i32, at: i32, reach: i32, level: u8): bool {
  const down = reach * width;
  if (at < down + reach || at + down + reach >= data.length) return false;
  return (data[at - reach] > level && data[at + reach] > level) || (data[at - down] > level && data[at + down] > level);
}

/**
 * The ink mask, `width` pixels wide, as a stencil's rows, in which a clear bit is ink. A pixel within `doubt` of
 * halfway, as a share of the contrast, could be ink or paper, so it continues its neighbours' edge. Straight edges
 * compress far better than ragged edges.
 */
export function inkMask(
  inkiness: Bytes,
  scanWidth: i32,
  side: i32,
  contrasts: Bytes,
  doubt: f64,
  width: i32,
  stencil: Out<Bytes>,
): void {
  const rowBytes = (width + 7) >> 3;
  const height = stencil.fill(255).length / rowBytes;
  // 1 for each pixel of ink, in this row and the one above.
  let row = zeros<u8>(width);
  let above = zeros<u8>(width);
  const scanHeight = inkiness.length / scanWidth;
  const columns = new Samples(scanWidth, width);
  const rows = new Samples(scanHeight, height);
  const margin = doubt * FULL_CONTRAST;
  const cellsWide = (scanWidth + side - 1) / side;
  const firstColumnOf = unset<i32>(cellsWide + 1);
  for (let cell = 0; cell <= cellsWide; cell++)
    firstColumnOf[cell] = min(width, i32(Math.round((f64(cell * side) * width) / scanWidth)));
  for (let y = 0; y < height; y++) {
    const spare = above;
    above = row;
    row = cleared(spare);
    const upper = rows.before[y] * scanWidth;
    const down = f64(rows.share[y]);
    const cellRow = i32(((y + 0.5) * scanHeight) / height / side) * cellsWide;
    for (let cell = 0; cell < cellsWide; cell++) {
      if (contrasts[cellRow + cell] === 0) continue;
      for (let x = firstColumnOf[cell], end = firstColumnOf[cell + 1]; x < end; x++) {
        const from = upper + columns.before[x];
        const top = between(inkiness[from], inkiness[from + 1], columns.share[x]);
        const bottom = between(inkiness[from + scanWidth], inkiness[from + scanWidth + 1], columns.share[x]);
        const excess = between(top, bottom, down) - HALFWAY;
        if (excess < -margin) continue;
        const isSure = excess >= margin || x === 0 || y === 0;
        if (isSure ? excess < 0 : i32(row[x - 1]) + above[x] - above[x - 1] <= 0) continue;
        const bit = 0x80 >> (x & 7);
        row[x] = 1;
        stencil[y * rowBytes + (x >> 3)] ^= u8(bit);
      }
    }
  }
}

function between(first: f64, second: f64, share: f64): f64 {
  return first + (second - first) * share;
}

/** For each of `count` samples along `length` pixels: the pixel before it, and how far it lies towards the next. */
class Samples {
  readonly before: Ints;
  readonly share: Floats;

  constructor(length: i32, count: i32) {
    this.before = unset<i32>(count);
    this.share = unset<f32>(count);
    for (let index = 0; index < count; index++) {
      const position = Math.min(length - 1, Math.max(0, ((index + 0.5) * length) / count - 0.5));
      this.before[index] = min(length - 2, i32(position));
      this.share[index] = f32(position - this.before[index]);
    }
  }
}
