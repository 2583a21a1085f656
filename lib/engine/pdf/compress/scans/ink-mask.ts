import { inkMask, measureInkiness } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import type { Cells } from "./cells.ts";
import { blankPlane, type Plane } from "./plane.ts";
import type { Stencil } from "./stencil.ts";

/** From this resolution, pixels are compared with their second neighbours, since the first differ mostly by noise. */
const FINE_DPI = 250;

/** For each pixel, how far it is from the paper's level towards the ink's. */
export function inkinessOf(brightness: Plane, { side, paper, contrast, faintest }: Cells, dpi: number): Plane {
  const inkiness = blankPlane(brightness);
  const reach = dpi >= FINE_DPI ? 2 : 1;
  measureInkiness(brightness.data, brightness.width, side, paper.data, contrast.data, faintest, reach, inkiness.data);
  return inkiness;
}

/** `doubt` is explained in `LayerSettings`. */
export function maskOf(inkiness: Plane, { width, height }: Size, doubt: number): Stencil {
  const rows = new Uint8Array(Math.ceil(width / 8) * height);
  inkMask(inkiness.data, inkiness.width, doubt, width, rows);
  return { width, height, rows };
}
