import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import type { Fault } from "./faults.ts";
import { dilated } from "./morphology.ts";
import { brightnessOf, type Plane } from "./plane.ts";

/**
 * A dot counts if it is within `reach` pixels of ink and has `depth` times the faintest ink's depth. It is lost unless
 * the layers keep `kept` of its own depth.
 */
const DOT = { reach: 3, depth: 0.7, kept: 0.4 };
/** In pixels: a dot is judged by its surroundings, so none is sought this near the edge. */
const MARGIN = 3;

export interface Dot extends Fault {
  /** In levels out of 255: how much darker it is than the paper around it. */
  depth: number;
}

/** Faint dots beside ink, such as a faded decimal point, that the mask left out and the paper did not keep. */
export function lostDots(layered: Raster, scan: Raster, cover: Plane, faintest: number): Dot[] {
  const { width, height } = scan;
  const [before, after] = [brightnessOf(scan).data, brightnessOf(layered).data];
  const nearInk = dilated(cover, DOT.reach).data;
  const steps = [-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1];
  const depthOf = (levels: Uint8Array, at: number) => {
    let around = 255;
    for (const step of steps) around = Math.min(around, Math.max(levels[at + step]!, levels[at + 2 * step]!));
    return around - levels[at]!;
  };
  const isKept = (at: number, depth: number) =>
    [0, ...steps].some((step) => depthOf(after, at + step) >= DOT.kept * depth);
  const least = DOT.depth * faintest;
  const dots: Dot[] = [];
  for (const at of lightened(before, after, least / 2)) {
    const [left, top] = [at % width, Math.floor(at / width)];
    const isInside = Math.min(left, top) >= MARGIN && left < width - MARGIN && top < height - MARGIN;
    if (!isInside || nearInk[at]! < 128 || cover.data[at]! > 16) continue;
    const depth = depthOf(before, at);
    if (depth >= least && !isKept(at, depth)) dots.push({ left, top, side: 1, depth });
  }
  return dots;
}

/** The places that have become lighter by at least `gap`. */
function lightened(before: Uint8Array, after: Uint8Array, gap: number): number[] {
  const places: number[] = [];
  const least = Math.ceil(gap);
  for (let at = 0; at < before.length; at++) if (after[at]! - before[at]! >= least) places.push(at);
  return places;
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
