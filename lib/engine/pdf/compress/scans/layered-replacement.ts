import { area, type Size, scaled } from "../../../pixels/picture.ts";
import { type Fidelity, LEVELS } from "../fidelity.ts";
import { leastJpegBytes, levelOf } from "../images/jpeg.ts";
import { loadRaster } from "../images/load.ts";
import type { PdfImage, Use } from "../images/pdf-image.ts";
import { isSameSize, type Raster } from "../images/raster.ts";
import { bestReplacement, bytesOf, type Replacement } from "../images/replacement.ts";
import { sizeAt } from "../images/resample.ts";
import { asGrey } from "../images/traits.ts";
import type { Pass } from "../pass.ts";
import { repeatedEdges } from "./repeated-edges.ts";
import { layerSettingsAt } from "./settings.ts";
import { splitScan } from "./split-scan.ts";

/** A scan covers this share of its page, or runs along this share of the page's length, as a receipt does. */
const PAGE_SHARE = { area: 0.5, length: 0.8 };
/** A picture drawn at a lower resolution is assumed to be an A4 sheet, such as a phone's photograph of a page. */
const LEAST_DPI = 95;
const A4_INCHES = 11.7;
/** A finer scan is resampled before it is split. */
const MOST_DPI = 400;
const LEAST_SIDE = 300;
/** An A3 sheet at 400 dpi. Splitting takes 15 bytes of memory per pixel, or more at a low resolution. */
const MOST_PIXELS = 32_000_000;
/** An A3 sheet at 150 dpi. A larger one would take too much memory to encode in both ways at once. */
const MOST_PIXELS_BOTH_WAYS = 4_500_000;
/** A picture with more repeated edges is computer-generated. JPEG's limit is higher: quantisation adds some. */
const REPEATED_EDGES = { exact: 0.12, jpeg: 0.3 };
const GREY_TOLERANCE = 10;
/** Layers are slower to draw and slightly lossy, so they must be below this share of the scan's present size. */
const WORTH_LAYERING = 0.9;

interface Scan {
  raster: Raster;
  dpi: number;
}

/** Layers, if the picture is a scan that they keep faithfully in fewer bytes; else the best plain replacement. */
export async function layeredOrBestReplacement(
  image: PdfImage,
  use: Use,
  pass: Pass,
): Promise<Replacement | undefined> {
  const scan = mayBeLayered(image, use, pass) ? await loadScan(image, use, pass) : undefined;
  if (!scan) return bestReplacement(image, use, pass);
  const asPlain = () => bestReplacement(image, use, pass, isSameSize(scan.raster, image) ? scan.raster : undefined);
  const early = isCloseCall(image, use, pass) ? asPlain() : undefined;
  const [outcome] = await Promise.all([inLayers(scan, image, use, pass), early?.catch(() => {})]);
  const { layered, isSmallest } = outcome ?? {};
  if (isSmallest) return layered;
  const plain = await (early ?? asPlain());
  return layered && (!plain || bytesOf(layered) < bytesOf(plain)) ? layered : plain;
}

/** Layers seldom win outright over a scan that needs no resampling, and a lone picture leaves a core idle. */
const isCloseCall = (image: PdfImage, use: Use, { survey, fidelity }: Pass) =>
  survey.images.size === 1 &&
  area(image) <= MOST_PIXELS_BOTH_WAYS &&
  isSameSize(sizeAt(fidelity.dpi, image, use.drawn), image);

function mayBeLayered(image: PdfImage, use: Use, { fidelity, standards, survey, pages }: Pass): boolean {
  const { stream, channels, bits, isRgb, isRemapped, space } = image;
  if (!fidelity.mayLayer || standards.isOldPrint) return false;
  if (use.isMask || use.isBlended || ["Mask", "SMask", "SMaskInData"].some((key) => stream.get(key))) return false;
  const isGrey = channels === 1 && /Gray|ICC/.test(String([space].flat()[0]));
  if (!(isGrey || isRgb) || bits < 4 || isRemapped) return false;
  if (levelOf(stream.data) >= Number(fidelity.level.toFixed(2))) return false;
  const page = pages[survey.images.get(stream)?.page ?? -1];
  if (!page || !Number.isFinite(area(use.drawn))) return false;
  return area(use.drawn) >= PAGE_SHARE.area * area(page) || longSide(use.drawn) >= PAGE_SHARE.length * longSide(page);
}

/** Undefined if the picture is too coarse, too small or too large for layers. */
async function loadScan(image: PdfImage, use: Use, pass: Pass): Promise<Scan | undefined> {
  const claimedDpi = 72 * Math.sqrt(area(image) / area(use.drawn));
  const dpi = claimedDpi < LEAST_DPI ? Math.max(claimedDpi, longSide(image) / A4_INCHES) : claimedDpi;
  // Straight to the mask's resolution, since resampling twice breaks the hairlines of small print.
  const readDpi =
    Math.round(dpi) > MOST_DPI ? layerSettingsAt(Math.min(pass.fidelity.level, LEVELS.balanced)).maskDpi : dpi;
  const size = scaled(image, readDpi / dpi);
  if (dpi < LEAST_DPI || Math.min(size.width, size.height) < LEAST_SIDE || area(size) > MOST_PIXELS) return undefined;
  return { raster: await loadRaster(image, size, pass), dpi: readDpi };
}

async function inLayers({ raster, dpi }: Scan, image: PdfImage, use: Use, pass: Pass) {
  if (repeatedEdges(raster) > REPEATED_EDGES[image.codec ? "jpeg" : "exact"]) return undefined;
  const scan = (image.space === "DeviceRGB" && asGrey(raster, GREY_TOLERANCE)) || raster;
  const split = await splitScan(scan, dpi, pass.fidelity.level);
  if (!split) return undefined;
  const { layers, view } = split;
  layers.isSmoothed = !pass.standards.claimsAny;
  const layered: Replacement = { kind: "scan_layered", layers, data: Buffer.of(), entries: {} };
  if (bytesOf(layered) > WORTH_LAYERING * image.stream.stored.length) return undefined;
  const size = sizeAt(pass.fidelity.dpi, image, use.drawn);
  const isSmallest =
    bytesOf(layered) < (await leastJpegFromView(view, size, pass.fidelity)) ||
    bytesOf(layered) < (await leastJpegBytes(scan, size, pass.fidelity));
  return { layered, isSmallest };
}

/** Like `leastJpegBytes` of the scan, but rougher and much quicker. A JPEG grows at least in step with its side. */
async function leastJpegFromView(view: Raster, size: Size, fidelity: Fidelity): Promise<number> {
  const scale = Math.sqrt(area(size) / area(view));
  return scale <= 1 ? leastJpegBytes(view, size, fidelity) : scale * (await leastJpegBytes(view, view, fidelity));
}

const longSide = ({ width, height }: Size) => Math.max(width, height);
