import type { Bytes } from "../../../bytes.ts";
import { readDirectories, TAG } from "../../../image/read/tiff-directories.ts";
import { pagesAsTiffs } from "../../../programs/ghostscript.ts";
import type { WorkContext } from "../../../work-context.ts";
import type { Page } from "../../pages/pages.ts";
import type { Raster } from "../images/raster.ts";
import { similarity, viewOf } from "../images/similarity.ts";

/** Pages are drawn at this resolution and then averaged down, since Ghostscript samples images without smoothing. */
const DPI = 120;
const REDUCTION = 3;
const MAX_PAGE_PIXELS = 4_000_000;

/**
 * Draws the pages at these ascending, zero-based indices with Ghostscript, and then the same pages of `next`, if that
 * is given. Undefined if any cannot be drawn.
 */
export async function drawForComparison(
  pdf: Bytes,
  pages: Page[],
  indices: number[],
  context: WorkContext,
  next?: Promise<Bytes | undefined>,
): Promise<Raster[] | undefined> {
  const largest = Math.max(...indices.map((index) => (pages[index]?.width ?? 0) * (pages[index]?.height ?? 0)));
  const dpi = Math.min(DPI, 72 * Math.sqrt(MAX_PAGE_PIXELS / largest));
  const tiffs = await pagesAsTiffs(pdf, { indices, dpi, reduction: REDUCTION }, context, next);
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
