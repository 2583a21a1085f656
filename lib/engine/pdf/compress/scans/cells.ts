import { bandsOf } from "../../../kernels/call.ts";
import { measureCells, surveyCells } from "../../../kernels/compiled.ts";
import type { Raster } from "../images/raster.ts";
import { blankPlane, type Plane } from "./plane.ts";

const CELLS_PER_INCH = 50;

/** Where a scan's ink is, and how dark. A mark's depth is how many levels of brightness it is below the paper. */
export interface Cells {
  /** In pixels. */
  side: number;
  /** The level that the paper has, or would have without ink. */
  paper: Plane;
  /** The depth of the ink in or beside each cell. 0 where there is none. */
  contrast: Plane;
  /** Non-zero for cells in photographs. */
  photos: Plane;
  /** The least depth that stands out from the paper's grain. */
  faintest: number;
  /** Some of the page is shaded with dots. */
  hasHalftone: boolean;
}

/** Undefined unless the picture shows marks on paper, and is no photograph. */
export function cellsOf({ width, height, channels, data }: Raster, dpi: number): Cells | undefined {
  const side = Math.max(2, Math.round(dpi / CELLS_PER_INCH));
  const size = { width: Math.ceil(width / side), height: Math.ceil(height / side) };
  const [darkest, lightest] = [blankPlane(size).data, blankPlane(size).data];
  const rowsOfCells = bandsOf(size.height, 1);
  for (const [index, band] of bandsOf(height, side).entries()) {
    const row = rowsOfCells[index]!;
    measureCells(band(data), width, channels, side, row(darkest), row(lightest));
  }
  const [paper, contrast, photos, facts] = [blankPlane(size), blankPlane(size), blankPlane(size), new Int32Array(2)];
  if (!surveyCells(darkest, lightest, size.width, paper.data, contrast.data, photos.data, facts)) return undefined;
  return { side, paper, contrast, photos, faintest: facts[0]!, hasHalftone: facts[1] === 1 };
}

/** The same cells with no ink in `areas`, so that those areas go into the paper layer. */
export function withoutInk(cells: Cells, areas: Plane): Cells {
  const data = cells.contrast.data.slice();
  for (let at = 0; at < data.length; at++) if (areas.data[at]) data[at] = 0;
  return { ...cells, contrast: { ...cells.contrast, data } };
}
