import { codeGenericRegion } from "../../kernels/compiled.ts";
import type { Size } from "../../pixels/picture.ts";

// ITU-T T.88: one generic region, which codes every pixel exactly. No symbols are matched, so no digit can change.

const [PAGE_INFORMATION, IMMEDIATE_GENERIC_REGION] = [48, 38];
const LOSSLESS_PAGE = 1;
/** Template 0, with rows that repeat the one above coded as one decision. */
const REGION_FLAGS = 0x08;
const USUAL_ADAPTIVE_PIXELS = Buffer.from(Int8Array.of(3, -1, -3, -1, 2, -2, -2, -2).buffer);

/** A `JBIG2Decode` stream for rows of one-bit samples. */
export function encodeJbig2(rows: Uint8Array, { width, height }: Size): Buffer {
  const size = [long(width), long(height), long(0), long(0)];
  const page = Buffer.concat([...size, Buffer.of(LOSSLESS_PAGE, 0, 0)]);
  const pixels = codeGenericRegion(rows, width, height);
  const region = Buffer.concat([...size, Buffer.of(0, REGION_FLAGS), USUAL_ADAPTIVE_PIXELS, pixels]);
  return Buffer.concat([...segment(0, PAGE_INFORMATION, page), ...segment(1, IMMEDIATE_GENERIC_REGION, region)]);
}

const long = (value: number) => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);
const segment = (number: number, type: number, data: Buffer) => [
  long(number),
  Buffer.of(type, 0, 1),
  long(data.length),
  data,
];
