// Several files as one: the length of a manifest, the manifest, and then the files.

import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { ServiceError } from "../../contract/errors.ts";
import { totalBytes } from "../../contract/sizes.ts";
import type { Packed } from "../engine.ts";
import { chunksOf } from "./chunks.ts";

const LENGTH_BYTES = 4;

/**
 * Appends the manifest and the files to `path`, creating it if needed, and deletes the files. Gives the bytes written.
 */
export async function pack(manifest: object, files: Packed[], path: string, signal?: AbortSignal): Promise<Packed> {
  const json = Buffer.from(JSON.stringify(manifest));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(json.length);
  async function* contents() {
    yield Buffer.concat([length, json]);
    for (const file of files) {
      yield* chunksOf(file, signal);
      await rm(file.path);
    }
  }
  await writeFile(path, contents(), { mode: 0o600, flag: "a", signal });
  return { path, bytes: LENGTH_BYTES + json.length + totalBytes(files) };
}

export const newPathIn = (folder: string) => join(folder, randomUUID());

/** Call `take` for each file that the manifest lists, in order, and then `close`, which removes the packed file. */
export async function unpack<Manifest>(packed: Packed, folder: string, signal?: AbortSignal) {
  let position = 0;
  function next(bytes: number) {
    const start = position;
    position += bytes;
    if (position > packed.bytes) throw damaged();
    return bytes > 0 ? createReadStream(packed.path, { start, end: position - 1, signal }) : Readable.from([]);
  }

  const manifestBytes = (await buffer(next(LENGTH_BYTES))).readUInt32BE();
  return {
    manifest: parsed(await buffer(next(manifestBytes))) as Manifest,
    async take(bytes: number): Promise<Packed> {
      const path = newPathIn(folder);
      // Unlike `writeFile`, this listens for an error of the source while the target is being opened.
      await pipeline(next(bytes), createWriteStream(path, { mode: 0o600 }));
      return { path, bytes };
    },
    async close() {
      if (position !== packed.bytes) throw damaged();
      await rm(packed.path);
    },
  };
}

function parsed(json: Buffer): unknown {
  try {
    return JSON.parse(json.toString());
  } catch {
    // The parser's own message would quote file names in the log.
    throw damaged();
  }
}

export const damaged = () =>
  new ServiceError("stored_file_damaged", "The stored files of an earlier step are damaged. Create the task again.");
