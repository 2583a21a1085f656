import { ServiceError } from "../contract/errors.ts";
import { SECOND, sortable } from "./clock.ts";
import type { Files } from "./ports.ts";

export const FILE_FOLDERS = ["inputs", "results", "uploads"] as const;

/** A store's own time limit ends when its answer begins, so a body that stalls needs this one. */
const MAX_PAUSE = 15 * SECOND;

/** A name starts with the file's expiry, so the sweep finds what is due without any record. */
export const fileName = (folder: (typeof FILE_FOLDERS)[number], expiresAt: number, id: string) =>
  `${folder}/${sortable(expiresAt)}-${id}`;

/** The whole file; undefined if it is missing or has not the expected size. */
export async function readStoredFile(files: Files, name: string, expectedBytes: number): Promise<Buffer | undefined> {
  const file = await files.open(name);
  if (file?.bytes !== expectedBytes) {
    file?.stream.destroy();
    return undefined;
  }
  const bytes = Buffer.allocUnsafe(file.bytes);
  let filled = 0;
  const stall = setTimeout(() => file.stream.destroy(new Error("No byte came in time.")), MAX_PAUSE);
  try {
    for await (const chunk of file.stream) {
      filled += (chunk as Buffer).copy(bytes, filled);
      stall.refresh();
    }
    if (filled < bytes.length) throw new Error(`It ended after ${filled} of ${bytes.length} bytes.`);
  } catch (cause) {
    throw cause instanceof ServiceError
      ? cause
      : new ServiceError("storage_unavailable", "A stored file could not be read. Try again shortly.", { cause });
  } finally {
    clearTimeout(stall);
  }
  return bytes;
}
