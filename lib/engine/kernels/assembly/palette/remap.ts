import { Bytes, InOut, Out, unset, Words } from "../arrays";
import { pointOf, squaredDistance } from "./colour-space";
import { slotFor } from "./indices";
import { NearestEntry } from "./nearest";

const CACHE_BITS = 15;
/** A neighbour's entry may have this many times the nearest entry's squared error, plus a little. */
const RUN_TOLERANCE_TIMES: f32 = 4;
const RUN_TOLERANCE_PLUS: f32 = 4;

/** Gives each pixel the index of its nearest entry. */
export function findNearest(pixels: Words, palette: Words, indices: Out<Bytes>): void {
  const entries = new NearestEntry(palette);
  // The first entry is its own nearest, so a cache that is full of it needs no mark for an empty slot.
  const cachedColours = unset<u32>(1 << CACHE_BITS).fill(palette[0]);
  const cachedIndices = unset<u8>(1 << CACHE_BITS).fill(0);
  for (let at = 0, count = pixels.length; at < count; at++) {
    const colour = pixels[at];
    const slot = slotFor(colour, CACHE_BITS);
    if (cachedColours[slot] !== colour) {
      // Fully transparent entries may differ only in RGB, which the distance ignores, so look those up exactly.
      const exact = colour >>> 24 === 0 ? palette.indexOf(colour) : -1;
      cachedColours[slot] = colour;
      cachedIndices[slot] = u8(exact >= 0 ? exact : entries.to(pointOf(colour)));
    }
    indices[at] = cachedIndices[slot];
  }
}

/**
 * Gives a pixel the entry to its left or above where that is nearly as close. The first row and the last two indices
 * are only read. `pixels` go on for two more rows, where the picture does.
 */
export function joinRuns(pixels: Words, palette: Words, width: i32, indices: InOut<Bytes>): void {
  const entries = unset<v128>(palette.length);
  for (let index = 0; index < palette.length; index++) entries[index] = pointOf(palette[index]);
  for (let at = width, end = indices.length - 2; at < end; at++) {
    const own = indices[at];
    const left = indices[at - 1];
    const above = indices[at - width];
    if (own === left || own === above) continue;
    const colour = pixels[at];
    if (colour === pixels[at + 1] && colour === pixels[at + 2]) continue;
    if (at + 2 * width < pixels.length && colour === pixels[at + width] && colour === pixels[at + 2 * width]) continue;
    const point = pointOf(colour);
    const least = squaredDistance(point, entries[own]);
    if (least === 0) continue;
    const limit = RUN_TOLERANCE_TIMES * least + RUN_TOLERANCE_PLUS;
    if (squaredDistance(point, entries[left]) <= limit) indices[at] = left;
    else if (squaredDistance(point, entries[above]) <= limit) indices[at] = above;
  }
}
