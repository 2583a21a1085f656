import { createRequire } from "node:module";
import { brokenImage, checkPixels } from "../faults.ts";
import { area, blankPicture, type Picture } from "../picture.ts";

interface Libheif {
  HeifDecoder: new () => { decode(bytes: Buffer): HeifImage[] };
  heif_colorspace: { heif_colorspace_RGB: unknown };
  heif_chroma: { heif_chroma_interleaved_RGBA: unknown };
  heif_js_decode_image2(handle: unknown, colourspace: unknown, chroma: unknown): Promise<{ channels?: Channel[] }>;
}

interface HeifImage {
  handle: unknown;
  get_width(): number;
  get_height(): number;
  is_primary(): boolean;
}

interface Channel {
  width: number;
  height: number;
  stride: number;
  data: Uint8Array;
}

/** The file's main picture, upright, in its own colour space. sharp's build reads HEIC's container but not its codec. */
export async function decodeHeic(bytes: Buffer): Promise<Picture> {
  // A new instance for each file: a WebAssembly heap never shrinks, but it is collected with its instance.
  const libheif: Libheif = createRequire(import.meta.url)("libheif-js/libheif-wasm/libheif-bundle.js")();
  const image = new libheif.HeifDecoder().decode(bytes).find((each) => each.is_primary());
  if (!image) throw brokenImage("it holds no picture");
  checkPixels(area({ width: image.get_width(), height: image.get_height() }));
  const rgb = libheif.heif_colorspace.heif_colorspace_RGB;
  const { channels } = await libheif.heif_js_decode_image2(
    image.handle,
    rgb,
    libheif.heif_chroma.heif_chroma_interleaved_RGBA,
  );
  const channel = channels?.[0];
  if (!channel) throw brokenImage("it is damaged or cut short");
  const picture = blankPicture(channel);
  for (let y = 0; y < channel.height; y++) {
    picture.rgba.set(
      channel.data.subarray(y * channel.stride, y * channel.stride + 4 * channel.width),
      4 * y * channel.width,
    );
  }
  return picture;
}

/** A file that was cut short ends inside the box that holds its coded data. */
export function checkBoxes(bytes: Buffer): void {
  for (let at = 0; at + 16 <= bytes.length; ) {
    const short = bytes.readUInt32BE(at);
    const length = short === 1 ? Number(bytes.readBigUInt64BE(at + 8)) : short;
    if (length < 8) return;
    const isData = bytes.toString("latin1", at + 4, at + 8) === "mdat";
    at += length;
    if (isData && at > bytes.length) throw brokenImage("it is cut short");
  }
}

const HEADER_BYTES = 64 * 1024;
const DISPLAY_P3_PRIMARIES = 12;

/** Whether it names Display P3 by number, as Android phones do in place of a profile. */
export function namesDisplayP3(bytes: Buffer): boolean {
  const at = bytes.subarray(0, HEADER_BYTES).indexOf("colrnclx");
  return at >= 0 && bytes[at + 8] === 0 && bytes[at + 9] === DISPLAY_P3_PRIMARIES;
}

/** Whether it holds a sequence beside its still picture. Only the still is read. */
export const hasSequence = (bytes: Buffer) =>
  /^(.{4})*?(avis|msf1)/s.test(bytes.toString("latin1", 8, Math.min(256, bytes.readUInt32BE(0))));
