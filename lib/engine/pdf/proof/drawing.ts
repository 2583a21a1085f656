import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Workbench } from "../../job.ts";
import { runProgram, withPrivateFolder } from "../../programs/run-program.ts";
import type { Raster } from "../images/raster.ts";
import { similarity, viewOf } from "../images/similarity.ts";
import type { Page } from "../pages.ts";

/** Pages are drawn at this resolution and then averaged down, since Ghostscript samples images without smoothing. */
const DPI = 144;
const REDUCTION = 3;
const MAX_PAGE_PIXELS = 4_000_000;

/** Draws these pages, numbered from 0 and rising, with Ghostscript. Undefined if it cannot draw them all. */
export async function drawPages(
  pdf: Buffer,
  pages: Page[],
  indices: number[],
  workbench: Workbench,
): Promise<Raster[] | undefined> {
  const { programs, deadline } = workbench;
  const { gs } = programs;
  if (!gs) return undefined;
  const largest = Math.max(...indices.map((index) => (pages[index]?.width ?? 0) * (pages[index]?.height ?? 0)));
  const dpi = Math.min(DPI, 72 * Math.sqrt(MAX_PAGE_PIXELS / largest));
  const args = [
    ...["-q", "-dSAFER", "-sDEVICE=ppmraw", `-r${dpi.toFixed(3)}`, "-dUseCropBox", "-dPrinted=false", "-dUseFastColor"],
    ...["-dTextAlphaBits=4", "-dGridFitTT=0", "-dMaxBitmap=100000000"],
    ...[`-sPageList=${indices.map((index) => index + 1)}`, "-o", "%d.ppm", "in.pdf"],
  ];
  return withPrivateFolder(async (folder) => {
    await writeFile(join(folder, "in.pdf"), pdf);
    if ((await runProgram(gs, { args, folder, deadline })).status !== 0) return undefined;
    const drawn: Raster[] = [];
    for (const place of indices.keys()) {
      const page = reduced(await readFile(join(folder, `${place + 1}.ppm`)).catch(() => Buffer.of()));
      if (!page) return undefined;
      drawn.push(page);
    }
    return drawn;
  });
}

function reduced(ppm: Buffer): Raster | undefined {
  const [header, across, down] = /^P6\n(?:#.*\n)*(\d+) (\d+)\n255\n/.exec(ppm.toString("latin1", 0, 200)) ?? [];
  if (!header) return undefined;
  const [width, height] = [Math.floor(Number(across) / REDUCTION), Math.floor(Number(down) / REDUCTION)];
  const data = Buffer.allocUnsafe(width * height * 3);
  const sums = new Uint16Array(width * 3 * REDUCTION);
  for (let y = 0, to = 0; y < height; y++) {
    sums.fill(0);
    for (let row = 0; row < REDUCTION; row++) {
      const start = header.length + (y * REDUCTION + row) * Number(across) * 3;
      for (let at = 0; at < sums.length; at++) sums[at] = (sums[at] ?? 0) + (ppm[start + at] ?? 0);
    }
    for (let from = 0; from < sums.length; from += 3 * REDUCTION) {
      for (let at = from; at < from + 3; at++)
        data[to++] = ((sums[at] ?? 0) + (sums[at + 3] ?? 0) + (sums[at + 6] ?? 0)) / 9;
    }
  }
  return { width, height, channels: 3, data };
}

/** The similarity of the least alike square inch on any of the pages. */
export function leastSimilarity(before: Raster[], after: Raster[]): number {
  const scores = before.map((page, index) => {
    const other = after[index];
    if (other?.width !== page.width || other.height !== page.height) return 0;
    return page.data.equals(other.data) ? 1 : similarity(viewOf(page), viewOf(other), DPI / REDUCTION);
  });
  return Math.min(1, ...scores);
}
