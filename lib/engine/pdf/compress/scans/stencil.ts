// What is made from the ink mask. A mask is small to copy, so either thread may do it.
import { encodeJbig2 } from "../../../codecs/jbig2/jbig2.ts";
import { inkCover } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import { onEitherThread } from "../../../second-thread.ts";
import type { CodedPicture } from "./layers.ts";
import type { Plane } from "./plane.ts";

/** Rows of one-bit samples, in which a clear bit is ink. */
export interface Stencil extends Size {
  rows: Uint8Array;
}

const reduced = onEitherThread("inkCover", ({ mask, width, height }: Size & { mask: Stencil }): Plane => {
  const data = new Uint8Array(width * height);
  inkCover(mask.rows, mask.width, width, data);
  return { width, height, data };
});

/** For each pixel at this size, how much of it the ink covers, out of 255. */
export const coverOf = (mask: Stencil, { width, height }: Size) => reduced({ mask, width, height });

const inJbig2 = onEitherThread<Stencil, Uint8Array>("codeMask", (mask) => encodeJbig2(mask.rows, mask));

export async function codedMask(mask: Stencil): Promise<CodedPicture> {
  return { width: mask.width, height: mask.height, data: Buffer.from(await inJbig2(mask)) };
}
