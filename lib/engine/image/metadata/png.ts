import { deflateSync } from "node:zlib";
import { type Chunk, imageData, readChunks, words, writeChunks } from "../png/chunks.ts";
import type { Metadata } from "./metadata.ts";

const COLOUR_CHUNKS = ["gAMA", "cHRM", "cICP", "mDCV", "cLLI"];
const PICTURE_CHUNKS = ["IHDR", "PLTE", "tRNS", "IDAT", "acTL", "fcTL", "fdAT"];
const APPEARANCE_CHUNKS = [...COLOUR_CHUNKS, "sRGB", "iCCP", "pHYs"];
const SRGB_GAMMA = 45455;

/** For a PNG that has no metadata yet. */
export function pngWith(png: Buffer, { profile, exif, xmp, dpi, colourChunks = [] }: Metadata): Buffer {
  const led = (type: string, lead: string, data: Buffer) => ({ type, data: Buffer.concat([Buffer.from(lead), data]) });
  const perMetre = Math.round((dpi ?? 0) / 0.0254);
  const added = [
    ...colourChunks,
    profile && led("iCCP", "ICC\0\0", deflateSync(profile, { level: 9 })),
    dpi && { type: "pHYs", data: Buffer.concat([words(perMetre, perMetre), Buffer.of(1)]) },
    exif && { type: "eXIf", data: exif },
    xmp && led("iTXt", "XML:com.adobe.xmp\0\0\0\0\0", xmp),
  ].filter((chunk) => !!chunk);
  if (added.length === 0) return png;
  const [header, ...rest] = readChunks(png);
  return writeChunks([header!, ...added, ...rest]);
}

/** Browsers obey these and libvips does not, so they are passed on, unless they only say sRGB. */
export function colourChunksOf(chunks: Chunk[]): Chunk[] {
  if (chunks.some(({ type }) => type === "sRGB" || type === "iCCP")) return [];
  const found = COLOUR_CHUNKS.flatMap((wanted) => chunks.find(({ type }) => type === wanted) ?? []);
  const isUsualGamma = ({ type, data }: Chunk) => type === "gAMA" && data.equals(words(SRGB_GAMMA));
  return found.every(isUsualGamma) ? [] : found;
}

/** The same coded pixels with only what decides their looks, and this EXIF if any. */
export function strippedPng(png: Buffer, exif?: Buffer): Buffer {
  const chunks = readChunks(png);
  const firstData = chunks.find(({ type }) => type === "IDAT");
  const [header, ...rest] = chunks
    .filter(({ type }) => PICTURE_CHUNKS.includes(type) || APPEARANCE_CHUNKS.includes(type))
    .filter((chunk) => chunk.type !== "IDAT" || chunk === firstData)
    .map((chunk) => (chunk === firstData ? { ...chunk, data: imageData(chunks) } : chunk));
  return writeChunks([header!, ...(exif ? [{ type: "eXIf", data: exif }] : []), ...rest]);
}
