// Conversions of 8-bit RGB samples.
import { bandsOf } from "../kernels/call.ts";
import { greenAndTint, toBrightness, toOpaqueRgba, toYCbCr } from "../kernels/compiled.ts";

export function brightnessOfRgb(rgb: Uint8Array): Uint8Array {
  const brightness = new Uint8Array(rgb.length / 3);
  for (const band of bandsOf(brightness.length)) toBrightness(band(rgb), band(brightness));
  return brightness;
}

/** Three planes: Y, Cb and Cr. */
export function brightnessAndColour(rgb: Uint8Array): Uint8Array[] {
  const pixels = rgb.length / 3;
  const [y, cb, cr] = [new Uint8Array(pixels), new Uint8Array(pixels), new Uint8Array(pixels)];
  for (const band of bandsOf(pixels)) toYCbCr(band(rgb), band(y), band(cb), band(cr));
  return [y, cb, cr];
}

/** The green channel, unless red or blue is further from it than `most` in some pixel, or than `mean` on average. */
export function greenIfGrey(rgb: Uint8Array, { most, mean }: { most: number; mean: number }): Buffer | undefined {
  const green = Buffer.allocUnsafe(rgb.length / 3);
  let total = 0;
  for (const band of bandsOf(green.length)) {
    const tint = greenAndTint(band(rgb), most, band(green));
    if (tint < 0) return undefined;
    total += tint;
  }
  return total <= mean * green.length ? green : undefined;
}

/** Grey or RGB samples as RGBA. */
export function opaqueRgba(samples: Uint8Array, channels: number): Uint8Array {
  const rgba = new Uint8Array((4 * samples.length) / channels);
  for (const band of bandsOf(rgba.length / 4)) toOpaqueRgba(band(samples), channels, band(rgba));
  return rgba;
}
