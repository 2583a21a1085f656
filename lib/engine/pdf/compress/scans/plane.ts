import type { Size } from "../../../pixels/picture.ts";
import { brightnessOfRgb } from "../../../pixels/rgb.ts";
import type { Raster } from "../images/raster.ts";

/** One byte for each pixel or cell, row by row. */
export interface Plane extends Size {
  data: Uint8Array;
}

export const blankPlane = ({ width, height }: Size): Plane => ({ width, height, data: new Uint8Array(width * height) });

export function brightnessOf({ data, width, height, channels }: Raster): Plane {
  if (channels === 1) return { width, height, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
  return { width, height, data: brightnessOfRgb(data) };
}

export function countSet({ data }: Plane): number {
  let count = 0;
  for (let at = 0; at < data.length; at++) if (data[at]) count++;
  return count;
}
