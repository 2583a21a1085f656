import { variants } from "../pixels/call-kernel.ts";
import { bytes, kernel, type Pointers, repeat, shorts, VECTOR_BYTES, vector } from "../pixels/simd.ts";

/** Each turn packs 16 values. Neighbours are joined in pairs, and those again, until each byte is full. */
const packRow = variants(
  (bits: number) =>
    kernel(["count", "values", "to"], ["packed"], ({ count, values, to, packed }) => {
      const joinPairs = (width: number) => {
        const [first, second] = [vector.and(packed, shorts.all(255)), shorts.shiftRightUnsigned(packed, 8)];
        return packed.set(bytes.fromShorts(shorts.add(shorts.multiply(first, shorts.all(2 ** width)), second)));
      };
      const pointers: Pointers = [
        [values, VECTOR_BYTES],
        [to, 2 * bits],
      ];
      return [
        repeat(count, pointers, [
          packed.set(vector.and(vector.load(values), shorts.all((2 ** bits - 1) * 0x0101))),
          ...[1, 2, 4].filter((width) => width >= bits).map(joinPairs),
          vector.store(to, 0, packed),
        ]),
      ];
    }),
  ["to"],
);

/** Packs the low `bits` bits of each value: 1, 2, 4 or 8. Each row starts on a byte boundary. */
export function packBits(values: Uint8Array, width: number, bits: number): Buffer {
  if (bits === 8) return Buffer.from(values.buffer, values.byteOffset, values.length);
  const [rowBytes, height, count] = [
    Math.ceil((width * bits) / 8),
    values.length / width,
    Math.ceil(width / VECTOR_BYTES),
  ];
  const rows = Buffer.allocUnsafe(rowBytes * height);
  const pack = packRow(bits);
  for (let y = 0; y < height; y++)
    pack({
      count,
      values: values.subarray(y * width, (y + 1) * width),
      to: rows.subarray(y * rowBytes, (y + 1) * rowBytes),
    });
  return rows;
}
