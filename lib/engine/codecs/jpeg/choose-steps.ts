import { bandsOf } from "../../kernels/call.ts";
import { bestStep, countLevels } from "../../kernels/compiled.ts";
import type { Component } from "./coefficients.ts";
import type { Visibility } from "./visibility.ts";

const MAX_LEVEL = 1024;
/** Large, since the tables are copied with each band. */
const BLOCKS_IN_A_BAND = 16_384;

/**
 * Returns a function that picks the quantisation table for a bit price: for each frequency, the step with the least
 * visible error plus cost in bits. Errors come from the actual coefficients, so a step that lines up with the file's
 * earlier quantisation is found and preferred.
 */
export function stepChooser(component: Component, visibility: Visibility): (bitPrice: number) => Uint16Array {
  const histograms = histogramsOf(component, visibility);
  return (bitPrice) =>
    component.steps.map((present, index) => {
      // Counting each frequency alone overstates the bits: runs of zeros are shared.
      const price = (0.8 * bitPrice) / visibility.ofFrequency[index]!;
      return bestStep(histograms[index]!, component.ends.length, present, price, index === 0);
    });
}

/** For each frequency, the magnitudes that it takes, each with its count and its summed visibility weight. */
function histogramsOf({ levels, ends, steps }: Component, { ofBlock }: Visibility): Float64Array[] {
  const [counts, weights, highest] = [
    new Int32Array(64 * MAX_LEVEL),
    new Float32Array(64 * MAX_LEVEL),
    new Int32Array(64),
  ];
  for (const band of bandsOf(ends.length, BLOCKS_IN_A_BAND))
    countLevels(band(levels), band(ends), band(ofBlock), counts, weights, highest);
  return Array.from(steps, (step, index) => {
    const histogram: number[] = [];
    for (let level = 1, at = 64 + index; level <= highest[index]!; level++, at += 64)
      if (counts[at]) histogram.push(level * step, counts[at]!, weights[at]!);
    return new Float64Array(histogram);
  });
}
