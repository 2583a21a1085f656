import { bandsOf } from "../../kernels/call.ts";
import { findNearest, joinRuns, lookUpColours } from "../../kernels/compiled.ts";
import { type Picture, wordsOf } from "../../pixels/picture.ts";

/** Large, since each band starts with an empty cache of colours. */
const PIXELS_IN_A_BAND = 2 ** 20;

export interface Indexed extends Omit<Picture, "rgba"> {
  indices: Uint8Array;
  palette: Uint32Array;
}

/** Gives each pixel its nearest entry. There is no dither: it costs many bytes, and spoils text and flat colour. */
export function remapped(picture: Picture, colours: Uint32Array): Indexed {
  const palette = colours.toSorted((a, b) => rank(a) - rank(b));
  const words = wordsOf(picture);
  const indices = new Uint8Array(words.length);
  for (const band of bandsOf(words.length, PIXELS_IN_A_BAND)) findNearest(band(words), palette, band(indices));
  return { width: picture.width, height: picture.height, animation: picture.animation, indices, palette };
}

/**
 * Like `remapped`, but a pixel takes the entry to its left or above where that is nearly as close, which saves up to a
 * fifth of the bytes in noisy areas. Exact matches, lines and flat areas keep the nearest entry, so that they get no
 * streaks.
 */
export function remappedInRuns(picture: Picture, colours: Uint32Array): Indexed {
  const indexed = remapped(picture, colours);
  const { indices, palette, width } = indexed;
  const words = wordsOf(picture);
  for (let from = 0; from + width < words.length; from += PIXELS_IN_A_BAND) {
    const to = from + width + PIXELS_IN_A_BAND;
    joinRuns(words.subarray(from, to + 2 * width), palette, width, indices.subarray(from, to + 2));
  }
  return indexed;
}

/** Translucent entries first, which shortens a PNG's alpha table; then by lightness, which helps its filters. */
const rank = (colour: number) =>
  (colour >>> 24 === 255 ? 4096 : 0) + 3 * (colour & 255) + 6 * ((colour >> 8) & 255) + ((colour >> 16) & 255);

export function expanded({ indices, palette, ...frame }: Indexed): Picture {
  return { ...frame, rgba: lookUp({ indices, palette }, 4) };
}

/** The first `channels` bytes of each pixel's colour. */
export function lookUp({ indices, palette }: Pick<Indexed, "indices" | "palette">, channels: number): Buffer {
  const samples = Buffer.allocUnsafeSlow(channels * indices.length);
  for (const band of bandsOf(indices.length)) lookUpColours(band(indices), palette, channels, band(samples));
  return samples;
}
