import { requantiseBlocks } from "../../kernels/compiled.ts";
import type { Component } from "./coefficients.ts";
import { type PackedComponent, packComponent } from "./packed.ts";
import type { Visibility } from "./visibility.ts";

/** Requantises a component. In each block it keeps the levels whose visible error outweighs the price of their bits. */
export function requantise(
  source: Component,
  visibility: Visibility,
  steps: Uint16Array,
  bitPrice: number,
): PackedComponent {
  const { levels, ends } = source;
  const ratios = Float32Array.from(steps, (step, index) => source.steps[index]! / step);
  const weights = Float32Array.from(steps, (step, index) => (visibility.ofFrequency[index]! * step * step) / bitPrice);
  return packComponent(source, steps, (band, dc, counts) =>
    requantiseBlocks(band(levels), band(ends), band(visibility.ofBlock), ratios, weights, dc, counts),
  );
}
