import type { JpegOptions } from "sharp";
import { FLOOR_LEVEL } from "../fidelity.ts";
import { inOwnScans, marked } from "../images/jpeg.ts";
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

/** Without a search for the best scans, since most of these are only trials. */
export async function layerJpeg(layer: keyof typeof OPTIONS, raster: Raster, step: number): Promise<CodedPicture> {
  const scale = step / STEP_AT_QUALITY_50;
  const quality = Math.round(scale > 1 ? 50 / scale : 100 - 50 * scale);
  const data = await fromRaster(raster)
    .jpeg({ ...OPTIONS[layer], quality, quantisationTable: FLAT_TABLE, progressive: true })
    .toBuffer();
  return { width: raster.width, height: raster.height, data };
}

/** The same pixels in fewer bytes. Marked so that no later pass recompresses them or splits them into layers again. */
export function finished(layer: CodedPicture): CodedPicture {
  const repacked = inOwnScans(layer.data);
  const data = repacked && repacked.length < layer.data.length ? repacked : layer.data;
  return { ...layer, data: marked(data, { level: FLOOR_LEVEL }) };
}
