import { MB } from "../../../contract/ceilings.ts";
import type { LazyBytes } from "../../bytes.ts";
import { type DrawingApi, type Library, newCopy, newStruct } from "./library.ts";

/** PDFium keeps every stream that it has read until the document is closed. */
const MAX_KEPT_BYTES = 16 * MB;

/** Gives PDFium a document. */
export interface Loader {
  /** The document's handle, which is good until the next call. 0 if PDFium cannot open it. */
  handle(): number;
  close(): void;
}

export function memoryLoader(library: Library<DrawingApi>, bytes: Uint8Array): Loader {
  const { api } = library;
  const copy = newCopy(library, bytes);
  const handle = copy && api.FPDF_LoadMemDocument(copy, bytes.length, 0);
  return {
    handle: () => handle,
    close() {
      if (handle) api.FPDF_CloseDocument(handle);
      api.free(copy);
    },
  };
}

/** PDFium asks for the ranges that it needs. Once it has read too much, the document is reopened to free them. */
export function lazyLoader(library: Library<DrawingApi>, bytes: LazyBytes): Loader {
  const { api } = library;
  let bytesRead = 0;
  const getBlock = library.callback((_, position, pointer, size) => {
    if (position + size > bytes.length) return false;
    const { buffer, byteOffset } = library.view(pointer, size);
    bytes.fill(Buffer.from(buffer, byteOffset, size), position);
    bytesRead += size;
    return true;
  }, 4);
  // An FPDF_FILEACCESS, from fpdfview.h.
  const access = newStruct(library, [bytes.length, getBlock.pointer, 0]);

  let [handle, uses, allowed] = [0, 0, Infinity];
  return {
    handle() {
      // The first pages may load resources that all pages share. Allow for those, or each page would reread them.
      if (++uses === 3) allowed = Math.max(MAX_KEPT_BYTES, 2 * bytesRead);
      if (handle && bytesRead <= allowed) return handle;
      if (handle) api.FPDF_CloseDocument(handle);
      [bytesRead, uses, allowed] = [0, 1, Infinity];
      handle = api.FPDF_LoadCustomDocument(access, 0);
      return handle;
    },
    close() {
      if (handle) api.FPDF_CloseDocument(handle);
      api.free(access);
      getBlock.release();
    },
  };
}
