import { Bytes, cleared, Doubles, Floats, InOut, Ints, Shorts, unset } from "../arrays";
import { sizeOf } from "./scan-coder";

const MAX_STEP = 255;
/** A DC step of 8 is one brightness level out of 255. With steps above this limit, a clear sky shows banding. */
const MAX_DC_STEP = 16;
const BITS_OF_A_ONE = 4.4;
/** Caps a step near what the bit price suggests: a frequency missing from the sample may still be in the picture. */
const MAX_STEP_PER_ROOT_PRICE = 14;

/**
 * Adds these blocks to the count and the summed weight of each magnitude, and raises each frequency's `highest`. The
 * tables are indexed by level, then frequency, so that the low levels, which are the commonest, lie together.
 */
export function countLevels(
  levels: Shorts,
  ends: Bytes,
  blockWeights: Floats,
  counts: InOut<Ints>,
  weights: InOut<Floats>,
  highest: InOut<Ints>,
): void {
  const lastLevel = counts.length / 64 - 1;
  for (let block = 0; block < ends.length; block++) {
    for (let index = 0, end = max<i32>(1, ends[block]); index < end; index++) {
      const level = min(lastLevel, abs<i32>(levels[block * 64 + index]));
      highest[index] = max(highest[index], level);
      counts[level * 64 + index]++;
      weights[level * 64 + index] += blockWeights[block];
    }
  }
}

/**
 * For one frequency, the step from `present` up with the least visible error plus cost in bits. `histogram` has three
 * numbers for each magnitude that occurs: its value, its count and its summed weight.
 */
export function bestStep(histogram: Doubles, blocks: i32, present: i32, price: f64, isDc: bool): i32 {
  const coarsest = isDc ? f64(MAX_DC_STEP) : Math.min(MAX_STEP, MAX_STEP_PER_ROOT_PRICE * Math.sqrt(price));
  const sizeCounts = unset<f64>(17);
  let best = present;
  let least = Infinity;
  for (let step = present; step <= Math.max(present, coarsest); step += 1 + (step >> 5)) {
    const cost = isDc ? dcCost(histogram, blocks, step, price) : acCost(histogram, blocks, step, price, sizeCounts);
    if (cost < least) {
      best = step;
      least = cost;
    } else if (cost > 1.5 * least && step > 3 * best) break;
  }
  return best;
}

/** DC levels are coded as differences, which cost about a bit less each time that the step doubles. */
function dcCost(histogram: Doubles, blocks: f64, step: f64, price: f64): f64 {
  let error = 0.0;
  for (let at = 0; at < histogram.length; at += 3) {
    const miss = histogram[at] - step * Math.round(histogram[at] / step);
    error += histogram[at + 2] * (miss * miss);
  }
  return error + price * blocks * Math.log2(MAX_STEP / step);
}

function acCost(histogram: Doubles, blocks: f64, step: f64, price: f64, sizeCounts: Doubles): f64 {
  cleared(sizeCounts);
  let error = 0.0;
  let kept = 0.0;
  for (let at = 0; at < histogram.length; at += 3) {
    const value = histogram[at];
    const count = histogram[at + 1];
    const weight = histogram[at + 2];
    let level = i32(value / step + 0.45);
    // Roughly what the trellis will do: drop a level whose error is cheaper than its bits.
    if (level === 1 && weight * step * (2 * value - step) < price * count * BITS_OF_A_ONE) level = 0;
    const miss = value - level * step;
    error += weight * (miss * miss);
    if (level === 0) continue;
    sizeCounts[sizeOf(level)] += count;
    kept += count;
  }
  sizeCounts[0] = blocks - kept;
  let bits = 0.0;
  for (let size = 0; size < sizeCounts.length; size++) {
    const count = sizeCounts[size];
    if (count > 0) bits += count * (size + Math.log2(blocks / count));
  }
  return error + price * bits;
}
