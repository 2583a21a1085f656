import { type Coefficients, type Component, ZIGZAG } from "./coefficients.ts";

// How much a squared error shows, by block and by frequency. The two multiply.
export const T = {
  floor: 26,
  power: 0.8,
  spill: 0.4,
  lumaFall: 0.25,
  colourFall: 0.8,
  colour: 0.6,
  cfloor: 26,
  dc: 1.5,
  cdc: 1.5,
  dead: 0.7,
  rate: 1,
  zero: 1,
  tw: 1,
};

export interface Visibility {
  ofBlock: Float32Array;
  ofFrequency: Float32Array;
}

export function visibilityOf(image: Coefficients): Visibility[] {
  const luma = image.components[0]!;
  return image.components.map((component, index) => {
    if (index === 0)
      return { ofBlock: unmasked(component, T.floor), ofFrequency: byFrequency(1, T.lumaFall, 1, 1, T.dc) };
    const weight = (T.colour * luma.across * luma.down) / 4;
    return {
      ofBlock: unmasked(component, T.cfloor),
      ofFrequency: byFrequency(weight, T.colourFall, 2 / luma.across, 2 / luma.down, T.cdc),
    };
  });
}

const byFrequency = (weight: number, fall: number, across: number, down: number, dc: number) =>
  Float32Array.from(
    ZIGZAG,
    (place) => weight * (place === 0 ? dc : Math.hypot((place & 7) * across, (place >> 3) * down) ** -fall),
  );

/** Texture hides errors. An edge beside a smooth block does not: its ringing spreads over the smooth side. */
function unmasked({ levels, ends, steps, blocksWide }: Component, floor: number): Float32Array {
  const own = new Float32Array(ends.length);
  for (let block = 0; block < own.length; block++) {
    let energy = 0;
    for (let index = 1, end = ends[block]!; index < end; index++) {
      const value = levels[block * 64 + index]! * steps[index]!;
      energy += value * value;
    }
    own[block] = (1 + energy / 64 / floor) ** -T.power;
  }
  const last = own.length - 1;
  return own.map((weight, block) => {
    const beside = Math.max(own[Math.max(0, block - 1)]!, own[Math.min(last, block + 1)]!);
    const around = Math.max(beside, own[Math.max(0, block - blocksWide)]!, own[Math.min(last, block + blocksWide)]!);
    return weight + T.spill * Math.max(0, around - weight);
  });
}
