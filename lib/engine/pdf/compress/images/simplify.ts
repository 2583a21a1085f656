import { estimateDeflated } from "../../../codecs/deflate/deflater.ts";
import { packBits } from "../../../codecs/pack-bits.ts";
import { histogramOf, paletteFor } from "../../../codecs/palette/histogram.ts";
import { lookUp, remapped } from "../../../codecs/palette/remap.ts";
import { opaqueRgba } from "../../../pixels/rgb.ts";
import type { Fidelity } from "../fidelity.ts";
import { judgeOf } from "./jpeg.ts";
import { isBanded, largestShift } from "./palette-faults.ts";
import { channelsOf, type Raster, resized } from "./raster.ts";

const PALETTE_SIZES = [16, 64, 256];
/** With fewer shades, the edges of letters look ragged when they are enlarged. */
const FEWEST_COLOURS = 8;
/** A smaller palette is tried with this much to spare, if it then has at most this share of the colours. */
const [CAUTION, WORTH_TRYING] = [1.2, 0.8];
/** A spot of a few pixels may change this much more than the larger patches that the proof compares. */
const SPOT_LEEWAY = 4 / 3;
const EDGE_CONTRAST = 32;

/** A mask is `other`: a palette could make its hidden pixels show, or its opaque ones translucent. */
export type Kind = "grey" | "rgb" | "other";

/** Reduces a drawing's shades, so that it deflates well. Returns `raster` unchanged if the loss would be visible. */
export async function simplified(raster: Raster, dpi: number, kind: Kind, fidelity: Fidelity): Promise<Raster> {
  const isGrey = kind === "grey";
  if (kind === "other") return withCoarseEdges(raster);
  const judge = await judgeOf(raster, dpi);
  // A palette's errors are more visible than JPEG's soft errors, so a palette is allowed only half the loss.
  const allowedLoss = (1 - fidelity.similarity) / 2;
  const image = { width: raster.width, height: raster.height, rgba: opaqueRgba(raster.data, raster.channels) };
  const histogram = histogramOf(image);
  const withPalette = async (colours: number) => {
    const version = { ...raster, data: lookUp(remapped(image, paletteFor(histogram, colours)), raster.channels) };
    if (isBanded(raster, version) || largestShift(raster, version) > SPOT_LEEWAY * fidelity.pageGap) return undefined;
    const [worst] = await judge((size) => resized(version, size));
    const loss = 1 - (worst?.score ?? 1);
    return loss <= allowedLoss ? { version, loss } : undefined;
  };
  let fewest = FEWEST_COLOURS;
  for (const colours of isGrey ? PALETTE_SIZES.slice(0, 1) : PALETTE_SIZES) {
    const found = await withPalette(colours);
    if (!found) {
      fewest = 2 * colours;
      continue;
    }
    // The loss grows about as the square of the gap between shades, so this predicts the fewest that will do.
    const fewer = Math.max(fewest, Math.ceil(colours * Math.sqrt(found.loss / allowedLoss) * CAUTION));
    return ((fewer <= WORTH_TRYING * colours && (await withPalette(fewer))) || found).version;
  }
  return isGrey ? withCoarseEdges(raster) : raster;
}

/** A rough lower bound on a simplified drawing's deflated size, estimated from its brightness in 16 shades. */
export function leastDeflated(raster: Raster): number {
  const { data, width } = channelsOf(raster, raster.channels >> 1, 1);
  return 0.8 * estimateDeflated(packBits(data, width, 4, 4));
}

/** Quantises edge pixels to 16 shades, which the eye cannot notice there. Smooth areas, 0 and 255 are unchanged. */
function withCoarseEdges(raster: Raster): Raster {
  const { data: source, channels, width } = raster;
  const data = Buffer.from(source);
  const row = width * channels;
  for (let at = row; at < data.length - row; at++) {
    const value = source[at] ?? 0;
    if (value % 17 === 0 || (value === source[at - channels] && value === source[at - row])) continue;
    const across = Math.abs((source[at - channels] ?? 0) - (source[at + channels] ?? 0));
    const down = Math.abs((source[at - row] ?? 0) - (source[at + row] ?? 0));
    const isRinging =
      across + down > 0 && (value < 6 || value > 249) && across + down >= 2 * Math.min(value, 255 - value);
    if (across + down >= EDGE_CONTRAST || isRinging) data[at] = Math.round(value / 17) * 17;
  }
  return { ...raster, data };
}
