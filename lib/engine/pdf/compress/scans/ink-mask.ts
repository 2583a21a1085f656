import { packBits } from "../../../codecs/pack-bits.ts";
import { inkMask, measureInkiness } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import { inverted } from "../images/raster.ts";
import type { Cells } from "./cells.ts";
import { asRaster, blankPlane, type Plane } from "./plane.ts";

/** From this resolution, pixels are compared with their second neighbours, since the first differ mostly by noise. */
const FINE_DPI = 250;

/** For each pixel, how far it is from the paper's level towards the ink's. */
export function inkinessOf(brightness: Plane, { side, paper, contrast, faintest }: Cells, dpi: number): Plane {
  const inkiness = blankPlane(brightness);
  const reach = dpi >= FINE_DPI ? 2 : 1;
  measureInkiness(brightness.data, brightness.width, side, paper.data, contrast.data, faintest, reach, inkiness.data);
  return inkiness;
}

/** The ink mask at `size`: 255 is ink. `doubt` is explained in `LayerSettings`. */
export function maskOf(inkiness: Plane, { side, contrast }: Cells, size: Size, doubt: number): Plane {
  const mask = blankPlane(size);
  inkMask(inkiness.data, inkiness.width, side, contrast.data, doubt, mask.width, mask.data);
  return mask;
}

/** The mask as a stencil's rows, in which a clear bit is ink. */
export function stencilRows(mask: Plane): Buffer {
  const rows = packBits(asRaster(mask).data, mask.width, 1);
  return inverted({ width: rows.length / mask.height, height: mask.height, channels: 1, data: rows }).data;
}
