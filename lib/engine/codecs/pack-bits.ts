import { bandsOf, rowsInBand } from "../kernels/call.ts";
import { packRows } from "../kernels/compiled.ts";

/** Packs 1, 2, 4 or 8 bits of each value, from bit `shift` up. Each row starts on a byte boundary. */
export function packBits(values: Buffer, width: number, bits: number, shift = 0): Buffer {
  if (bits === 8) return values;
  const height = values.length / width;
  const rows = Buffer.allocUnsafe(Math.ceil((width * bits) / 8) * height);
  for (const band of bandsOf(height, rowsInBand(width))) packRows(band(values), width, bits, shift, band(rows));
  return rows;
}
