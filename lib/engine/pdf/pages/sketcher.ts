import { type Bytes, inMemory, LazyBytes } from "../../bytes.ts";
import { PdfiumDocument } from "../../programs/pdfium/document.ts";
import { drawPage } from "../../programs/pdfium/draw.ts";
import { hasSecondThread, onEitherThread, runEvents } from "../../second-thread.ts";
import type { Page } from "./pages.ts";
import { type Sketch, sketchOf } from "./sketch.ts";

/** A square's side, in points. Scaled for very large or small pages, to keep the count within `SQUARES`. */
const SQUARE = 8;
const SQUARES = { least: 400, most: 30_000, alongOneSide: 1000 };
/**
 * Pixels per side of a square: 36 and 180 dpi. PDFium snaps lines and images to whole pixels, so a rounded coordinate
 * can show as a difference in the coarse drawing. That difference fades in the fine drawing, but real damage does not.
 */
export const PIXELS = { coarse: 4, fine: 20 };
/** Documents kept open per thread: an input, and the result that is compared with it. */
const KEPT_OPEN = 2;

interface Request {
  pdf: { id: number; bytes: Uint8Array | LazyBytes; isStopped: Uint8Array };
  index: number;
  size: { width: number; height: number };
  pixels: number;
  deadline: number;
}

/** Only a file that is in memory can be shared between threads. */
export const drawsOnSecondThread = (pdf: Bytes) => hasSecondThread() && !(pdf instanceof LazyBytes);

let lastId = 0;

/** Sketches the pages of one PDF, on whichever thread is free. */
export class Sketcher {
  private readonly pages: Page[];
  private readonly usesSecondThread: boolean;
  private readonly pdf: Request["pdf"];

  constructor(bytes: Bytes, pages: Page[]) {
    this.pages = pages;
    this.usesSecondThread = drawsOnSecondThread(bytes);
    const isStopped = inSharedMemory(Uint8Array.of(0));
    this.pdf = { id: ++lastId, bytes: this.usesSecondThread ? inSharedMemory(inMemory(bytes)) : bytes, isStopped };
  }

  /** Undefined if PDFium fails on the page, or the deadline passes. */
  async sketch(index: number, pixels: number, deadline: number): Promise<Sketch | undefined> {
    const page = this.pages[index];
    const request = page && { pdf: this.pdf, index, size: sizeOf(page, pixels), pixels, deadline };
    return request && sketchPage(request, { mayLeaveThread: this.usesSecondThread });
  }

  /** Cancels the sketches that have not started: they resolve to undefined. */
  stop(): void {
    Atomics.store(this.pdf.isStopped, 0, 1);
  }
}

/** An LRU cache of open documents by PDF id, with the most recently used last. */
const opened = new Map<number, PdfiumDocument | undefined>();
runEvents.on("ended", () => opened.clear());

const sketchPage = onEitherThread("sketchPage", async ({ pdf, index, size, pixels, deadline }: Request) => {
  if (Date.now() > deadline || Atomics.load(pdf.isStopped, 0)) return undefined;
  const document = await documentOf(pdf);
  const drawn = document && drawPage(document, index, size, deadline);
  opened.delete(pdf.id);
  opened.set(pdf.id, document);
  for (const id of [...opened.keys()].slice(0, -KEPT_OPEN)) opened.delete(id);
  return drawn && sketchOf(drawn, pixels);
});

/** A document that has crashed PDFium is opened again. */
async function documentOf({ id, bytes }: Request["pdf"]): Promise<PdfiumDocument | undefined> {
  if (opened.has(id) && opened.get(id)?.isUsable !== false) return opened.get(id);
  // An instance keeps every document that it has opened, so it gets only the first two.
  const [only] = opened.size === 1 ? opened.values() : [];
  return PdfiumDocument.open(bytes, only);
}

function inSharedMemory(bytes: Uint8Array): Uint8Array {
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  return shared;
}

function sizeOf({ width, height }: Page, pixels: number) {
  const area = width * height;
  const square = Math.min(Math.max(SQUARE, Math.sqrt(area / SQUARES.most)), Math.sqrt(area / SQUARES.least));
  const along = (length: number) => pixels * Math.min(Math.ceil(length / square) || 1, SQUARES.alongOneSide);
  return { width: along(width), height: along(height) };
}
