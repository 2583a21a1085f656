import type { Sharp } from "sharp";
import { bandsOf } from "../../../kernels/call.ts";
import { copyChannel, invert } from "../../../kernels/compiled.ts";
import type { Size } from "../../../pixels/picture.ts";
import { sharp } from "../../../pixels/sharp.ts";
import { Unreadable } from "../../file/faults.ts";

/** Eight bits per sample, in the PDF's own colour space: nothing here converts colours. */
export interface Raster extends Size {
  channels: number;
  data: Buffer;
}

export const isSameSize = (a: Size, b: Size) => a.width === b.width && a.height === b.height;

export function fromRaster({ data, width, height, channels }: Raster): Sharp {
  const image = sharp(data, { raw: { width, height, channels: channels as 1 | 2 | 3 | 4 }, limitInputPixels: false });
  return channels === 1 ? image.toColourspace("b-w") : image;
}

/** Runs a pipeline to its pixels, at `size`. */
export async function toRaster(image: Sharp, { width, height }: Size, channels: number): Promise<Raster> {
  const sized = image.resize(width, height, { fit: "fill", fastShrinkOnLoad: false });
  const inSpace = channels === 1 ? sized.toColourspace("b-w") : sized;
  const data = await inSpace.raw().toBuffer().catch(undecodable);
  if (data.length !== width * height * channels) throw new Unreadable("an image has other channels than it declares");
  return { width, height, channels, data };
}

export function undecodable(cause: unknown): never {
  throw new Unreadable("an image cannot be decoded", { cause });
}

export async function resized(raster: Raster, size: Size): Promise<Raster> {
  if (isSameSize(raster, size)) return raster;
  const { channels } = raster;
  if (channels === 1 || channels === 3) return toRaster(fromRaster(raster), size, channels);
  // sharp would take a second or a fourth channel for transparency.
  const planes = Array.from({ length: channels }, (_, channel) => resized(channelsOf(raster, channel, 1), size));
  return joined(await Promise.all(planes));
}

export function channelsOf(raster: Raster, first: number, count: number): Raster {
  const { data, channels } = raster;
  if (count === channels) return raster;
  const picked = Buffer.allocUnsafe((data.length / channels) * count);
  for (const band of bandsOf(picked.length / count)) {
    for (let channel = 0; channel < count; channel++)
      copyChannel(band(data), first + channel, channels, band(picked), channel, count);
  }
  return { ...raster, channels: count, data: picked };
}

/** Interleaves the channels of these rasters, which must all have the same size. */
export function joined(parts: Raster[]): Raster {
  if (parts.length === 1 && parts[0]) return parts[0];
  const { width = 0, height = 0 } = parts[0] ?? {};
  const channels = parts.reduce((sum, part) => sum + part.channels, 0);
  const data = Buffer.allocUnsafe(width * height * channels);
  for (const band of bandsOf(width * height)) {
    let next = 0;
    for (const part of parts) {
      for (let channel = 0; channel < part.channels; channel++)
        copyChannel(band(part.data), channel, part.channels, band(data), next++, channels);
    }
  }
  return { width, height, channels, data };
}

export function inverted(raster: Raster): Raster {
  const data = Buffer.allocUnsafe(raster.data.length);
  for (const band of bandsOf(data.length)) invert(band(raster.data), band(data));
  return { ...raster, data };
}

/** Every `step`th band of this many rows, stacked. The first begins half a step down. */
export function someBands(raster: Raster, bandRows: number, step: number): Raster {
  const bandBytes = bandRows * raster.width * raster.channels;
  const bands: Buffer[] = [];
  for (let start = (step >> 1) * bandBytes; start + bandBytes <= raster.data.length; start += step * bandBytes)
    bands.push(raster.data.subarray(start, start + bandBytes));
  return { ...raster, height: bands.length * bandRows, data: Buffer.concat(bands) };
}

/** Square pieces of a raster, stacked one above the other. */
export function stacked(raster: Raster, corners: [left: number, top: number][], side: number): Raster {
  const { width, channels } = raster;
  const rows = corners.flatMap(([left, top]) =>
    Array.from({ length: side }, (_, y) => {
      const start = ((top + y) * width + left) * channels;
      return raster.data.subarray(start, start + side * channels);
    }),
  );
  return { width: side, height: rows.length, channels, data: Buffer.concat(rows) };
}
