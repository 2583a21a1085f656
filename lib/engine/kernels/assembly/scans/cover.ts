import { addressOf, Bytes, cleared, Ints, Out, Shorts, unset, zeros } from "../arrays";
import { sumOfLanes } from "../pixels/channels";

/** Lanczos' window, as libvips reduces the scan that the cover is compared with. */
const LOBES = 3;
/** The weights of one pixel add up to `ONE`. */
const ONE: i32 = 2048;

/** Reduces a stencil's rows to how much of each pixel the ink covers, out of 255. */
export function inkCover(stencil: Bytes, stencilWidth: i32, width: i32, cover: Out<Bytes>): void {
  const rowBytes = (stencilWidth + 7) >> 3;
  const across = new Taps(stencilWidth, width);
  const down = new Taps(stencil.length / rowBytes, cover.length / width);
  const line = zeros<i16>(8 * rowBytes + across.stride);
  for (let y = 0; y < down.first.length; y++) {
    if (reduceDown(stencil, rowBytes, down, y, cleared(line))) reduceAcross(line, across, addressOf(cover, y * width));
  }
}

/** Fills in `line` where there is ink near row `y`. False if there is none. */
function reduceDown(stencil: Bytes, rowBytes: i32, down: Taps, y: i32, line: Shorts): bool {
  const top = addressOf(stencil, down.first[y] * rowBytes);
  const weights = addressOf(down.weights, y * down.stride);
  const count = down.count[y];
  const bits = i16x8(128, 64, 32, 16, 8, 4, 2, 1);
  const none = i16x8.splat(0);
  let hasInk = false;
  for (let left = 0; left < rowBytes; left += 16) {
    let common = i8x16.splat(-1);
    for (let tap = 0; tap < count; tap++) common = v128.and(common, v128.load(top + tap * rowBytes + left));
    const inRow = (1 << min(16, rowBytes - left)) - 1;
    for (let inked = i8x16.bitmask(i8x16.ne(common, i8x16.splat(-1))) & inRow; inked; inked &= inked - 1) {
      const at = left + ctz(inked);
      let sums = none;
      for (let tap = 0; tap < count; tap++) {
        const isInk = i16x8.eq(v128.and(v128.load8_splat(top + tap * rowBytes + at), bits), none);
        sums = i16x8.add(sums, v128.and(isInk, v128.load16_splat(weights + 2 * tap)));
      }
      v128.store(addressOf(line, 8 * at), i16x8.min_s(i16x8.max_s(sums, none), i16x8.splat(i16(ONE))));
      hasInk = true;
    }
  }
  return hasInk;
}

function reduceAcross(line: Shorts, across: Taps, row: usize): void {
  const stride = across.stride;
  const first = across.first;
  const weights = across.weights;
  for (let x = 0, width = first.length; x < width; x++) {
    let sums = i32x4.splat(0);
    for (let tap = 0, from = first[x]; tap < stride; tap += 8) {
      const values = v128.load(addressOf(line, from + tap));
      sums = i32x4.add(sums, i32x4.dot_i16x8_s(values, v128.load(addressOf(weights, x * stride + tap))));
    }
    if (!v128.any_true(sums)) continue;
    store<u8>(row + x, min(255, (255 * max(0, sumOfLanes(sums)) + (ONE * ONE) / 2) / (ONE * ONE)));
  }
}

/** For each of `samples` along `length` pixels: the first pixel that it weighs, how many, and their weights. */
class Taps {
  readonly first: Ints;
  readonly count: Ints;
  readonly weights: Shorts;
  /** Each sample's weights are padded with zeros to this many, a multiple of 8. */
  readonly stride: i32;

  constructor(length: i32, samples: i32) {
    const scale = f64(length) / samples;
    const spread = Math.max(1, scale);
    const stride = (i32(2 * LOBES * spread) + 8) & ~7;
    this.stride = stride;
    this.first = unset<i32>(samples);
    this.count = unset<i32>(samples);
    this.weights = zeros<i16>(samples * stride);
    const exact = unset<f64>(stride);
    for (let index = 0; index < samples; index++) {
      const centre = (index + 0.5) * scale - 0.5;
      const first = max(0, i32(Math.ceil(centre - LOBES * spread)));
      const count = min(length - 1, i32(centre + LOBES * spread)) - first + 1;
      let total = 0.0;
      for (let tap = 0; tap < count; tap++) total += exact[tap] = lanczos((first + tap - centre) / spread);
      // Rounding the running sum makes the weights add up exactly.
      for (let tap = 0, sum = 0.0, given = 0; tap < count; tap++) {
        sum += exact[tap];
        const rounded = i32(Math.round((sum / total) * ONE));
        this.weights[index * stride + tap] = i16(rounded - given);
        given = rounded;
      }
      this.first[index] = first;
      this.count[index] = count;
    }
  }
}

function lanczos(distance: f64): f64 {
  const angle = Math.PI * distance;
  return distance === 0 ? 1 : (LOBES * Math.sin(angle) * Math.sin(angle / LOBES)) / (angle * angle);
}
