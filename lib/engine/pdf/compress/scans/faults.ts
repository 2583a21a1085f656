import { extremesWithin, findMovedSpots, growToMarks } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import { compareSquares, VIEWING_DPI, type View, viewOf } from "../images/similarity.ts";
import { blankPlane, type Plane } from "./plane.ts";
import type { LayerSettings } from "./settings.ts";

/** In pixels at the viewing resolution: the side of a square that holds about one letter. */
const LETTER = 16;
const SPOT = 3;

/** A square in which the layers do not look like the scan. */
export interface Fault {
  left: number;
  top: number;
  side: number;
}

export const faultAt = (corner: number, width: number, side: number): Fault => ({
  left: corner % width,
  top: Math.floor(corner / width),
  side,
});

/** Small squares show a lost or an added mark, and large ones a lost texture. All are at the viewing resolution. */
export function faultsIn(layered: Raster, scan: Raster, cover: Plane, settings: LayerSettings): Fault[] {
  const [before, after] = [viewOf(scan), viewOf(layered)];
  const squares = (side: number) => compareSquares(before, after, side).map((square) => ({ ...square, side }));
  // Texture in paper is only grain, but in dense ink it is a drawing, such as hatching, so allow half the loss there.
  const mostLost = 1 - settings.inchSimilarity;
  const losesTooMuch = (inch: Fault & { score: number }) =>
    1 - inch.score > mostLost || (1 - inch.score > mostLost / 2 && isMostlyInk(cover, inch));
  return [
    ...movedSpots(before, after, settings.spotGap),
    ...squares(LETTER).filter(({ score }) => score < settings.letterSimilarity),
    ...squares(VIEWING_DPI).filter(losesTooMuch),
  ];
}

function isMostlyInk({ data, width, height }: Plane, { left, top, side }: Fault): boolean {
  let [ink, count] = [0, 0];
  for (let y = Math.floor(top); y < Math.min(height, top + side); y++) {
    for (let x = Math.floor(left); x < Math.min(width, left + side); x++, count++) ink += data[y * width + x]!;
  }
  return ink / count >= 128;
}

/** Finds spots whose brightness changed. Among letters, a lost or added stroke or dot hardly lowers the similarity. */
function movedSpots({ width, planes }: View, after: View, mostGap: number): Fault[] {
  const corners = findMovedSpots(planes[0]!, after.planes[0]!, width, SPOT, mostGap);
  return Array.from(corners, (corner) => faultAt(corner, width, SPOT));
}

/** The cells under the faults, which are positioned in a picture of `size`, plus all of each mark that they touch. */
export function marksUnder(faults: Fault[], size: Size, marks: Plane): Plane {
  const { width, height } = marks;
  const cells = blankPlane(marks);
  const [across, down] = [width / size.width, height / size.height];
  for (const { left, top, side } of faults) {
    const [from, to] = [Math.floor(left * across), Math.min(width, Math.ceil((left + side) * across))];
    for (let y = Math.floor(top * down); y < Math.min(height, (top + side) * down); y++) {
      cells.data.fill(1, y * width + from, y * width + to);
    }
  }
  growToMarks(cells.data, marks.data, width);
  return { width, height, data: extremesWithin(cells.data, width, 1, true) };
}
