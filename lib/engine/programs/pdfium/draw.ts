import type { PdfiumDocument } from "./document.ts";
import { type DrawingApi, type Library, newCopy, newStruct } from "./library.ts";

// From fpdfview.h and fpdf_progressive.h.
const BITMAP_BGRX = 3;
const FLAGS = { annotations: 0x01, rgbOrder: 0x10, limitedImageCache: 0x200 };
const STATUS = { toBeContinued: 1, done: 2 };
const PAUSE_VERSION = 1;
const WIDGET = 20;
/** A larger page is drawn a band at a time, since PDFium's WebAssembly memory never shrinks. */
const BAND_PIXELS = 16_000_000;
const OPAQUE_WHITE = 0xffffffff;

export interface DrawnPage {
  width: number;
  height: number;
  /** Opaque: four bytes a pixel, of which the last is 255. */
  rgba: Uint8Array;
}

/** For each library, its IFSDK_PAUSE structure, and the deadline after which its callback tells PDFium to stop. */
const pauses = new WeakMap<Library<DrawingApi>, { pointer: number; deadline: number }>();

/**
 * The page with this index as a viewer shows it, on white and with its annotations, stretched to this size.
 * Undefined if PDFium fails on it, or if the deadline (in epoch milliseconds) passes first.
 * `prepare` changes the loaded page before it is drawn.
 */
export function drawPage<A extends DrawingApi>(
  document: PdfiumDocument<A>,
  index: number,
  { width, height }: { width: number; height: number },
  deadline: number,
  prepare?: (page: number, api: A) => void,
): DrawnPage | undefined {
  const { library } = document;
  return document.withPage(index, (page, api) => {
    prepare?.(page, api);
    const pause = pauseAt(library, deadline);
    showWidgets(page, library);
    const rows = Math.min(height, Math.ceil(BAND_PIXELS / width));
    const bitmap = api.FPDFBitmap_CreateEx(width, rows, BITMAP_BGRX, 0, 0);
    if (!bitmap) return undefined;
    const rgba = new Uint8Array(4 * width * height);
    const flags = FLAGS.annotations | FLAGS.rgbOrder | FLAGS.limitedImageCache;
    let status = STATUS.done;
    for (let top = 0; top < height && status === STATUS.done; top += rows) {
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, rows, OPAQUE_WHITE);
      status = api.FPDF_RenderPageBitmap_Start(bitmap, page, 0, -top, width, height, 0, flags, pause);
      while (status === STATUS.toBeContinued && Date.now() <= deadline)
        status = api.FPDF_RenderPage_Continue(page, pause);
      api.FPDF_RenderPage_Close(page);
      rgba.set(
        library.view(api.FPDFBitmap_GetBuffer(bitmap), 4 * width * Math.min(rows, height - top)),
        4 * width * top,
      );
    }
    api.FPDFBitmap_Destroy(bitmap);
    return status === STATUS.done ? { width, height, rgba } : undefined;
  });
}

/** PDFium leaves form widgets to a form filler. Relabel them as stamps, whose appearances it does draw. */
function showWidgets(page: number, library: Library<DrawingApi>): void {
  const { api } = library;
  const [key, value] = [Buffer.from("Subtype\0"), Buffer.from("Stamp\0", "utf16le")];
  const strings = newCopy(library, Buffer.concat([key, value]));
  for (let index = api.FPDFPage_GetAnnotCount(page) - 1; index >= 0; index--) {
    const annotation = api.FPDFPage_GetAnnot(page, index);
    if (api.FPDFAnnot_GetSubtype(annotation) === WIDGET)
      api.FPDFAnnot_SetStringValue(annotation, strings, strings + key.length);
    api.FPDFPage_CloseAnnot(annotation);
  }
  api.free(strings);
}

function pauseAt(library: Library<DrawingApi>, deadline: number): number {
  let pause = pauses.get(library);
  if (!pause) {
    const needsPause = library.callback(() => Date.now() > created.deadline, 1);
    const created = { pointer: newStruct(library, [PAUSE_VERSION, needsPause.pointer, 0]), deadline };
    pauses.set(library, created);
    pause = created;
  }
  pause.deadline = deadline;
  return pause.pointer;
}
