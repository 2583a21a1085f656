// The documents that a thread keeps open between pages, until the run ends.
import type { LazyBytes } from "../../bytes.ts";
import { runEvents } from "../../second-thread.ts";
import type { NativePdfium } from "../locate.ts";
import { PdfiumDocument } from "./document.ts";
import type { DrawingApi, Library } from "./library.ts";
import { type NativeLibrary, nativeLibrary } from "./native.ts";
import { startLibrary } from "./webassembly.ts";

/** An input, and the result that is compared with it. */
const MOST_OPEN = 2;

/** By id, with the most recently used last. */
const opened = new Map<number, PdfiumDocument<DrawingApi> | undefined>();
/** The run's documents share one WebAssembly instance. That saves starting another, but a crash ends them all. */
let instance: Library | undefined;
let usedNative: NativeLibrary | undefined;

runEvents.on("ended", () => {
  for (const id of opened.keys()) close(id);
  // PDFium reshapes its stand-in fonts as it draws, so one run would otherwise change the letters of the next.
  usedNative?.restart();
  [instance, usedNative] = [undefined, undefined];
});

/** Good until the next call. Undefined if PDFium cannot open it. A document that has crashed is opened again. */
export async function keptOpen(id: number, bytes: Uint8Array | LazyBytes, native: NativePdfium | undefined) {
  let document = opened.get(id);
  if (!opened.delete(id) || document?.isUsable === false) {
    for (const oldest of [...opened.keys()].slice(0, 1 - MOST_OPEN)) close(oldest);
    document = PdfiumDocument.openIn(await libraryFor(native), bytes);
  }
  opened.set(id, document);
  return document;
}

async function libraryFor(native: NativePdfium | undefined): Promise<Library<DrawingApi>> {
  if (native) {
    usedNative = nativeLibrary(native);
    return usedNative;
  }
  if (!instance?.isUsable) instance = await startLibrary();
  return instance;
}

function close(id: number): void {
  opened.get(id)?.close();
  opened.delete(id);
}
