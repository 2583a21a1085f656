import { separateInk } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import type { Raster } from "../images/raster.ts";
import type { Cells } from "./cells.ts";
import type { Stencil } from "./stencil.ts";

interface Separation {
  dpi: number;
  /** As in `LayerSettings`. */
  doubt: number;
  maskSize: Size;
  /** The scan at the size that the paper is to have. */
  coarse: Raster;
}

/** The shape of the scan's ink, and the scan without it. */
export function separated(
  scan: Raster,
  cells: Cells,
  { dpi, doubt, maskSize, coarse }: Separation,
): { mask: Stencil; barePaper: Raster } {
  const { width, height } = maskSize;
  const rows = new Uint8Array(Math.ceil(width / 8) * height);
  const ofScan = [scan.data, scan.width, scan.channels, dpi] as const;
  const ofCells = [cells.side, cells.paper.data, cells.contrast.data, cells.faintest] as const;
  const samples = separateInk(...ofScan, ...ofCells, doubt, rows, width, coarse.data, coarse.width);
  return { mask: { width, height, rows }, barePaper: { ...coarse, data: Buffer.from(samples.buffer) } };
}
