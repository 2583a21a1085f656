// Seeded pictures of noise, for testing kernels by their properties.
import fc from "fast-check";

export const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 16, numRuns: 60 });
export const between = (min, max) => fc.integer({ min, max });
export const range = (length) => [...Array(length).keys()];
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A third of the samples are 0 and a third are 255, since overflows show at the extremes. */
export function noise(length, seed) {
  let state = seed;
  return Buffer.alloc(length).map(() => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.max(0, Math.min(255, ((state >>> 16) % 768) - 256));
  });
}

export const rasterOf = (width, height, channels, seed) => ({
  width,
  height,
  channels,
  data: noise(width * height * channels, seed),
});
export const rasters = (channels = fc.constant(1)) =>
  fc.tuple(between(1, 40), between(1, 24), channels, fc.nat()).map((given) => rasterOf(...given));
export const greyOrRgb = fc.constantFrom(1, 3);
