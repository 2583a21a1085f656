import { composeLayers, inkLayer } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import type { Plane } from "./plane.ts";

/** The ink layer at `size`. `cover` is the mask at the size of `view` and `paper`. */
export function inkOf(view: Raster, paper: Raster, cover: Plane, { width, height }: Size, tolerance: number): Raster {
  const samples = inkLayer(view.data, paper.data, cover.data, view.width, width, height, tolerance);
  return { width, height, channels: view.channels, data: Buffer.from(samples.buffer) };
}

/** Composites the layers as a viewer would. `cover` is the mask at the size of `paper`. */
export function composed(paper: Raster, ink: Raster, cover: Plane): Raster {
  const data = Buffer.from(paper.data);
  composeLayers(data, cover.data, paper.width, ink.data, ink.width);
  return { ...paper, data };
}
