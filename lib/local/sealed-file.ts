// Format 1: "FML1", the file's own key sealed under the master key and the file's name, the AES-256-GCM text, its tag.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { Readable } from "node:stream";
import { ServiceError } from "../contract/errors.ts";
import type { OpenFile } from "../service/ports.ts";
import { KEY_BYTES, SEALED_KEY_BYTES, seal, TAG_BYTES, unseal } from "./sealing.ts";

const MAGIC = Buffer.from("FML1");
const HEADER_BYTES = MAGIC.length + SEALED_KEY_BYTES;
const CHUNK_BYTES = 512 * 1024;
/** Each key encrypts one file, once, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);

const damaged = (cause?: unknown) =>
  new ServiceError("stored_file_damaged", "The stored file is damaged. Create the task again.", { cause });

/** The file's bytes on disk, a piece at a time, so that the event loop is never held for long. */
export function* sealedChunks(masterKey: Buffer, name: string, plain: Buffer): Generator<Buffer> {
  const key = randomBytes(KEY_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, NONCE);
  yield Buffer.concat([MAGIC, seal(masterKey, key, name)]);
  for (let at = 0; at < plain.length; at += CHUNK_BYTES) yield cipher.update(plain.subarray(at, at + CHUNK_BYTES));
  yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
}

/** Checks the whole file before it gives out a byte. It takes over the handle, and the stream closes it. */
export async function openSealed(masterKey: Buffer, name: string, handle: FileHandle): Promise<OpenFile> {
  try {
    const bytes = (await handle.stat()).size - HEADER_BYTES - TAG_BYTES;
    if (bytes < 0) throw damaged();
    const read = async (at: number, length: number) => {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, at);
      return buffer.subarray(0, bytesRead);
    };
    const [header, tag] = await Promise.all([read(0, HEADER_BYTES), read(HEADER_BYTES + bytes, TAG_BYTES)]);
    if (!header.subarray(0, MAGIC.length).equals(MAGIC)) throw damaged();
    const key = authentic(() => unseal(masterKey, header.subarray(MAGIC.length), name));

    async function* plainChunks() {
      const decipher = createDecipheriv("aes-256-gcm", key, NONCE, { authTagLength: TAG_BYTES }).setAuthTag(tag);
      for (let at = 0; ; at += CHUNK_BYTES) {
        const chunk = decipher.update(await read(HEADER_BYTES + at, Math.min(CHUNK_BYTES, bytes - at)));
        const isLast = at + CHUNK_BYTES >= bytes;
        if (isLast) authentic(() => decipher.final());
        yield chunk;
        if (isLast) return;
      }
    }

    let last: Buffer = Buffer.alloc(0);
    for await (const chunk of plainChunks()) last = chunk;
    const stream = Readable.from(bytes <= CHUNK_BYTES ? [last] : plainChunks(), { objectMode: false });
    return { bytes, stream: stream.once("close", () => void handle.close().catch(() => {})) };
  } catch (error) {
    await handle.close();
    throw error;
  }
}

function authentic<T>(decrypt: () => T): T {
  try {
    return decrypt();
  } catch (cause) {
    throw damaged(cause);
  }
}
