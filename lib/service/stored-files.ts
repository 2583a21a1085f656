import { sortable } from "./clock.ts";
import type { Files } from "./ports.ts";

export const FILE_FOLDERS = ["inputs", "results", "uploads"] as const;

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
  for await (const chunk of file.stream) filled += (chunk as Buffer).copy(bytes, filled);
  if (filled < bytes.length) throw new Error(`A stored file ended after ${filled} of ${bytes.length} bytes.`);
  return bytes;
}
