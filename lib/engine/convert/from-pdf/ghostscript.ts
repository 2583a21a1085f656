import { access, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ServiceError } from "../../../contract/errors.ts";
import { runProgram, withPrivateFolder } from "../../programs/run-program.ts";

/** The page as a viewer shows it: within its crop box, with the annotations that are meant for the screen. */
const AS_SHOWN = ["-q", "-dSAFER", "-dUseCropBox", "-dPrinted=false"];

export const outOfTime = () =>
  new ServiceError("too_costly", "The pages take too long to convert. Ask for fewer pages, or a lower dpi.", {
    field: "pages",
  });

export interface PageRun {
  gs: string;
  /** From `bytesForGhostscript`. */
  pdf: Buffer;
  deviceArgs: string[];
  /** Page numbers from 1, in order. One batch is on disk while the next is made. */
  batches: number[][];
  deadline: number;
}

/** Hands over what Ghostscript writes for each page, in order, while it works on the next batch. */
export function eachPage(run: PageRun, take: (page: number, output: Buffer) => Promise<void> | void): Promise<void> {
  const { gs, pdf, deviceArgs, batches, deadline } = run;
  return withPrivateFolder(async (folder) => {
    await writeFile(join(folder, "in.pdf"), pdf);
    const start = (batch: number) => {
      const pages = batches[batch];
      const args = [...AS_SHOWN, ...deviceArgs, `-sPageList=${pages}`, "-o", `${batch}-%d`, "in.pdf"];
      return pages && runProgram(gs, { args, folder, deadline });
    };
    let running = start(0);
    try {
      for (const [batch, pages] of batches.entries()) {
        const exit = await running;
        if (exit?.stopped) throw outOfTime();
        running = start(batch + 1);
        const paths = pages.map((_, index) => join(folder, `${batch}-${index + 1}`));
        // Files are numbered as they are written, so after a page that failed each would be the wrong one.
        const failed = (cause: unknown) => {
          const message = `A page from ${pages[0]} to ${pages.at(-1)} is damaged, and cannot be converted.`;
          throw new ServiceError("broken_pdf", message, { field: "file", cause: exit?.stderr || cause });
        };
        if (exit?.status !== 0) failed(exit?.status);
        await Promise.all(paths.map((path) => access(path))).catch(failed);
        for (const [index, path] of paths.entries()) {
          await take(pages[index] ?? 0, await readFile(path));
          await rm(path);
        }
      }
    } finally {
      await running?.catch(() => {});
    }
  });
}

/** Runs of pages whose weights come to at most `limit`, but for a page that is heavier alone. */
export function inBatches(pages: number[], weightOf: (page: number) => number, limit: number): number[][] {
  const batches: number[][] = [];
  let room = -1;
  for (const page of pages) {
    if (weightOf(page) > room) {
      batches.push([]);
      room = limit;
    }
    batches.at(-1)?.push(page);
    room -= weightOf(page);
  }
  return batches;
}
