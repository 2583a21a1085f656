import type { Raster } from "../images/raster.ts";
import type { Cells } from "./cells.ts";
import { countSet, planeOf, regionsOf } from "./plane.ts";

/**
 * A picture is a scan if it meets any row: at least `marks` separate marks on flat paper, which make up at least
 * `onFlatPaper` of its ink, and photographs on at most `photos` of the page.
 */
const SIGNS_OF_A_SCAN = [
  { marks: 12, onFlatPaper: 0.92, photos: 0.25 },
  { marks: 100, onFlatPaper: 0.88, photos: 0.5 },
  { marks: 300, onFlatPaper: 0.75, photos: 0 },
];
export const MOST_PHOTOS = Math.max(...SIGNS_OF_A_SCAN.map(({ photos }) => photos));
/** In levels out of 255, across one cell. */
const FLAT = 10;
/** In levels out of 255, between neighbours. */
const EDGE = 48;

/** Whether the picture shows marks on paper, and is no photograph. */
export function isScan({ contrast, slopes, photos }: Cells): boolean {
  const ink = planeOf(contrast, (at) => contrast.data[at]! > 0 && !photos.data[at]);
  const onFlatPaper = planeOf(ink, (at) => ink.data[at] === 1 && slopes.data[at]! < FLAT);
  const [marks, share] = [[...regionsOf(onFlatPaper)].length, countSet(onFlatPaper) / countSet(ink)];
  const photoShare = countSet(photos) / photos.data.length;
  return SIGNS_OF_A_SCAN.some((sign) => marks >= sign.marks && share >= sign.onFlatPaper && photoShare <= sign.photos);
}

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
