import { greenIfGrey } from "../../../pixels/rgb.ts";
import { channelsOf, type Raster, resized, stacked } from "./raster.ts";
import { similarity, viewOf } from "./similarity.ts";

/** The share of pixels that equal the one before: high in drawings and screenshots, low in photographs. */
export function flatShare({ data, channels }: Raster): number {
  let [flat, seen] = [0, 0];
  for (let at = channels; at < data.length; at += 7 * channels, seen++) {
    let channel = 0;
    while (channel < channels && data[at + channel] === data[at + channel - channels]) channel++;
    if (channel === channels) flat++;
  }
  return seen ? flat / seen : 1;
}

/** The RGB raster as grey, if no pixel is further from grey than `tolerance`, and most are far closer. */
export function asGrey(raster: Raster, tolerance: number): Raster | undefined {
  const data = greenIfGrey(raster.data, { most: tolerance, mean: tolerance / 8 });
  return data && { ...raster, channels: 1, data };
}

/** Mostly one shade, as paper is. */
export function looksLikePaper({ data, channels }: Raster, shade: "light" | "any"): boolean {
  const bins = new Array<number>(16).fill(0);
  let seen = 0;
  for (let at = channels >> 1; at < data.length; at += 11 * channels, seen++) {
    const bin = (data[at] ?? 0) >> 4;
    bins[bin] = (bins[bin] ?? 0) + 1;
  }
  const isPaper = (bin: number) => (bins[bin - 1] ?? 0) + (bins[bin] ?? 0) + (bins[bin + 1] ?? 0) > 0.55 * seen;
  return bins.some((_, bin) => (shade === "any" || bin >= 8) && isPaper(bin));
}

/** How much similarity the busiest parts of a raster, drawn at `dpi`, would lose if scaled by `scale`. 0 is no loss. */
export async function detailLost(raster: Raster, dpi: number, scale: number): Promise<number> {
  const side = Math.min(raster.width, raster.height, dpi);
  const parts = channelsOf(stacked(raster, busiestSquares(raster, side).slice(0, 4), side), raster.channels >> 1, 1);
  const coarser = await resized(parts, {
    width: Math.ceil(parts.width * scale),
    height: Math.ceil(parts.height * scale),
  });
  return 1 - similarity(viewOf(parts), viewOf(await resized(coarser, parts)), side);
}

function busiestSquares({ data, width, height, channels }: Raster, side: number): [left: number, top: number][] {
  const squares: { corner: [number, number]; contrast: number }[] = [];
  for (let top = 0; top + side <= height; top += side) {
    for (let left = 0; left + side <= width; left += side) {
      let contrast = 0;
      for (let y = top; y < top + side; y += 7) {
        const start = (y * width + left) * channels;
        for (let at = start + channels; at < start + side * channels; at += channels) {
          contrast += Math.abs((data[at] ?? 0) - (data[at - channels] ?? 0));
        }
      }
      squares.push({ corner: [left, top], contrast });
    }
  }
  return squares.sort((a, b) => b.contrast - a.contrast).map(({ corner }) => corner);
}

export function isAll({ data }: Raster, one: number, other: number): boolean {
  for (let at = 0; at < data.length; at++) if (data[at] !== one && data[at] !== other) return false;
  return true;
}
