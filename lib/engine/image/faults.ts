import { MAX_PIXELS } from "../../contract/ceilings.ts";
import { ServiceError } from "../../contract/errors.ts";
import { counted } from "../../contract/wording.ts";

const field = "file";

export const megapixels = (pixels: number) => counted(Math.ceil(pixels / 1e6), "megapixel");

export const brokenImage = (why: string, cause?: unknown) =>
  new ServiceError("broken_image", `The image cannot be decoded: ${why}.`, { field, cause });

/** libvips's words for a sound TIFF that it cannot read, and ours. */
const UNSUPPORTED: [RegExp, string][] = [
  [/tiled separate planes/, "its tiles hold each colour in a plane of its own"],
  [/compression support is not configured/, "it is compressed with old-style JPEG, LZMA or another rare method"],
  [/not a whole number of bytes/, "its samples are not whole bytes"],
];

export const unsupportedTiff = (why: string, cause?: unknown) =>
  brokenImage(`${why}, which is not supported. Save it as an ordinary TIFF or a PNG`, cause);

/** For `catch`: a decoder's own words may name its internals, so they go to the log alone. */
export function undecodable(cause: unknown): never {
  if (cause instanceof ServiceError) throw cause;
  const [, why] = UNSUPPORTED.find(([words]) => words.test(String(cause))) ?? [];
  throw why ? unsupportedTiff(why, cause) : brokenImage("it is damaged or cut short", cause);
}

export const tooCostly = (message: string) => new ServiceError("too_costly", message, { field });

export function checkPixels(pixels: number): void {
  if (pixels <= MAX_PIXELS) return;
  const message = `The image has ${megapixels(pixels)}; the limit is ${megapixels(MAX_PIXELS)}, summed over its frames.`;
  throw new ServiceError("too_many_pixels", message, { field });
}
