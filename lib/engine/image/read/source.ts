import type { Sharp, SharpOptions } from "sharp";
import { MAX_PAGES } from "../../../contract/ceilings.ts";
import { ServiceError } from "../../../contract/errors.ts";
import type { InputFormat } from "../../../contract/formats.ts";
import { counted } from "../../../contract/wording.ts";
import { checkPixels, tooCostly, undecodable, unsupportedTiff } from "../faults.ts";
import { readCoefficients } from "../jpeg/read-coefficients.ts";
import { MARKER, readSegments } from "../jpeg/segments.ts";
import { type Metadata, plausibleDpi } from "../metadata/metadata.ts";
import { namedColours, pngWith } from "../metadata/png.ts";
import { actsAsSrgb, displayP3, inSrgb, spaceOf } from "../metadata/profiles.ts";
import { type Animation, area, type Picture, pictureFrom, pipelineOf, type Size } from "../picture.ts";
import { readChunks } from "../png/chunks.ts";
import { sharp } from "../sharp.ts";
import { decodeApng, readApng } from "./apng.ts";
import { decodeBmp, readBmpHeader } from "./bmp.ts";
import { checkBoxes, decodeHeic, hasSequence, namesDisplayP3 } from "./heif.ts";

const MAX_FRAMES = 5000;

export interface Reading {
  /** All frames of an animation, or only the first. */
  animated?: boolean;
  /** Leave the pixels in the space of the file's profile, and do not convert them to sRGB. */
  ownColours?: boolean;
}

/** One page of an image file, described from its headers. The size is that of one frame, upright. */
export interface Source extends Size {
  bytes: Buffer;
  format: InputFormat;
  /** More than one only in a TIFF. */
  pages: number;
  animation?: Animation;
  /** The file holds a sequence that cannot be read. */
  hasUnreadFrames?: boolean;
  /** As in EXIF, 1 to 8. */
  orientation: number;
  /** More than 8 bits a sample. */
  deep: boolean;
  cmyk: boolean;
  metadata: Metadata;
  read(reading?: Reading): Promise<Sharp>;
  /** Rejects if the pixels cannot be decoded. It keeps none, and takes the quickest way through them. */
  verify(): Promise<unknown>;
}

/** Decodes no pixels, and refuses an image that has too many. */
export async function openImage(bytes: Buffer, format: InputFormat, page = 0): Promise<Source> {
  const source = await (OPENERS[format] ?? openWithSharp)(bytes, format, page).catch(undecodable);
  const frames = source.animation?.delays.length ?? 1;
  checkPixels(area(source) * frames);
  if (frames > MAX_FRAMES)
    throw tooCostly(`The animation has ${counted(frames, "frame")}; the limit is ${counted(MAX_FRAMES, "frame")}.`);
  if (source.pages > MAX_PAGES) {
    const message = `The TIFF has more than ${counted(MAX_PAGES, "page")}, which is the limit.`;
    throw new ServiceError("too_many_pages", message, { field: "file" });
  }
  return source;
}

/** Every page of a TIFF, or the one picture of any other file. Together they are held to the pixel limit. */
export async function pagesOf(first: Source): Promise<Source[]> {
  const pages = [first];
  for (let pixels = area(first); pages.length < first.pages; ) {
    pages.push(await openImage(first.bytes, first.format, pages.length));
    pixels += area(pages.at(-1)!);
    checkPixels(pixels);
  }
  return pages;
}

/** The pixels at this size, which is that of one frame. */
export async function decode(source: Source, size: Size, reading: Reading): Promise<Picture> {
  const animation = reading.animated ? source.animation : undefined;
  const picture = await source
    .read(reading)
    .then((pipeline) => pictureFrom(resized(pipeline, source, size)))
    .catch(undecodable);
  return { ...picture, animation };
}

export const isWholeSize = (source: Size, size: Size) => size.width === source.width && size.height === source.height;

export const resized = (pipeline: Sharp, source: Size, size: Size) =>
  isWholeSize(source, size)
    ? pipeline
    : pipeline.resize(size.width, size.height, { fit: "fill", fastShrinkOnLoad: false });

type Opener = (bytes: Buffer, format: InputFormat, page: number) => Promise<Source>;

const OPENERS: Partial<Record<InputFormat, Opener>> = {
  jpeg: openJpeg,
  png: openPng,
  avif: openHeif,
  heic: openHeif,
  bmp: openBmp,
};

// Warnings pass, since cameras write many harmless faults. A file that is cut short does not.
const TOLERANT: SharpOptions = { failOn: "error", limitInputPixels: false };

async function openWithSharp(bytes: Buffer, format: InputFormat, page: number): Promise<Source> {
  const found = await sharp(bytes, { ...TOLERANT, page }).metadata();
  const { pages = 1, delay = [], loop = 0, orientation = 1, icc, exif, xmp } = found;
  if (!hasKnownRange(found)) throw unsupportedTiff("its samples are measurements, with no set black and white");
  const isAnimated = pages > 1 && (format === "gif" || format === "webp");
  const delays = Array.from(
    { length: isAnimated ? Math.min(pages, MAX_FRAMES + 1) : 0 },
    (_, frame) => delay[frame] ?? 100,
  );
  const profile = await unlessSrgb(icc);
  const cmyk = found.space === "cmyk";
  return {
    ...(isAnimated ? { width: found.width, height: found.height } : found.autoOrient),
    bytes,
    format,
    pages: format === "tiff" ? pages : 1,
    animation: isAnimated ? { delays, loop } : undefined,
    orientation: !isAnimated && orientation >= 1 && orientation <= 8 ? orientation : 1,
    deep: found.depth !== "uchar",
    cmyk,
    metadata: {
      profile,
      exif: exif?.toString("latin1", 0, 4) === "Exif" ? exif.subarray(6) : exif,
      xmp,
      // libvips says 72 where a file says nothing.
      dpi: found.density === 72 ? undefined : plausibleDpi(found.density),
    },
    async read({ animated, ownColours } = {}) {
      const frames = animated && isAnimated ? { animated } : { page };
      const ignoreIcc = !cmyk && (ownColours || !profile);
      const pipeline = sharp(bytes, { ...TOLERANT, ...frames, autoOrient: !isAnimated, ignoreIcc });
      // libvips packs 8-bit Lab into four bytes, and sharp would take the fourth for transparency.
      return found.space === "lab" ? pipeline.pipelineColourspace("srgb") : pipeline;
    },
    verify() {
      const pipeline = sharp(bytes, { ...TOLERANT, ...(isAnimated ? { animated: true } : { page }), ignoreIcc: true });
      // The last column depends on every row. A JPEG or a WebP is quicker still when it is shrunk as it is read.
      const { width, height } = found;
      const shrinks = (format === "jpeg" || format === "webp") && Math.min(width, height) >= 64;
      if (shrinks) pipeline.resize(width >> 4, height >> 4, { fit: "fill", kernel: "linear" });
      else pipeline.extract({ left: width - 1, top: 0, width: 1, height });
      return pipeline.raw().toBuffer();
    },
  };
}

/** Signed, 32-bit and floating-point grey samples would be clipped to a blank picture. */
const hasKnownRange = ({ depth, space }: { depth: string; space: string }) =>
  depth === "uchar" || depth === "ushort" || /^(lab|scrgb|xyz)/.test(space);

const unlessSrgb = async (profile?: Buffer) => (profile && !(await actsAsSrgb(profile)) ? profile : undefined);

/** A JPEG that lacks only its end marker is whole. libjpeg cannot tell it from one that was cut short. */
async function openJpeg(bytes: Buffer, format: InputFormat): Promise<Source> {
  const { segments, trailer } = readSegments(bytes);
  const isOneScan =
    segments.filter(({ data }) => data).length === 1 && !segments.some(({ marker }) => marker === MARKER.progressive);
  const lacksOnlyEnd = !trailer && isOneScan && readCoefficients(segments);
  return openWithSharp(lacksOnlyEnd ? Buffer.concat([bytes, Buffer.of(0xff, MARKER.end)]) : bytes, format, 0);
}

async function openPng(bytes: Buffer, format: InputFormat): Promise<Source> {
  const chunks = readChunks(bytes);
  const { profile, colourChunks } = namedColours(chunks);
  const still = { ...(await openWithSharp(pngWith(bytes, { profile }), format, 0)), bytes };
  const metadata = { ...still.metadata, colourChunks };
  const apng = readApng(chunks);
  if (!apng) return { ...still, metadata };
  const { width, height, frames, loop } = apng;
  const animation = { delays: frames.map(({ delay }) => delay), loop };
  const read = async (reading: Reading = {}) => {
    const strip = await decodeApng(apng, reading.animated ? frames.length : 1);
    return fromPixels({ ...strip, animation: reading.animated ? animation : undefined }, metadata, reading);
  };
  return {
    ...still,
    width,
    height,
    orientation: 1,
    metadata,
    animation,
    read,
    verify: () => decodeApng(apng, frames.length),
  };
}

async function openHeif(bytes: Buffer, format: InputFormat): Promise<Source> {
  checkBoxes(bytes);
  const { pagePrimary = 0 } = await sharp(bytes, TOLERANT).metadata();
  const source = { ...(await openWithSharp(bytes, format, pagePrimary)), hasUnreadFrames: hasSequence(bytes) };
  const { profile = namesDisplayP3(bytes) ? await displayP3() : undefined } = source.metadata;
  const metadata = { ...source.metadata, profile };
  if (format === "avif" && profile === source.metadata.profile) return source;
  const read = async (reading: Reading = {}) =>
    fromPixels(format === "heic" ? await decodeHeic(bytes) : await pictureFrom(await source.read()), metadata, reading);
  // HEVC takes seconds to decode, and hides damage anyway. Its container has been read and found whole.
  return { ...source, metadata, read, verify: format === "heic" ? async () => {} : source.verify };
}

async function openBmp(bytes: Buffer, format: InputFormat): Promise<Source> {
  const header = readBmpHeader(bytes);
  const { width, height } = header;
  const metadata = { profile: await unlessSrgb(header.profile), dpi: plausibleDpi(header.dpi) };
  const read = async (reading: Reading = {}) => fromPixels(decodeBmp(header), metadata, reading);
  return {
    bytes,
    format,
    width,
    height,
    pages: 1,
    orientation: 1,
    deep: false,
    cmyk: false,
    metadata,
    read,
    verify: async () => decodeBmp(header),
  };
}

async function fromPixels(picture: Picture, { profile }: Metadata, { ownColours }: Reading): Promise<Sharp> {
  if (!profile || ownColours || spaceOf(profile) !== "RGB ") return pipelineOf(picture);
  const converted = inSrgb(picture, profile);
  return picture.animation
    ? pipelineOf({ ...(await pictureFrom(converted)), animation: picture.animation })
    : converted;
}
