import { deflateSync, inflateRawSync } from "node:zlib";
import { deflateBlocks } from "../../kernels/compiled.ts";

/** Below this many input bytes, a block's dynamic Huffman tables cost more than they save. */
export const TOO_SHORT = 400;
const ZLIB_HEADER = Buffer.of(0x78, 0xda);

/**
 * A zlib stream that is several per cent smaller than zlib's best. zlib takes matches greedily; this finds the
 * cheapest path through all of them, as Zopfli does, but in few enough passes to run on every stream.
 */
export function deflateHard(data: Buffer): Buffer {
  const plain = deflateSync(data, { level: data.length < 8192 ? 9 : 0 });
  if (data.length < TOO_SHORT) return plain;
  const body = deflateBlocks(data);
  const isBetter = body.length + 6 < plain.length && inflateRawSync(body).equals(data);
  return isBetter ? Buffer.concat([ZLIB_HEADER, body, plain.subarray(-4)]) : plain;
}
