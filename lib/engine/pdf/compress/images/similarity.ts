import { addBlockScores } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import { brightnessAndColour } from "../../../pixels/rgb.ts";
import type { Raster } from "./raster.ts";

/** Similarity is judged as on an ordinary screen, an inch at a time. */
export const VIEWING_DPI = 100;
const BLOCK = 8;
const LEAST_BLOCK = 4;
const COLOUR_WEIGHTS = [0.8, 0.1, 0.1];

export interface Square {
  left: number;
  top: number;
  score: number;
}

export type Judge = (decode: (size: Size) => Promise<Raster>) => Promise<Square[]>;

/** A raster as planes of brightness and colour, ready to be compared many times. */
export interface View {
  width: number;
  height: number;
  planes: Uint8Array[];
}

export function viewOf({ data, width, height, channels }: Raster): View {
  if (channels === 1) return { width, height, planes: [new Uint8Array(data.buffer, data.byteOffset, data.length)] };
  if (channels === 3) return { width, height, planes: brightnessAndColour(data) };
  return { width, height, planes: Array.from({ length: channels }, (_, channel) => planeOf(data, channel, channels)) };
}

function planeOf(data: Buffer, channel: number, channels: number): Uint8Array {
  const plane = new Uint8Array(data.length / channels);
  for (let pixel = 0; pixel < plane.length; pixel++) plane[pixel] = data[pixel * channels + channel] ?? 0;
  return plane;
}

/** Structural similarity, up to 1, for each square of about `side` pixels; the least alike come first. */
export function compareSquares(a: View, b: View, side: number, enlargement = 1): Square[] {
  const [columns, rows] = [Math.max(1, Math.round(a.width / side)), Math.max(1, Math.round(a.height / side))];
  const [sums, counts] = [new Float64Array(columns * rows), new Float64Array(columns * rows)];
  // Use smaller blocks for a picture that is shown enlarged: there, ringing is visible apart from its edge.
  const block = Math.max(LEAST_BLOCK, Math.round(BLOCK / enlargement));
  const [across, down] = [Math.min(block, a.width), Math.min(block, a.height)];
  for (const [index, plane] of a.planes.entries()) {
    const weight = (a.planes.length === 3 && COLOUR_WEIGHTS[index]) || 1;
    addBlockScores(plane, b.planes[index] ?? plane, a.width, across, down, columns, weight, sums, counts);
  }
  const squares = Array.from(counts, (count, square) => ({
    left: ((square % columns) * a.width) / columns,
    top: (Math.floor(square / columns) * a.height) / rows,
    score: count ? (sums[square] ?? 0) / count : 1,
  }));
  return squares.sort((one, other) => one.score - other.score);
}

/** The score of the least alike square. A mean over the whole would hide a ruined corner. */
export const similarity = (a: View, b: View, side: number) => compareSquares(a, b, side)[0]?.score ?? 1;
