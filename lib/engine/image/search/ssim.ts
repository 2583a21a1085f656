// Compares two pictures at several scales, a row at a time, so that memory grows only with their width.
import type { Picture, Region } from "../../pixels/picture.ts";
import { type Workspace, workspaceOf } from "./workspace.ts";

// The layout that `kernels/assembly/pixels/distortion.ts` works on.
const VECTOR_BYTES = 16;
const PAIR_BYTES = 2 * VECTOR_BYTES;
const MOMENTS = 5;

const SMALLEST_SIDE = 8;

/** One minus SSIM in one channel, over windows of three by three cells weighted 1, 2, 1. A cell is two by two pixels. */
export interface Losses {
  mean: number;
  worstPatch: number;
  /** The mean loss along a row that is nearly the worst, plus the same for a column. */
  worstLines: number;
  /** The mean of the contrast that the original lacks. */
  addedContrast: number;
}

/**
 * For each scale, finest first, the losses in lightness, red-green and yellow-blue. A region with a side under
 * `SMALLEST_SIDE` is padded by repeating its last row and column.
 */
export function lossesByScale(original: Picture, changed: Picture, region: Region, maxScales: number): Losses[][] {
  const [width, height] = [Math.max(SMALLEST_SIDE, region.width), Math.max(SMALLEST_SIDE, region.height)];
  const workspace = workspaceOf(layOut(width, height, maxScales, 0).end);
  const { rgba, scales, unusedRow } = layOut(width, height, maxScales, workspace.start);

  function convertRow(picture: Picture, y: number, to: number): void {
    const start = 4 * ((region.top + Math.min(y, region.height - 1)) * picture.width + region.left);
    workspace.bytes.set(picture.rgba.subarray(start, start + 4 * region.width), rgba);
    for (let x = region.width; x < width; x++) workspace.bytes.copyWithin(rgba + 4 * x, rgba + 4 * x - 4, rgba + 4 * x);
    workspace.toLab(width, workspace.tables, rgba, to);
  }

  for (let y = 0; y < height; y++) {
    convertRow(original, y, scales[0]!.pixels[y & 1]!);
    convertRow(changed, y, scales[0]!.pixels[y & 1]! + VECTOR_BYTES);
    // Every second row completes a row of cells, which is also a row of pixels at the next scale.
    for (let index = 0, row = y; index < scales.length && row & 1; index++) {
      row >>= 1;
      addCellRow(workspace, scales[index]!, row, scales[index + 1]?.pixels[row & 1] ?? unusedRow);
    }
  }
  return scales.map((scale) => [0, 1, 2].map((channel) => pooled(workspace, scale, channel)));
}

/** Gives every row an address, from `start` on. */
function layOut(width: number, height: number, maxScales: number, start: number) {
  let end = start;
  const reserve = (bytes: number) => {
    end += bytes;
    return end - bytes;
  };
  const rgba = reserve(width * VECTOR_BYTES);
  const scales: Scale[] = [];
  while (scales.length < maxScales && Math.min(width, height) >> scales.length >= SMALLEST_SIDE) {
    scales.push(scaleOf(width >> scales.length, height >> scales.length, reserve));
  }
  const unusedRow = reserve((width >> scales.length) * PAIR_BYTES);
  return { rgba, scales, unusedRow, end };
}

type Scale = ReturnType<typeof scaleOf>;

/** The addresses of one scale's last few rows, and its sums so far. */
function scaleOf(width: number, height: number, reserve: (bytes: number) => number) {
  const cellsWide = width >> 1;
  const [windowsWide, windowsHigh] = [cellsWide - 2, (height >> 1) - 2];
  return {
    cellsWide,
    windowsWide,
    windowsHigh,
    pixels: [0, 1].map(() => reserve(width * PAIR_BYTES)),
    cells: reserve(cellsWide * MOMENTS * VECTOR_BYTES),
    blurred: [0, 1, 2].map(() => reserve(windowsWide * MOMENTS * VECTOR_BYTES)),
    losses: [0, 1].map(() => reserve(windowsWide * VECTOR_BYTES)),
    columns: reserve(windowsWide * VECTOR_BYTES),
    totals: reserve(2 * VECTOR_BYTES),
    worst: reserve(VECTOR_BYTES),
    rowSums: [0, 1, 2].map(() => new Float32Array(windowsHigh)),
    added: new Float64Array(3),
  };
}

function addCellRow(workspace: Workspace, scale: Scale, row: number, halfSizeRow: number): void {
  const { cellsWide, windowsWide, pixels, cells, blurred, losses, columns, totals } = scale;
  workspace.sumCells(cellsWide, pixels[0]!, pixels[1]!, cells, halfSizeRow);
  workspace.blurAcross(windowsWide * MOMENTS, cells, blurred[row % 3]!);
  const y = row - 2;
  if (y < 0) return;
  const above = blurred[y % 3]!;
  workspace.windowLosses(windowsWide, above, blurred[(y + 1) % 3]!, blurred[row % 3]!, losses[y & 1]!, columns, totals);
  if (y & 1) workspace.worstPatch(windowsWide >> 1, losses[0]!, losses[1]!, scale.worst);
  for (let channel = 0; channel < 3; channel++) {
    scale.rowSums[channel]![y] = workspace.values[totals / 4 + channel]!;
    scale.added[channel]! += workspace.values[(totals + VECTOR_BYTES) / 4 + channel]!;
  }
}

function pooled({ values }: Workspace, scale: Scale, channel: number): Losses {
  const { windowsWide, windowsHigh } = scale;
  const rows = scale.rowSums[channel]!;
  const columns = new Float32Array(windowsWide);
  for (let x = 0; x < windowsWide; x++) columns[x] = values[scale.columns / 4 + 4 * x + channel]!;
  const nearlyWorst = (sums: Float32Array) => sums.sort()[Math.floor(sums.length * 0.98)]!;
  return {
    mean: rows.reduce((total, sum) => total + sum) / (windowsWide * windowsHigh),
    worstPatch: values[scale.worst / 4 + channel]!,
    worstLines: nearlyWorst(rows) / windowsWide + nearlyWorst(columns) / windowsHigh,
    addedContrast: scale.added[channel]! / (windowsWide * windowsHigh),
  };
}
