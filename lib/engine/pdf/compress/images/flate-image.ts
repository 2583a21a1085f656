import { estimateDeflated } from "../../../codecs/deflate/deflater.ts";
import { packBits } from "../../../codecs/pack-bits.ts";
import { slotOf } from "../../../codecs/palette/histogram.ts";
import { dictOf, type Entries, type Value } from "../../file/objects.ts";
import { predictPng } from "../../file/predictors.ts";
import type { Raster } from "./raster.ts";

const SLOT_BITS = 11;

/** A raster laid out for deflating, without loss. */
export interface FlateInput {
  rows: Buffer;
  /** The estimated deflated size in bytes, including any palette. */
  estimate: number;
  entries: Entries;
}

/** The layout that should deflate best: as it is, predicted, or, if `space` is given, through a palette. */
export function bestFlateInput(raster: Raster, space: Value | undefined): FlateInput {
  const { data, width, channels } = raster;
  const indexed = space === undefined ? undefined : indexedInput(raster, space);
  if (indexed && channels > 1 && data.length > 30_000) return indexed;
  const parameters = dictOf({ Predictor: 15, Colors: channels > 1 ? channels : undefined, Columns: width });
  const predicted = weighed(predictPng(data, width * channels, channels), { DecodeParms: parameters }, 40);
  const layouts = [weighed(data, {}, 0), predicted, ...(indexed ? [indexed] : [])];
  return layouts.reduce((best, layout) => (layout.estimate < best.estimate ? layout : best));
}

const weighed = (rows: Buffer, entries: Entries, overhead: number): FlateInput => ({
  rows,
  estimate: estimateDeflated(rows) + overhead,
  entries: { BitsPerComponent: 8, ...entries },
});

function indexedInput(raster: Raster, space: Value): FlateInput | undefined {
  const { data, width, height, channels } = raster;
  const indices = Buffer.allocUnsafe(width * height);
  const firstPixels = channels > 4 ? undefined : indexColours(raster, indices, channels === 1 ? 16 : 256);
  if (!firstPixels) return undefined;
  const palette = firstPixels.map((pixel) => data.subarray(pixel * channels, (pixel + 1) * channels));
  const bits = [1, 2, 4].find((each) => palette.length <= 2 ** each) ?? 8;
  const ColorSpace = ["Indexed", space, palette.length - 1, Buffer.concat(palette)];
  const entries = { BitsPerComponent: bits, ColorSpace, Decode: undefined };
  return weighed(packBits(indices, width, bits), entries, 20 + palette.length * channels);
}

/** Fills in `indices`, and gives the first pixel of each colour. Undefined if there are more than `most` colours. */
function indexColours({ data, channels }: Raster, indices: Buffer, most: number): number[] | undefined {
  const firstPixels: number[] = [];
  // A hash table with linear probing, which is several times as fast as a Map.
  const [colourInSlot, indexInSlot] = [new Int32Array(1 << SLOT_BITS), new Int16Array(1 << SLOT_BITS).fill(-1)];
  const words = new DataView(data.buffer, data.byteOffset, data.length);
  const [inPixel, lastWord] = [(2 ** (8 * channels) - 1) | 0, data.length - 4];
  for (let pixel = 0, at = 0, last = 0, index = -1; pixel < indices.length; pixel++, at += channels) {
    const colour = at <= lastWord ? words.getInt32(at, true) & inPixel : data.readUIntLE(at, channels);
    if (colour !== last || index < 0) {
      let slot = slotOf(colour, SLOT_BITS);
      while (indexInSlot[slot]! >= 0 && colourInSlot[slot] !== colour) slot = (slot + 1) & (indexInSlot.length - 1);
      if (indexInSlot[slot]! < 0) {
        if (firstPixels.length === most) return undefined;
        colourInSlot[slot] = colour;
        indexInSlot[slot] = firstPixels.push(pixel) - 1;
      }
      index = indexInSlot[slot]!;
      last = colour;
    }
    indices[pixel] = index;
  }
  return firstPixels;
}
