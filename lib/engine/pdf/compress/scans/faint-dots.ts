import { findLostDots } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import { type Fault, faultAt } from "./faults.ts";
import { brightnessOf, type Plane } from "./plane.ts";

export interface Dot extends Fault {
  /** In levels out of 255: how much darker it is than the paper around it. */
  depth: number;
}

/** Faint dots beside ink, such as a faded decimal point, that the mask left out and the paper did not keep. */
export function lostDots(layered: Raster, scan: Raster, cover: Plane, faintest: number): Dot[] {
  const { width } = scan;
  const pairs = findLostDots(brightnessOf(scan).data, brightnessOf(layered).data, cover.data, width, faintest);
  return Array.from({ length: pairs.length / 2 }, (_, dot) => ({
    ...faultAt(pairs[2 * dot]!, width, 1),
    depth: pairs[2 * dot + 1]!,
  }));
}

/** Draws the dots, positioned in a picture of `size`, into the paper. Each is 2×2: JPEG would drop one faint pixel. */
export function withDots(paper: Raster, dots: Dot[], size: Size): Raster {
  if (dots.length === 0) return paper;
  const { width, height, channels } = paper;
  const data = Buffer.from(paper.data);
  for (const { left, top, depth } of dots) {
    const corner = Math.floor((top * height) / size.height) * width + Math.floor((left * width) / size.width);
    for (const pixel of [corner, corner + 1, corner + width, corner + width + 1]) {
      for (let at = pixel * channels; at < (pixel + 1) * channels; at++) {
        data[at] = Math.max(0, Math.min(data[at]!, paper.data[at]! - depth));
      }
    }
  }
  return { ...paper, data };
}
