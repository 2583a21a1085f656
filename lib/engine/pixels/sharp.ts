import sharp from "sharp";

// libvips picks a loader by a file's content, so block the loaders of unsupported formats, such as SVG and its own.
sharp.block({ operation: ["VipsForeignLoad"] });
sharp.unblock({
  operation: [
    ...["Jpeg", "Png", "Webp", "Nsgif", "Heif", "Tiff"].map((format) => `VipsForeignLoad${format}Buffer`),
    "VipsForeignLoadTiffFile",
  ],
});
// The cache would only hold memory: the process outlives its tasks, and no task repeats another's operations.
sharp.cache(false);

const THREADS = sharp.concurrency();

/**
 * For many pictures at once. They keep the cores busy anyway, and libvips' threads for each would add a third to
 * the work.
 */
export async function withOneThreadEach<T>(work: () => Promise<T>): Promise<T> {
  sharp.concurrency(1);
  return work().finally(() => sharp.concurrency(THREADS));
}

export { sharp };
