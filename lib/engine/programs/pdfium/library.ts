import type { Functions } from "@embedpdf/pdfium";

/** PDFium's C functions. Every argument and result is a number, pointers included. */
type CFunctions = Record<keyof Functions | "malloc" | "free", (...values: number[]) => number>;

/** The WebAssembly build's. A pointer is an offset into `memory`. */
export type Api = CFunctions & {
  /** Its `buffer` is replaced whenever it grows, so a view is good only until the next call. */
  memory: WebAssembly.Memory;
};

/** What it takes to draw a page, which the native build offers too. */
export type DrawingApi = Pick<
  CFunctions,
  | "malloc"
  | "free"
  | `FPDF_${"LoadMemDocument" | "LoadCustomDocument" | "CloseDocument" | "GetPageCount" | "LoadPage" | "ClosePage"}`
  | `FPDFBitmap_${"CreateEx" | "FillRect" | "GetBuffer" | "Destroy"}`
  | `FPDF_RenderPage${"Bitmap_Start" | "_Continue" | "_Close"}`
  | `FPDFPage_${"GetAnnotCount" | "GetAnnot" | "CloseAnnot"}`
  | `FPDFAnnot_${"GetSubtype" | "SetStringValue"}`
>;

export interface Library<A extends DrawingApi = Api> {
  api: A;
  pointerBytes: 4 | 8;
  /** False once PDFium has crashed, as it does when out of memory. */
  isUsable: boolean;
  /** Wraps calls of `api`. Undefined if PDFium crashes in them, and the process survives it. */
  unlessCrashed<T>(work: () => T): T | undefined;
  /** PDFium's own memory. Good only until the next call. */
  view(pointer: number, length: number): Uint8Array;
  /** A C function pointer to a predicate, whose arguments are pointers or unsigned longs. */
  callback(predicate: (...values: number[]) => boolean, argumentCount: number): { pointer: number; release(): void };
}

/** A pointer to a copy in PDFium's memory, or 0 if there is no room. The caller frees it. */
export function newCopy({ api, view }: Library<DrawingApi>, bytes: Uint8Array): number {
  const pointer = api.malloc(bytes.length);
  if (pointer) view(pointer, bytes.length).set(bytes);
  return pointer;
}

/** Like `newCopy`, for a C structure in which each field, with its padding, is as wide as a pointer. */
export function newStruct(library: Library<DrawingApi>, fields: number[]): number {
  const words = library.pointerBytes === 4 ? Uint32Array.from(fields) : BigUint64Array.from(fields, BigInt);
  return newCopy(library, new Uint8Array(words.buffer));
}
