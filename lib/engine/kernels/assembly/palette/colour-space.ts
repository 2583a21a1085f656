// Colours as points whose distances say how different they look: luma, two colour differences, and alpha.
// Colour is scaled by alpha about mid-grey, so a distance is the error over a typical background.
import { toByte } from "../arrays";

const RED_WEIGHT: f64 = 0.6;
const BLUE_WEIGHT: f64 = 0.45;
const ALPHA_WEIGHT: f64 = 0.5;
/** An offset on the alpha axis, so that opaque and fully transparent colours never match translucent ones. */
const GULF: f64 = 400;

/** Four floats. */
export function pointOf(colour: u32): v128 {
  const alpha = colour >>> 24;
  const opacity = f64(alpha) * (1.0 / 255);
  const red = (f64(colour & 255) - 128) * opacity;
  const green = (f64((colour >> 8) & 255) - 128) * opacity;
  const blue = (f64((colour >> 16) & 255) - 128) * opacity;
  const luma = 0.27 * red + 0.63 * green + 0.1 * blue;
  const apart = ALPHA_WEIGHT * alpha + (alpha === 255 ? GULF : alpha === 0 ? -GULF : 0);
  return f32x4(f32(luma), f32(RED_WEIGHT * (red - luma)), f32(BLUE_WEIGHT * (blue - luma)), f32(apart));
}

export function colourAt(luma: f64, redness: f64, blueness: f64, apart: f64): u32 {
  if (apart < -GULF / 2) return 0;
  const alpha: u32 = apart > GULF ? 255 : max(1, min(254, i32(nearest(apart / ALPHA_WEIGHT))));
  const red = luma + redness / RED_WEIGHT;
  const blue = luma + blueness / BLUE_WEIGHT;
  const green = (luma - 0.27 * red - 0.1 * blue) / 0.63;
  return levelOf(red, alpha) | (levelOf(green, alpha) << 8) | (levelOf(blue, alpha) << 16) | (alpha << 24);
}

function levelOf(value: f64, alpha: u32): u32 {
  return toByte((value * 255) / alpha + 128);
}

export function squaredDistance(one: v128, other: v128): f32 {
  const squares = squaredGaps(one, other);
  const pairs = f32x4.add(squares, f32x4.shuffle(squares, squares, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

export function squaredGaps(one: v128, other: v128): v128 {
  const gaps = f32x4.sub(one, other);
  return f32x4.mul(gaps, gaps);
}
