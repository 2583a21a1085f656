import { bandsOf } from "../../kernels/call.ts";
import { lookUpColours } from "../../kernels/compiled.ts";
import { type Picture, signedWordsOf } from "../../pixels/picture.ts";
import { AXES, nearestIn, place, pointsOf, squaredDistance } from "./colour-space.ts";
import { slotOf } from "./histogram.ts";

const CACHE_BITS = 16;

export interface Indexed extends Omit<Picture, "rgba"> {
  indices: Uint8Array;
  palette: Uint32Array;
}

/** Gives each pixel its nearest entry. There is no dither: it costs many bytes, and spoils text and flat colour. */
export function remapped(picture: Picture, colours: Uint32Array): Indexed {
  const palette = colours.toSorted((a, b) => rank(a) - rank(b));
  const nearest = nearestIn(palette);
  // Fully transparent entries may differ only in RGB, which the distance ignores, so look those up exactly.
  const exact = new Map(Array.from(palette, (colour, index) => [colour | 0, index]));
  const point = new Float32Array(AXES);
  const cachedColours = new Int32Array(1 << CACHE_BITS);
  const cachedIndices = new Int16Array(1 << CACHE_BITS).fill(-1);
  const words = signedWordsOf(picture);
  const indices = new Uint8Array(words.length);
  for (let at = 0; at < words.length; ) {
    const colour = words[at]!;
    const slot = slotOf(colour, CACHE_BITS);
    if (cachedColours[slot] !== colour || cachedIndices[slot]! < 0) {
      place(colour, point, 0);
      cachedColours[slot] = colour;
      cachedIndices[slot] = (colour >>> 24 === 0 ? exact.get(colour) : undefined) ?? nearest(point, 0);
    }
    const index = cachedIndices[slot]!;
    do indices[at++] = index;
    while (at < words.length && words[at] === colour);
  }
  return { width: picture.width, height: picture.height, animation: picture.animation, indices, palette };
}

/** A neighbour's entry may have this many times the nearest entry's squared error, plus a little. */
const RUN_TOLERANCE = { times: 4, plus: 4 };

/**
 * Like `remapped`, but a pixel takes the entry to its left or above where that is nearly as close, which saves up to a
 * fifth of the bytes in noisy areas. Exact matches, lines and flat areas keep the nearest entry, so that they get no streaks.
 */
export function remappedInRuns(picture: Picture, colours: Uint32Array): Indexed {
  const indexed = remapped(picture, colours);
  const { indices, width } = indexed;
  const words = signedWordsOf(picture);
  const entries = pointsOf(indexed.palette);
  const point = new Float32Array(AXES);
  for (let at = width; at < indices.length - 2; at++) {
    const nearest = indices[at]!;
    const left = indices[at - 1]!;
    if (nearest === left) continue;
    const above = indices[at - width]!;
    if (nearest === above) continue;
    const colour = words[at]!;
    if (colour === words[at + 1] && colour === words[at + 2]) continue;
    if (at + 2 * width < words.length && colour === words[at + width] && colour === words[at + 2 * width]) continue;
    place(colour, point, 0);
    const least = squaredDistance(point, 0, entries, nearest * AXES);
    if (least === 0) continue;
    const limit = RUN_TOLERANCE.times * least + RUN_TOLERANCE.plus;
    if (squaredDistance(point, 0, entries, left * AXES) <= limit) indices[at] = left;
    else if (squaredDistance(point, 0, entries, above * AXES) <= limit) indices[at] = above;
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
