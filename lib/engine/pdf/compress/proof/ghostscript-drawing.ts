import { readDirectories, TAG } from "../../../image/read/tiff-directories.ts";
import { type PageSample, REDUCTION } from "../../../programs/ghostscript-drawer.ts";
import type { Page } from "../../pages/pages.ts";
import type { Raster } from "../images/raster.ts";
import { similarity, viewOf } from "../images/similarity.ts";

/** Pages are drawn at this resolution and then averaged down, since Ghostscript samples images without smoothing. */
const DPI = 120;
const MAX_PAGE_PIXELS = 4_000_000;

/** How to draw the pages at these ascending, zero-based indices. */
export function sampleOf(pages: Page[], indices: number[]): PageSample {
  const largest = Math.max(...indices.map((index) => (pages[index]?.width ?? 0) * (pages[index]?.height ?? 0)));
  return { indices, dpi: Math.min(DPI, 72 * Math.sqrt(MAX_PAGE_PIXELS / largest)) };
}

/** Undefined if any page was not drawn. */
export function rastersOf(tiffs: Buffer[] | undefined): Raster[] | undefined {
  const drawn = tiffs?.map(pixelsOf);
  return drawn?.every((page) => page !== undefined) ? drawn : undefined;
}

/** Without sharp, which takes longer to load than a small file takes to compress. */
function pixelsOf(tiff: Buffer): Raster | undefined {
  const { directories, tagValue } = readDirectories(tiff);
  const [page] = directories;
  const [width, height, start] = [TAG.width, TAG.height, TAG.stripOffsets].map((tag) => page && tagValue(page, tag));
  if (!width || !height || !start) return undefined;
  const data = tiff.subarray(start, start + 3 * width * height);
  return data.length === 3 * width * height ? { width, height, channels: 3, data } : undefined;
}

/** The similarity of the least alike square inch. */
export function pageSimilarity(before: Raster, after: Raster | undefined): number {
  if (after?.width !== before.width || after.height !== before.height) return 0;
  return before.data.equals(after.data) ? 1 : similarity(viewOf(before), viewOf(after), DPI / REDUCTION);
}
