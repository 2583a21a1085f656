import { estimateDeflated } from "../../../codecs/deflate/deflater.ts";
import { packBits } from "../../../codecs/pack-bits.ts";
import { bandsOf } from "../../../kernels/call.ts";
import { indexColours } from "../../../kernels/compiled.ts";
import { dictOf, type Entries, type Value } from "../../file/objects.ts";
import { predictPng } from "../../file/predictors.ts";
import type { Raster } from "./raster.ts";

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
  if (channels > 4) return undefined;
  const indices = Buffer.allocUnsafe(width * height);
  const colours = new Int32Array(channels === 1 ? 16 : 256);
  let count = 0;
  for (const band of bandsOf(indices.length)) {
    count = indexColours(band(data), channels, colours, count, band(indices));
    if (count < 0) return undefined;
  }
  const palette = Array.from({ length: count }, (_, index) => Buffer.from(colours.buffer, 4 * index, channels));
  const bits = [1, 2, 4].find((each) => palette.length <= 2 ** each) ?? 8;
  const ColorSpace = ["Indexed", space, palette.length - 1, Buffer.concat(palette)];
  const entries = { BitsPerComponent: bits, ColorSpace, Decode: undefined };
  return weighed(packBits(indices, width, bits), entries, 20 + palette.length * channels);
}
