// A scan's two layers of colour. A `view` is the scan at a lower resolution.
import { addressOf, Bytes, InOut, Ints, unset, zeros } from "../arrays";
import { filled, pixelAt, Weighted } from "./fill";
import { HALFWAY } from "./ink-mask";
import { dilated } from "./morphology";
import { blankPlane, Plane } from "./plane";

/**
 * Clear paper weighs this many times as much as the fringe, so the fringe matters only where there is no other paper,
 * as in thin light letters on dark.
 */
const CLEAR_WEIGHT = 100;
/** Paper right beside ink is smoothed a little, since the eye cannot see that there. */
const TOLERANCE_BESIDE_INK = 9;
const PULL_BESIDE_INK = 0.15;

/** The view without its ink. The `fringe` pixels of blur around each stroke would be blotches, so they go too. */
export function paperLayer(scan: Bytes, inkiness: Bytes, scanWidth: i32, fringe: i32, view: Bytes, width: i32): Bytes {
  const channels = scan.length / inkiness.length;
  const height = view.length / channels / width;
  const hidden = zeros<u8>(inkiness.length);
  const touched = blankPlane(width, height);
  markInk(new Plane(inkiness, scanWidth), fringe, hidden, touched);
  // Resampling spreads ink a pixel further than it lies.
  const stained = dilated(touched, 1).data;
  const columns = boundaries(scanWidth, width);
  const rows = boundaries(inkiness.length / scanWidth, height);
  const known = new Weighted(width, height, channels);
  for (let y = 0, pixel = 0; y < height; y++) {
    for (let x = 0; x < width; x++, pixel++) {
      if (!stained[pixel]) {
        known.add(pixel, f32x4.convert_i32x4_s(withWeightOfOne(view, pixel * channels)));
        continue;
      }
      let sums = i32x4.splat(0);
      for (let row = rows[y]; row < rows[y + 1]; row++) {
        for (let at = row * scanWidth + columns[x], end = row * scanWidth + columns[x + 1]; at < end; at++) {
          const weight = select(0, select(1, CLEAR_WEIGHT, hidden[at] !== 0), i32(inkiness[at]) >= HALFWAY);
          sums = i32x4.add(sums, i32x4.mul(withWeightOfOne(scan, at * channels), i32x4.splat(weight)));
        }
      }
      const whole = CLEAR_WEIGHT * (columns[x + 1] - columns[x]) * (rows[y + 1] - rows[y]);
      known.add(pixel, f32x4.div(f32x4.convert_i32x4_s(sums), f32x4.splat(f32(whole))));
    }
  }
  const paper = filled(known, TOLERANCE_BESIDE_INK, PULL_BESIDE_INK, stained);
  for (let pixel = 0; pixel < stained.length; pixel++) {
    if (stained[pixel]) continue;
    for (let at = pixel * channels; at < (pixel + 1) * channels; at++) paper[at] = view[at];
  }
  return paper;
}

function withWeightOfOne(samples: Bytes, at: i32): v128 {
  return i32x4.replace_lane(pixelAt(samples, at), 3, 1);
}

function boundaries(length: i32, parts: i32): Ints {
  const result = unset<i32>(parts + 1);
  for (let part = 0; part <= parts; part++) result[part] = i32(Math.round((f64(part) * length) / parts));
  return result;
}

/** Marks the scan's pixels that are ink or its fringe as `hidden`, and the view's that hold any ink as `touched`. */
function markInk(inkiness: Plane, fringe: i32, hidden: Bytes, touched: Plane): void {
  const data = inkiness.data;
  const width = inkiness.width;
  const scale = f64(touched.width) / width;
  for (let y = 0; y < inkiness.height; y++) {
    const touchedRow = i32(((y + 0.5) * touched.height) / inkiness.height) * touched.width;
    for (let x = 0, row = y * width; x < width; ) {
      // Paper is passed over 16 pixels at a time, since `HALFWAY` is a byte's top bit.
      const paper = min(16, ctz(i8x16.bitmask(v128.load(addressOf(data, row + x)))));
      x += paper;
      if (paper === 16 || x >= width) continue;
      const start = x;
      while (x < width && i32(data[row + x]) >= HALFWAY) x++;
      for (let other = max(0, y - fringe); other <= min(inkiness.height - 1, y + fringe); other++) {
        const end = other * width + min(width, x + fringe);
        for (let at = other * width + max(0, start - fringe); at < end; at++) hidden[at] = 1;
      }
      for (let column = i32(start * scale); column < Math.min(touched.width, x * scale); column++)
        touched.data[touchedRow + column] = 1;
    }
  }
}

/**
 * The colour that, painted through the mask, makes each place as dark as it is in `view`, at the ink's own size.
 * `cover` is the mask at the size of `view` and `paper`.
 */
export function inkLayer(
  view: Bytes,
  paper: Bytes,
  cover: Bytes,
  width: i32,
  inkWidth: i32,
  inkHeight: i32,
  tolerance: f64,
): Bytes {
  const channels = view.length / cover.length;
  const height = cover.length / width;
  const known = new Weighted(inkWidth, inkHeight, channels);
  for (let y = 0, pixel = 0; y < height; y++) {
    const row = i32(((y + 0.5) * inkHeight) / height) * inkWidth;
    for (let x = 0; x < width; x++, pixel++) {
      if (cover[pixel] === 0) continue;
      const share = f32(cover[pixel]) / 255;
      const showing = f32x4.mul(f32x4.convert_i32x4_s(pixelAt(paper, pixel * channels)), f32x4.splat(1 - share));
      const ink = f32x4.sub(f32x4.convert_i32x4_s(pixelAt(view, pixel * channels)), showing);
      known.add(row + i32(((x + 0.5) * inkWidth) / width), f32x4.replace_lane(ink, 3, share));
    }
  }
  return filled(known, tolerance, 1);
}

/** Paints the ink on the paper as a viewer would. All three have the same size. */
export function composeLayers(paper: InOut<Bytes>, ink: Bytes, cover: Bytes): void {
  const channels = paper.length / cover.length;
  for (let pixel = 0; pixel < cover.length; pixel++) {
    if (cover[pixel] === 0) continue;
    const share = f64(cover[pixel]) / 255;
    for (let at = pixel * channels; at < (pixel + 1) * channels; at++)
      paper[at] = u8(paper[at] + share * (i32(ink[at]) - paper[at]) + 0.5);
  }
}
