// Conversions between layouts of 8-bit samples.
import { addressOf, Bytes, InOut, Out, unset } from "../arrays";

/** Every third byte from `address`: one channel of eight RGB pixels, as 16-bit lanes. An index of -1 gives a zero. */
function channelAt(address: usize): v128 {
  const firstSix = i8x16(0, -1, 3, -1, 6, -1, 9, -1, 12, -1, 15, -1, -1, -1, -1, -1);
  const lastTwo = i8x16(-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 2, -1, 5, -1);
  return v128.or(v128.swizzle(v128.load(address), firstSix), v128.swizzle(v128.load(address, 16), lastTwo));
}

/** Clamps eight 16-bit lanes to bytes. */
function storeEight(to: Bytes, at: i32, values: v128): void {
  v128.store64_lane(addressOf(to, at), i8x16.narrow_i16x8_u(values, values), 0);
}

function times(values: v128, weight: i16): v128 {
  return i16x8.mul(values, i16x8.splat(weight));
}

/** JPEG's luma, with weights out of 256. */
function luma(red: v128, green: v128, blue: v128): v128 {
  const sum = i16x8.add(i16x8.add(times(red, 77), times(green, 150)), times(blue, 29));
  return i16x8.shr_u(i16x8.add(sum, i16x8.splat(128)), 8);
}

function chroma(colour: v128, level: v128, weight: i16): v128 {
  const half = i16x8.splat(128);
  return i16x8.add(i16x8.shr_s(i16x8.add(times(i16x8.sub(colour, level), weight), half), 8), half);
}

export function toBrightness(rgb: Bytes, to: Out<Bytes>): void {
  for (let at = 0, from = addressOf(rgb, 0); at < to.length; at += 8, from += 24)
    storeEight(to, at, luma(channelAt(from), channelAt(from + 1), channelAt(from + 2)));
}

/** Of grey or RGB samples. */
export function brightnessOf(samples: Bytes, channels: i32): Bytes {
  if (channels === 1) return samples;
  const brightness = unset<u8>(samples.length / 3);
  toBrightness(samples, brightness);
  return brightness;
}

export function toYCbCr(rgb: Bytes, y: Out<Bytes>, cb: Out<Bytes>, cr: Out<Bytes>): void {
  for (let at = 0, from = addressOf(rgb, 0); at < y.length; at += 8, from += 24) {
    const red = channelAt(from);
    const blue = channelAt(from + 2);
    const level = luma(red, channelAt(from + 1), blue);
    storeEight(y, at, level);
    storeEight(cb, at, chroma(blue, level, 144));
    storeEight(cr, at, chroma(red, level, 183));
  }
}

/**
 * Copies the green channel, and sums the tints: how far each pixel's red or blue is from its green. Returns -1 at a
 * tint above `most`.
 */
export function greenAndTint(rgb: Bytes, most: i32, to: Out<Bytes>): i32 {
  let sums = i32x4.splat(0);
  for (let at = 0, from = addressOf(rgb, 0); at < to.length; at += 8, from += 24) {
    const green = channelAt(from + 1);
    const tint = i16x8.max_s(
      i16x8.abs(i16x8.sub(channelAt(from), green)),
      i16x8.abs(i16x8.sub(channelAt(from + 2), green)),
    );
    if (v128.any_true(i16x8.gt_s(tint, i16x8.splat(i16(most))))) return -1;
    storeEight(to, at, green);
    sums = i32x4.add(sums, i32x4.extadd_pairwise_i16x8_s(tint));
  }
  return sumOfLanes(sums);
}

export function sumOfLanes(ints: v128): i32 {
  return (
    i32x4.extract_lane(ints, 0) +
    i32x4.extract_lane(ints, 1) +
    i32x4.extract_lane(ints, 2) +
    i32x4.extract_lane(ints, 3)
  );
}

/** From grey or RGB. */
export function toOpaqueRgba(samples: Bytes, channels: i32, rgba: Out<Bytes>): void {
  for (let at = 0, to = 0; at < samples.length; at += channels, to += 4) {
    const colour = channels === 1 ? i32(samples[at]) * 0x010101 : load<i32>(addressOf(samples, at));
    store<i32>(addressOf(rgba, to), colour | (255 << 24));
  }
}

/** Copies one channel between rasters with `fromStep` and `toStep` channels. */
export function copyChannel(source: Bytes, from: i32, fromStep: i32, target: InOut<Bytes>, to: i32, toStep: i32): void {
  for (const end = target.length; to < end; from += fromStep, to += toStep) target[to] = source[from];
}

export function invert(samples: Bytes, to: Out<Bytes>): void {
  for (let at = 0; at < to.length; at += 16) v128.store(addressOf(to, at), v128.not(v128.load(addressOf(samples, at))));
}

/** Packs `bits` bits of each value, from bit `shift` up. Each row starts on a byte boundary. */
export function packRows(values: Bytes, width: i32, bits: i32, shift: i32, rows: Out<Bytes>): void {
  const rowBytes = (width * bits + 7) >> 3;
  const mask = (1 << bits) - 1;
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (let row = 0; row * width < values.length; row++) {
    for (let x = 0; x < width; x += 16) {
      const inRow = i8x16.lt_s(lanes, i8x16.splat(i8(min(16, width - x))));
      let packed = i8x16.shr_u(v128.load(addressOf(values, row * width + x)), shift);
      packed = v128.and(v128.and(packed, inRow), i8x16.splat(i8(mask)));
      // Neighbours are joined in pairs, and those again, until each byte is full.
      for (let joined = bits; joined < 8; joined *= 2) {
        const pairs = v128.or(i16x8.shl(v128.and(packed, i16x8.splat(255)), joined), i16x8.shr_u(packed, 8));
        packed = i8x16.narrow_i16x8_u(pairs, i16x8.splat(0));
      }
      v128.store(addressOf(rows, row * rowBytes + ((x * bits) >> 3)), packed);
    }
  }
}
