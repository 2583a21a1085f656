// PDFium as a shared library, which draws twice as fast as WebAssembly does. A crash in it ends the process.
import { createRequire } from "node:module";
import { isMainThread } from "node:worker_threads";
import type { NativePdfium } from "../locate.ts";
import { type DrawingApi, type Library, newStruct } from "./library.ts";

/** Pointers pass as plain numbers: an address in user space fits in 53 bits. */
const POINTER = "uintptr_t";
const POINTER_BYTES = 8;
const ints = (count: number) => new Array<string>(count).fill("int");

/** The result's type, then the arguments'. From stdlib.h, fpdfview.h, fpdf_progressive.h and fpdf_annot.h. */
const SIGNATURES: Record<keyof DrawingApi, [string, ...string[]]> = {
  malloc: [POINTER, "size_t"],
  free: ["void", POINTER],
  FPDF_LoadMemDocument: [POINTER, POINTER, "int", POINTER],
  FPDF_LoadCustomDocument: [POINTER, POINTER, POINTER],
  FPDF_CloseDocument: ["void", POINTER],
  FPDF_GetPageCount: ["int", POINTER],
  FPDF_LoadPage: [POINTER, POINTER, "int"],
  FPDF_ClosePage: ["void", POINTER],
  FPDFBitmap_CreateEx: [POINTER, ...ints(3), POINTER, "int"],
  FPDFBitmap_FillRect: ["int", POINTER, ...ints(4), "unsigned long"],
  FPDFBitmap_GetBuffer: [POINTER, POINTER],
  FPDFBitmap_Destroy: ["void", POINTER],
  FPDF_RenderPageBitmap_Start: ["int", POINTER, POINTER, ...ints(6), POINTER],
  FPDF_RenderPage_Continue: ["int", POINTER, POINTER],
  FPDF_RenderPage_Close: ["void", POINTER],
  FPDFPage_GetAnnotCount: ["int", POINTER],
  FPDFPage_GetAnnot: [POINTER, POINTER, "int"],
  FPDFPage_CloseAnnot: ["void", POINTER],
  FPDFAnnot_GetSubtype: ["int", POINTER],
  FPDFAnnot_SetStringValue: ["int", POINTER, POINTER, POINTER],
};
const CONFIG_VERSION = 2;

export interface NativeLibrary extends Library<DrawingApi> {
  /** Drops all that PDFium has cached. No document may be open. */
  restart(): void;
}

const loaded = new Map<string, NativeLibrary>();

/** This thread's own copy of the library, which stays loaded while the thread lives. Throws if it cannot be loaded. */
export function nativeLibrary({ forMainThread, forSecondThread }: NativePdfium): NativeLibrary {
  const path = isMainThread ? forMainThread : forSecondThread;
  const library = loaded.get(path) ?? load(path);
  loaded.set(path, library);
  return library;
}

/** False where Koffi has no build, or the C library is not glibc. */
export function canLoad(native: NativePdfium): boolean {
  try {
    return nativeLibrary(native).isUsable;
  } catch {
    return false;
  }
}

function load(path: string): NativeLibrary {
  const koffi: typeof import("koffi") = createRequire(import.meta.url)("koffi");
  const file = koffi.load(path);
  const functions = Object.entries(SIGNATURES).map(([name, [result, ...values]]) => [
    name,
    file.func(name, result, values),
  ]);
  // Koffi never frees a type.
  const predicateTypes: ReturnType<typeof koffi.pointer>[] = [];
  const library: Library<DrawingApi> = {
    api: Object.fromEntries(functions),
    pointerBytes: POINTER_BYTES,
    isUsable: true,
    unlessCrashed: (work) => work(),
    view: (pointer, length) => new Uint8Array(koffi.view(BigInt(pointer), length)),
    callback(predicate, argumentCount) {
      predicateTypes[argumentCount] ??= koffi.pointer(koffi.proto("int", new Array(argumentCount).fill(POINTER)));
      const type = predicateTypes[argumentCount];
      const registered = koffi.register((...values: number[]) => Number(predicate(...values)), type);
      return { pointer: Number(registered), release: () => koffi.unregister(registered) };
    },
  };
  // An FPDF_LIBRARY_CONFIG with an empty list of font folders, so that a page looks the same on every machine.
  const config = newStruct(library, [CONFIG_VERSION, newStruct(library, [0]), 0, 0]);
  const start = file.func("FPDF_InitLibraryWithConfig", "void", [POINTER]);
  const stop = file.func("FPDF_DestroyLibrary", "void", []);
  start(config);
  return {
    ...library,
    restart() {
      stop();
      start(config);
    },
  };
}
