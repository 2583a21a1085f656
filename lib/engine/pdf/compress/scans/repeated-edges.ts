import type { Raster } from "../images/raster.ts";

/** In levels out of 255, between neighbours. */
const EDGE = 48;

/** The share of edges that repeat exactly in the next row. A scanner's noise leaves few; a screenshot has many. */
export function repeatedEdges({ width, height, channels, data }: Raster): number {
  const row = width * channels;
  let edges = 0;
  let repeated = 0;
  for (let y = 0; y < height - 1; y += 7) {
    for (let at = y * row + (channels >> 1), end = (y + 1) * row - channels; at < end; at += channels) {
      if (Math.abs(data[at]! - data[at + channels]!) < EDGE) continue;
      edges++;
      if (data[at] === data[at + row] && data[at + channels] === data[at + row + channels]) repeated++;
    }
  }
  return edges > 0 ? repeated / edges : 0;
}
