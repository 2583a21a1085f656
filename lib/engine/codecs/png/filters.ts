import { bandsOf, rowsInBand } from "../../kernels/call.ts";
import { filterRows } from "../../kernels/compiled.ts";

export const FILTER = { none: 0, left: 1, above: 2, average: 3, paeth: 4 } as const;
/** Not a PNG filter type: picks, for each row, the filter that leaves the smallest differences. */
export const ADAPTIVE = 5;

export interface Rows {
  bytes: Uint8Array;
  rowBytes: number;
  pixelBytes: number;
}

export function paeth(left: number, above: number, corner: number): number {
  const toLeft = Math.abs(above - corner);
  const toAbove = Math.abs(left - corner);
  const toCorner = Math.abs(left + above - 2 * corner);
  return toLeft <= toAbove && toLeft <= toCorner ? left : toAbove <= toCorner ? above : corner;
}

/** The rows from `first` up to `end`, each led by the number of its filter. */
export function filtered(
  { bytes, rowBytes, pixelBytes }: Rows,
  filter: number,
  first = 0,
  end = bytes.length / rowBytes,
) {
  const result = new Uint8Array((end - first) * (rowBytes + 1));
  let above: Uint8Array =
    first > 0 ? bytes.subarray((first - 1) * rowBytes, first * rowBytes) : new Uint8Array(rowBytes);
  for (const band of bandsOf(end - first, rowsInBand(rowBytes))) {
    const rows = band(bytes.subarray(first * rowBytes, end * rowBytes));
    filterRows(rows, above, pixelBytes, filter, band(result));
    above = rows.subarray(-rowBytes);
  }
  return result;
}
