import { MB } from "../../../../contract/ceilings.ts";
import { lookUp } from "../../../codecs/palette/remap.ts";
import type { Size } from "../../../pixels/picture.ts";
import { sharp } from "../../../pixels/sharp.ts";
import type { WorkContext } from "../../../work-context.ts";
import { Unreadable } from "../../file/faults.ts";
import { decode, filtersOf, unwrap } from "../../file/filters.ts";
import { decodeJpeg2000 } from "./jpeg2000.ts";
import type { PdfImage } from "./pdf-image.ts";
import { inverted, joined, type Raster, resized, toRaster, undecodable } from "./raster.ts";
import { asPng, asTiff, TIFF } from "./wrappers.ts";

const MAX_RASTER_BYTES = 360 * MB;
const OPTIONS = { ignoreIcc: true, limitInputPixels: false, failOn: "warning" } as const;

/** The picture's samples at `size`, with any palette looked up. */
export async function loadRaster(image: PdfImage, size: Size, context: WorkContext): Promise<Raster> {
  const { stream, codec, width, height, channels } = image;
  if (width * height * channels > MAX_RASTER_BYTES) throw new Unreadable("an image too large to hold");
  if (codec === "DCTDecode") return loadJpeg(image, size);
  if (codec === "JPXDecode") return resized(await decodeJpeg2000(image, context), size);
  // libvips streams a PNG, so a huge picture never has to be in memory whole.
  if (isPngInside(image)) return toRaster(sharp(asPng(stream.data, image, channels), OPTIONS), size, channels);
  return resized(image.palette ? lookedUp(image, image.palette) : samplesOf(image, true), size);
}

async function loadJpeg(image: PdfImage, size: Size): Promise<Raster> {
  const { data, parameters } = unwrap(image.stream);
  if (parameters?.has("ColorTransform") && parameters.get("ColorTransform") !== Number(image.channels === 3)) {
    throw new Unreadable("a JPEG with a colour transform of its own");
  }
  const { format, width, height, channels } = await sharp(data, OPTIONS).metadata().catch(undecodable);
  if (format !== "jpeg" || width !== image.width || height !== image.height || channels !== image.channels) {
    throw new Unreadable("a JPEG that is not what its dictionary says");
  }
  return decodeJpeg(data, size, channels);
}

export async function decodeJpeg(jpeg: Buffer, size: Size, channels: number): Promise<Raster> {
  const pipeline = sharp(jpeg, OPTIONS);
  if (channels !== 4) return toRaster(pipeline, size, channels);
  // libvips inverts CMYK as it reads and as it writes; a PDF takes the samples as they are stored.
  return inverted(await toRaster(pipeline.pipelineColourspace("cmyk").toColourspace("cmyk"), size, channels));
}

function isPngInside({ stream, bits, channels, width, palette }: PdfImage): boolean {
  const [parameters] = stream.dicts("DecodeParms");
  if (filtersOf(stream).join() !== "FlateDecode" || !parameters || palette || bits !== 8) return false;
  const { Predictor = 1, Colors = 1, Columns, BitsPerComponent = 8 } = Object.fromEntries(parameters);
  const fits = Colors === channels && Columns === width && BitsPerComponent === 8;
  return fits && Number(Predictor) >= 10 && (channels === 1 || channels === 3);
}

/** One byte a sample. `scaled` stretches shallow samples to 255; deep ones lose their low byte. */
function samplesOf({ stream, width, height, bits, channels: inSpace, palette }: PdfImage, scaled: boolean): Raster {
  const channels = palette ? 1 : inSpace;
  const [perRow, rowBytes] = [width * channels, Math.ceil((width * channels * bits) / 8)];
  const maxBytes = Math.min(MAX_RASTER_BYTES, (rowBytes + 1) * height + MB);
  const packed = decode(stream, { maxBytes, fillsMax: rowBytes * height > MB });
  if (packed.length < rowBytes * height) throw new Unreadable("an image is cut short");
  if (bits === 8) return { width, height, channels, data: packed.subarray(0, perRow * height) };
  const data = Buffer.allocUnsafe(perRow * height);
  const top = 2 ** Math.min(bits, 8) - 1;
  const [factor, gap] = [scaled ? 255 / top : 1, Math.max(0, 8 - bits)];
  for (let y = 0, to = 0; y < height; y++) {
    for (let bit = 0; bit < perRow * bits; bit += bits) {
      data[to++] = (((packed[y * rowBytes + (bit >> 3)] ?? 0) >> Math.max(0, gap - (bit & 7))) & top) * factor;
    }
  }
  return { width, height, channels, data };
}

function lookedUp(image: PdfImage, palette: Buffer): Raster {
  const { width, height, channels, stream, isRemapped } = image;
  const highest = Math.min(255, Number(stream.array("ColorSpace")?.[2]), Math.floor(palette.length / channels) - 1);
  const indices = samplesOf(image, false).data;
  if (isRemapped || !(highestOf(indices) <= highest)) throw new Unreadable("viewers differ on this palette");
  // `lookUp` handles up to four channels, and a DeviceN space may have more.
  const parts = Array.from({ length: Math.ceil(channels / 4) }, (_, part) => {
    const count = Math.min(4, channels - 4 * part);
    const colourOf = (index: number) => palette.readUIntLE(index * channels + 4 * part, count);
    const colours = new Uint32Array(highest + 1).map((_, index) => colourOf(index));
    return { width, height, channels: count, data: lookUp({ indices, palette: colours }, count) };
  });
  return joined(parts);
}

function highestOf(values: Buffer): number {
  let highest = 0;
  for (let at = 0; at < values.length; at++) highest = Math.max(highest, values[at] ?? 0);
  return highest;
}

/** A one-bit picture's samples, each as 0 or 255. */
export async function loadBilevel(image: PdfImage): Promise<Raster> {
  if (!image.codec) return samplesOf({ ...image, channels: 1 }, true);
  const { data, parameters } = unwrap(image.stream);
  const { K = 0, Columns = 1728, EncodedByteAlign, EndOfLine, BlackIs1 } = Object.fromEntries(parameters ?? []);
  const byLines = EndOfLine ? TIFF.group3 : K === 0 && EncodedByteAlign ? TIFF.huffman : undefined;
  const compression = Number(K) >= 0 ? byLines : EncodedByteAlign || EndOfLine ? undefined : TIFF.group4;
  if (image.codec !== "CCITTFaxDecode" || Columns !== image.width || !compression) throw new Unreadable("an odd fax");
  const layout = {
    ...image,
    channels: 1,
    compression,
    photometric: TIFF.whiteIsZero,
    isTwoDimensional: Number(K) > 0,
  };
  const raster = await toRaster(sharp(asTiff(data, layout), OPTIONS), image, 1);
  return BlackIs1 ? inverted(raster) : raster;
}
