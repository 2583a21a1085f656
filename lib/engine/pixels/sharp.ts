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
 * Holds libvips to one thread for each picture, in the whole process, while `work` runs. When several pictures keep the
 * cores busy anyway, more threads only add a third to the processor time.
 */
export async function withOneThreadEach<T>(work: () => Promise<T>): Promise<T> {
  sharp.concurrency(1);
  return work().finally(() => sharp.concurrency(THREADS));
}

export { sharp };
