// Both kernels take blocks of 64 levels, and in `ends` the index from which each block has only zeros. They fill in
// each block's DC level and its count of other non-zero levels. For each of those they return an entry: the level times
// 64, plus its index.
import { Bytes, cut, Floats, Ints, Out, Shorts, unset, zeros } from "../arrays";
import { sizeOf } from "./scan-coder";

/** Empty blocks are coded in runs, so a block's first non-zero level also costs an end-of-block code. */
const BITS_TO_START_A_BLOCK = 1;
/** A level may follow any of this many kept levels before it. */
const LOOK_BACK = 5;

export function packBlocks(levels: Shorts, ends: Bytes, dc: Out<Shorts>, counts: Out<Bytes>): Ints {
  const entries = unset<i32>(levels.length);
  let at = 0;
  for (let block = 0; block < ends.length; block++) {
    const start = at;
    for (let index = 1, end = i32(ends[block]); index < end; index++) {
      const level = i32(levels[block * 64 + index]);
      entries[at] = level * 64 + index;
      at += i32(level !== 0);
    }
    dc[block] = levels[block * 64];
    counts[block] = u8(at - start);
  }
  return cut(entries, at);
}

/** About what Huffman coding takes for a level of each size after each run of zeros, at [zeros * 16 + size]. */
function symbolBits(): Floats {
  const bits = unset<f32>(64 * 16);
  for (let run = 0; run < 64; run++) {
    const forRun = Math.log2(1 + run);
    for (let size = 0; size < 16; size++) {
      const code = run === 0 ? 1.4 + 0.6 * size : 0.2 + 1.7 * size + (1 + 0.4 * size) * forRun;
      bits[run * 16 + size] = f32(size + Math.min(16, code) + 8 * (run >> 4));
    }
  }
  return bits;
}

/**
 * Keeps the levels whose visible error outweighs their bits. For each frequency, `ratios` is the old step over the new,
 * and `weights` is how many bits a squared error of one new step is worth, in a block whose weight is 1.
 */
export function requantiseBlocks(
  levels: Shorts,
  ends: Bytes,
  blockWeights: Floats,
  ratios: Floats,
  weights: Floats,
  dc: Out<Shorts>,
  counts: Out<Bytes>,
): Ints {
  const entries = unset<i32>(levels.length);
  const bits = symbolBits();
  const leastGain = 0.7 * f64(bits[1]);
  // A level up to this rounds to zero.
  const negligible = unset<i32>(64);
  for (let index = 0; index < 64; index++) negligible[index] = i32(0.5 / f64(ratios[index]));
  const candidates = unset<u8>(64);
  // A node is a level that may be kept; node 0 is the block's start. Costs are in bits, relative to keeping no level.
  const nodeEntry = zeros<i32>(64);
  const nodeCost = zeros<f32>(64);
  const nodeBefore = zeros<i32>(64);

  let written = 0;
  for (let block = 0; block < ends.length; block++) {
    // Ties round towards zero, which is cheaper, and is where the value more likely was before its first rounding.
    const mean = levels[block * 64] * f64(ratios[0]);
    dc[block] = i16(mean + (mean < 0 ? -0.499 : 0.499));
    // Most levels round to zero. Listing the others first takes no branch, and so none is mispredicted.
    let count = 0;
    for (let index = 1, end = i32(ends[block]); index < end; index++) {
      candidates[count] = u8(index);
      count += i32(abs<i32>(levels[block * 64 + index]) > negligible[index]);
    }
    let nodes = 1;
    let last = 0;
    for (let candidate = 0; candidate < count; candidate++) {
      const index = i32(candidates[candidate]);
      const signed = i32(levels[block * 64 + index]);
      const value = abs(signed) * f64(ratios[index]);
      const weight = f64(blockWeights[block]) * weights[index];
      const closest = i32(value + 0.499);
      if (weight * closest * (2 * value - closest) < leastGain) continue;
      let best = Infinity;
      // Try the next lower level only where its magnitude takes one bit fewer: when `closest` is a power of two.
      const lowest = closest > 1 && (closest & (closest - 1)) === 0 ? closest - 1 : closest;
      for (let level = closest; level >= lowest; level--) {
        const gain = weight * level * (2 * value - level);
        for (let before = nodes - 1; before >= max(0, nodes - LOOK_BACK); before--) {
          const run = index - (nodeEntry[before] & 63) - 1;
          const cost = f64(nodeCost[before]) + bits[run * 16 + sizeOf(level)] - gain;
          if (cost >= best) continue;
          best = cost;
          nodeEntry[nodes] = ((signed >> 31) | 1) * level * 64 + index;
          nodeBefore[nodes] = before;
        }
      }
      nodeCost[nodes] = f32(best);
      if (best < nodeCost[last]) last = nodes;
      nodes++;
    }
    if (nodeCost[last] > -f32(BITS_TO_START_A_BLOCK)) continue;
    for (let node = last; node > 0; node = nodeBefore[node]) counts[block]++;
    written += counts[block];
    for (let node = last, at = written; node > 0; node = nodeBefore[node]) entries[--at] = nodeEntry[node];
  }
  return cut(entries, written);
}
