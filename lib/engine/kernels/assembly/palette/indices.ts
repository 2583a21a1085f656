// Between colours and palette indices, and what a palette can spoil. A colour is a word, with its first channel lowest.
import { addressOf, Bytes, InOut, Ints, Out, unset, Words } from "../arrays";

const SLOT_BITS = 11;
const HASH_FACTOR: i32 = 0x9e3779b1;

/** A colour's place in a hash table of two to the power `bits` slots. */
export function slotFor(colour: i32, bits: i32): i32 {
  return (colour * HASH_FACTOR) >>> (32 - bits);
}

/** The first `channels` bytes of each index's colour. */
export function lookUpColours(indices: Bytes, palette: Words, channels: i32, samples: Out<Bytes>): void {
  // Each colour is written as a whole word, of which the next colour overwrites what is not wanted.
  for (let pixel = 0, count = indices.length; pixel < count; pixel++)
    store<u32>(addressOf(samples, pixel * channels), palette[indices[pixel]]);
}

/**
 * Gives each pixel the index of its colour. `palette` has `known` colours so far, and gets the new ones in the order in
 * which they come. Returns how many it then has, or -1 if they do not fit.
 */
export function indexColours(
  samples: Bytes,
  channels: i32,
  palette: InOut<Ints>,
  known: i32,
  indices: Out<Bytes>,
): i32 {
  const indexInSlot = unset<i32>(1 << SLOT_BITS).fill(-1);
  for (let index = 0; index < known; index++) indexInSlot[slotOf(palette[index], indexInSlot, palette)] = index;
  const inPixel = -1 >>> (32 - 8 * channels);
  for (let pixel = 0, count = indices.length, last = 0, index = -1; pixel < count; pixel++) {
    const colour = load<i32>(addressOf(samples, pixel * channels)) & inPixel;
    if (colour !== last || index < 0) {
      const slot = slotOf(colour, indexInSlot, palette);
      if (indexInSlot[slot] < 0) {
        if (known === palette.length) return -1;
        palette[known] = colour;
        indexInSlot[slot] = known++;
      }
      index = indexInSlot[slot];
      last = colour;
    }
    indices[pixel] = u8(index);
  }
  return known;
}

/** The slot that holds the colour's index, or the empty slot where it belongs. */
function slotOf(colour: i32, indexInSlot: Ints, palette: Ints): i32 {
  let slot = slotFor(colour, SLOT_BITS);
  while (indexInSlot[slot] >= 0 && palette[indexInSlot[slot]] !== colour) slot = (slot + 1) & (indexInSlot.length - 1);
  return slot;
}

/** Looks at every `step`th sample after the first row and pixel. Counts those that were smooth, and have changed. */
export function countMovedInSmooth(before: Bytes, after: Bytes, stride: i32, channels: i32, step: i32): i32 {
  let moved = 0;
  for (let at = stride + channels, end = before.length; at < end; at += step) {
    const value = i32(before[at]);
    const isSmooth = abs(value - before[at - channels]) + abs(value - before[at - stride]) <= 2;
    moved += i32(isSmooth) & i32(abs(value - after[at]) > 3);
  }
  return moved;
}

/** The most that the sum of a channel changes in any spot of `spot` pixels square. */
export function largestSpotShift(before: Bytes, after: Bytes, stride: i32, channels: i32, spot: i32): i32 {
  const gaps = unset<i16>(stride);
  let largest = 0;
  for (let top = 0; top < before.length; top += spot * stride) {
    const end = min(before.length, top + spot * stride);
    for (let x = 0; x < stride; x += 8) {
      let sums = i16x8.splat(0);
      for (let at = top + x; at < end; at += stride)
        sums = i16x8.add(sums, i16x8.sub(v128.load8x8_u(addressOf(before, at)), v128.load8x8_u(addressOf(after, at))));
      v128.store(addressOf(gaps, x), sums);
    }
    for (let left = 0; left < stride; left += spot * channels) {
      const right = min(stride, left + spot * channels);
      for (let first = left; first < left + channels; first++) {
        let sum = 0;
        for (let at = first; at < right; at += channels) sum += gaps[at];
        largest = max(largest, abs(sum));
      }
    }
  }
  return largest;
}
