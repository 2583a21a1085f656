import { inkMask, measureInkiness } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import { sharp } from "../../../pixels/sharp.ts";
import { toRaster } from "../images/raster.ts";
import { asTiff, TIFF } from "../images/wrappers.ts";
import type { Cells } from "./cells.ts";
import { blankPlane, type Plane } from "./plane.ts";

/** From this resolution, pixels are compared with their second neighbours, since the first differ mostly by noise. */
const FINE_DPI = 250;

/** For each pixel, how far it is from the paper's level towards the ink's. */
export function inkinessOf(brightness: Plane, { side, paper, contrast, faintest }: Cells, dpi: number): Plane {
  const inkiness = blankPlane(brightness);
  const reach = dpi >= FINE_DPI ? 2 : 1;
  measureInkiness(brightness.data, brightness.width, side, paper.data, contrast.data, faintest, reach, inkiness.data);
  return inkiness;
}

/** Rows of one-bit samples, in which a clear bit is ink. */
export interface Stencil extends Size {
  rows: Buffer;
}

/** `doubt` is explained in `LayerSettings`. */
export function maskOf(inkiness: Plane, { side, contrast }: Cells, { width, height }: Size, doubt: number): Stencil {
  const rows = Buffer.allocUnsafe(Math.ceil(width / 8) * height);
  inkMask(inkiness.data, inkiness.width, side, contrast.data, doubt, width, rows);
  return { width, height, rows };
}

/** For each pixel at `size`, how much of it the ink covers, out of 255. libvips unpacks a few rows at a time. */
export function coverOf({ width, height, rows }: Stencil, size: Size): Promise<Plane> {
  const layout = { width, height, channels: 1, bits: 1, compression: TIFF.uncompressed, photometric: TIFF.whiteIsZero };
  return toRaster(sharp(asTiff(rows, layout), { limitInputPixels: false, unlimited: true }), size, 1);
}
