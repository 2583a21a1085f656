import { type Band, bandsOf } from "../../kernels/call.ts";
import { packBlocks } from "../../kernels/compiled.ts";
import type { Coefficients, Component, Grid } from "./coefficients.ts";

const BLOCKS_IN_A_BAND = 2048;

/** A component stored sparsely, since most of its levels are zero. */
export interface PackedComponent extends Grid {
  dc: Int16Array;
  /** One entry for each non-zero AC level: the level times 64, plus its zigzag index. */
  entries: Int32Array;
  /** Where each block's entries begin, and lastly where they all end. */
  starts: Uint32Array;
}

export type PackedImage = Coefficients<PackedComponent>;

/**
 * Packs a component a band at a time. `pack` fills in each block's DC level and its count of entries, and returns the
 * band's entries.
 */
export function packComponent(
  { across, down, blocksWide, blocksHigh }: Grid,
  steps: Uint16Array,
  pack: (band: Band, dc: Int16Array, counts: Uint8Array) => Int32Array,
): PackedComponent {
  const blocks = blocksWide * blocksHigh;
  const [dc, counts, starts] = [new Int16Array(blocks), new Uint8Array(blocks), new Uint32Array(blocks + 1)];
  const parts = bandsOf(blocks, BLOCKS_IN_A_BAND).map((band) => pack(band, band(dc), band(counts)));
  for (let block = 0; block < blocks; block++) starts[block + 1] = starts[block]! + counts[block]!;
  const entries = new Int32Array(starts[blocks]!);
  for (const [index, part] of parts.entries()) entries.set(part, starts[index * BLOCKS_IN_A_BAND]);
  return { across, down, blocksWide, blocksHigh, steps, dc, entries, starts };
}

const packedAsItIs = (component: Component) =>
  packComponent(component, component.steps, (band, dc, counts) =>
    packBlocks(band(component.levels), band(component.ends), dc, counts),
  );

export const packed = (image: Coefficients): PackedImage => ({
  ...image,
  components: image.components.map(packedAsItIs),
});
