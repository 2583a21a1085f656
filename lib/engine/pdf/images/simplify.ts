import { sharp } from "../../image/sharp.ts";
import type { Fidelity } from "../fidelity.ts";
import { judgeOf } from "./jpeg.ts";
import { fromRaster, type Raster, resized, toRaster } from "./raster.ts";
import { isBanded } from "./traits.ts";

const EDGE_CONTRAST = 32;

/** A drawing with fewer shades, so that it deflates well; the raster itself if that would show. */
export async function simplified(raster: Raster, dpi: number, isRgb: boolean, fidelity: Fidelity): Promise<Raster> {
  if (raster.channels !== 3 || !isRgb) return withCoarseEdges(raster);
  const judge = await judgeOf(raster, dpi);
  // A palette's errors are stark where JPEG's are soft, so it is held to half the loss.
  const wanted = (1 + fidelity.similarity) / 2;
  for (const settings of [{ colours: 16 }, { quality: 85 }, { quality: 100 }]) {
    const png = await fromRaster(raster)
      .png({ palette: true, dither: 0, effort: 3, compressionLevel: 1, ...settings })
      .toBuffer();
    const version = await toRaster(sharp(png, { limitInputPixels: false }), raster, 3);
    if (isBanded(raster, version)) continue;
    const [worst] = await judge((size) => resized(version, size));
    if (!worst || worst.score >= wanted) return version;
  }
  return raster;
}

/** Leaves 16 shades at edges, where the eye cannot count them, and smooth areas as they are. 0 and 255 stay. */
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
