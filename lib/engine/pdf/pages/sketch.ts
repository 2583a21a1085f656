import { bandsOf, rowsInBand } from "../../kernels/call.ts";
import { averageSquares, largestSketchGap } from "../../kernels/compiled.ts";
import type { DrawnPage } from "../../programs/pdfium/draw.ts";

const CHANNELS = 3;

/** A page as the mean colours of small squares: cheap to store, and unaffected by a mark that moves by a pixel. */
export interface Sketch {
  columns: number;
  means: Uint8Array;
}

/** `side` is an even number of pixels, up to 22. The drawing's sides must be multiples of it. */
export function sketchOf({ width, height, rgba }: DrawnPage, side: number): Sketch {
  const [columns, rows] = [width / side, height / side];
  const means = new Uint8Array(columns * rows * CHANNELS);
  for (const band of bandsOf(rows, rowsInBand(4 * width * side))) averageSquares(band(rgba), width, side, band(means));
  return { columns, means };
}

/**
 * The largest colour difference around any square, in levels out of 255. Each square is averaged with its neighbours,
 * so ink that only crosses into the next square mostly cancels out.
 */
export function largestGap(before: Sketch, after: Sketch): number {
  if (Buffer.compare(before.means, after.means) === 0) return 0;
  if (before.means.length !== after.means.length) return Infinity;
  return largestSketchGap(before.means, after.means, before.columns);
}
