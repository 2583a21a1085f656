import { addressOf, Bytes, cleared, Floats, toBytes, unset } from "../arrays";

/** A grey or RGB picture that is known only in part. */
export class Weighted {
  readonly width: i32;
  readonly height: i32;
  readonly channels: i32;
  /** Four floats for each pixel: its channels times its weight, and lastly that weight. */
  private readonly sums: Floats;

  /** Every pixel must be `set`, or the whole `cleared`. */
  constructor(width: i32, height: i32, channels: i32) {
    this.width = width;
    this.height = height;
    this.channels = channels;
    this.sums = unset<f32>(4 * width * height);
  }

  at(pixel: i32): v128 {
    return v128.load(addressOf(this.sums, 4 * pixel));
  }

  set(pixel: i32, sums: v128): void {
    v128.store(addressOf(this.sums, 4 * pixel), sums);
  }

  add(pixel: i32, sums: v128): void {
    this.set(pixel, f32x4.add(this.at(pixel), sums));
  }

  cleared(): Weighted {
    cleared(this.sums);
    return this;
  }
}

/** The four bytes from `at`, as integers. Those past the pixel's channels mean nothing. */
export function pixelAt(samples: Bytes, at: i32): v128 {
  return i32x4.extend_low_i16x8_u(v128.load8x8_u(addressOf(samples, at)));
}

/**
 * The whole picture, by pull-push interpolation. Smoothing saves the bytes that noise would cost: a pixel of weight 1
 * that is within `tolerance` levels of the surrounding colour takes that colour. Beyond that, the surroundings are
 * blended in with the weight `pull`. If `wanted` is given, only its non-zero pixels are set.
 */
export function filled(known: Weighted, tolerance: f64, pull: f64, wanted: Bytes | null = null): Bytes {
  const width = known.width;
  const channels = known.channels;
  const samples = unset<u8>(width * known.height * channels);
  if (width * known.height === 1) {
    store<i32>(addressOf(samples, 0), toBytes(f32x4.div(known.at(0), weightOf(known.at(0)))));
    return samples;
  }
  const coarse = filled(halved(known), tolerance, pull);
  const perEnergy = f32(1 / (channels * tolerance * tolerance));
  for (let y = 0; y < known.height; y++) fillRow(known, y, coarse, perEnergy, f32(pull), wanted, samples);
  return samples;
}

function fillRow(
  known: Weighted,
  y: i32,
  coarse: Bytes,
  perEnergy: f32,
  pull: f32,
  wanted: Bytes | null,
  to: Bytes,
): void {
  const width = known.width;
  const channels = known.channels;
  const halfWidth = (width + 1) >> 1;
  const nearRow = (y >> 1) * halfWidth * channels;
  const farRow = secondNearest(y, (known.height + 1) >> 1) * halfWidth * channels;
  const inChannels = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(channels));
  const one = f32x4.splat(1);
  for (let x = 0, pixel = y * width; x < width; x++, pixel++) {
    if (wanted && !wanted[pixel]) continue;
    const near = (x >> 1) * channels;
    const far = secondNearest(x, halfWidth) * channels;
    const inNearRow = threeToOne(pixelAt(coarse, nearRow + near), pixelAt(coarse, nearRow + far));
    const inFarRow = threeToOne(pixelAt(coarse, farRow + near), pixelAt(coarse, farRow + far));
    let colour = f32x4.mul(f32x4.convert_i32x4_s(threeToOne(inNearRow, inFarRow)), f32x4.splat(1.0 / 16));
    const own = known.at(pixel);
    const weight = weightOf(own);
    // How far the pixel is from its surroundings, times its weight.
    const gap = v128.and(f32x4.sub(own, f32x4.mul(colour, weight)), inChannels);
    const energy = f32x4.mul(energyOf(gap), f32x4.splat(perEnergy));
    if (f32x4.extract_lane(energy, 0) > f32x4.extract_lane(weight, 0)) {
      const kept = f32x4.div(f32x4.sub(one, f32x4.div(weight, energy)), f32x4.add(weight, f32x4.splat(pull)));
      colour = f32x4.add(colour, f32x4.mul(kept, gap));
    }
    store<i32>(addressOf(to, pixel * channels), toBytes(colour));
  }
}

function weightOf(sums: v128): v128 {
  return v128.shuffle<f32>(sums, sums, 3, 3, 3, 3);
}

/** The sum of the first three lanes' squares, in each of them. */
function energyOf(gap: v128): v128 {
  const squares = f32x4.mul(gap, gap);
  const two = f32x4.add(squares, v128.shuffle<f32>(squares, squares, 1, 2, 0, 3));
  return f32x4.add(two, v128.shuffle<f32>(squares, squares, 2, 0, 1, 3));
}

function threeToOne(near: v128, far: v128): v128 {
  return i32x4.add(i32x4.add(near, near), i32x4.add(near, far));
}

function secondNearest(position: i32, coarseLength: i32): i32 {
  return max(0, min(coarseLength - 1, (position >> 1) + 2 * (position & 1) - 1));
}

function halved(known: Weighted): Weighted {
  const half = new Weighted((known.width + 1) >> 1, (known.height + 1) >> 1, known.channels);
  for (let y = 0; y < half.height; y++) halveRow(known, y, half);
  return half;
}

function halveRow(known: Weighted, y: i32, half: Weighted): void {
  const width = known.width;
  const hasLower = 2 * y + 1 < known.height;
  for (let x = 0, from = 2 * y * width, to = y * half.width; x < width; x += 2, from += 2, to++) {
    const upper = pairAt(known, from, x + 1 < width);
    half.set(to, hasLower ? f32x4.add(upper, pairAt(known, from + width, x + 1 < width)) : upper);
  }
}

function pairAt(known: Weighted, pixel: i32, hasSecond: bool): v128 {
  return hasSecond ? f32x4.add(known.at(pixel), known.at(pixel + 1)) : known.at(pixel);
}
