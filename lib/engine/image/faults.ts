import { MAX_PIXELS } from "../../contract/ceilings.ts";
import { ServiceError } from "../../contract/errors.ts";
import { counted } from "../../contract/wording.ts";

const field = "file";

export const megapixels = (pixels: number) => counted(Math.ceil(pixels / 1e6), "megapixel");

export const brokenImage = (why: string, cause?: unknown) =>
  new ServiceError("broken_image", `The image cannot be decoded: ${why}.`, { field, cause });

/** For `catch`: a decoder's own words may name its internals, so they go to the log alone. */
export function undecodable(cause: unknown): never {
  throw cause instanceof ServiceError ? cause : brokenImage("it is damaged or cut short", cause);
}

export const tooCostly = (message: string) => new ServiceError("too_costly", message, { field });

export function checkPixels(pixels: number): void {
  if (pixels <= MAX_PIXELS) return;
  const message = `The image has ${megapixels(pixels)}; the limit is ${megapixels(MAX_PIXELS)}, summed over its frames.`;
  throw new ServiceError("too_many_pixels", message, { field });
}
