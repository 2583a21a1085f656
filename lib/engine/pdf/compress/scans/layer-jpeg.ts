import type { JpegOptions } from "sharp";
import { FLOOR_LEVEL } from "../fidelity.ts";
import { marked } from "../images/jpeg.ts";
import { fromRaster, type Raster } from "../images/raster.ts";
import type { CodedPicture } from "./layers.ts";

/** mozjpeg's flat table. A coarse layer is shown enlarged, so its high frequencies matter as much as its low ones. */
const FLAT_TABLE = 1;
const STEP_AT_QUALITY_50 = 16;

/** Trellis quantisation drops the paper's grain. The ink has none, and its colour must not spread to other ink. */
const OPTIONS = {
  paper: { chromaSubsampling: "4:2:0", trellisQuantisation: true },
  ink: { chromaSubsampling: "4:4:4" },
} satisfies Record<string, JpegOptions>;

/** The JPEG is marked with `FLOOR_LEVEL`, so that no later pass recompresses it or splits it into layers again. */
export async function layerJpeg(layer: keyof typeof OPTIONS, raster: Raster, step: number): Promise<CodedPicture> {
  const scale = step / STEP_AT_QUALITY_50;
  const quality = Math.round(scale > 1 ? 50 / scale : 100 - 50 * scale);
  const data = await fromRaster(raster)
    .jpeg({ ...OPTIONS[layer], quality, quantisationTable: FLAT_TABLE, optimiseScans: true })
    .toBuffer();
  return { width: raster.width, height: raster.height, data: marked(data, { level: FLOOR_LEVEL }) };
}
