import { type Bytes, inMemory, LazyBytes } from "../../bytes.ts";
import type { NativePdfium } from "../../programs/locate.ts";
import { drawPage } from "../../programs/pdfium/draw.ts";
import { keptOpen } from "../../programs/pdfium/kept-open.ts";
import { canLoad } from "../../programs/pdfium/native.ts";
import { hasSecondThread, onEitherThread } from "../../second-thread.ts";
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

interface Request {
  pdf: { id: number; bytes: Uint8Array | LazyBytes; isStopped: Uint8Array; native?: NativePdfium };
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

  /** Sketches are comparable only if the same build drew them: `native`, or without it the WebAssembly one. */
  constructor(bytes: Bytes, pages: Page[], native?: NativePdfium) {
    this.pages = pages;
    this.usesSecondThread = drawsOnSecondThread(bytes);
    const isStopped = inSharedMemory(Uint8Array.of(0));
    const shared = this.usesSecondThread ? inSharedMemory(inMemory(bytes)) : bytes;
    // Decided here for both threads. If only the second cannot load its copy, the main thread does its jobs.
    this.pdf = { id: ++lastId, bytes: shared, isStopped, native: native && canLoad(native) ? native : undefined };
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

const sketchPage = onEitherThread("sketchPage", async ({ pdf, index, size, pixels, deadline }: Request) => {
  if (Date.now() > deadline || Atomics.load(pdf.isStopped, 0)) return undefined;
  const document = await keptOpen(pdf.id, pdf.bytes, pdf.native);
  const drawn = document && drawPage(document, index, size, deadline);
  return drawn && sketchOf(drawn, pixels);
});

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
