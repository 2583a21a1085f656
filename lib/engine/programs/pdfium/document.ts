import { LazyBytes } from "../../bytes.ts";
import { type Api, type Library, startLibrary } from "./library.ts";
import { type Loader, lazyLoader, memoryLoader } from "./loader.ts";

/** The instances of the library in which PDFium has crashed. */
const crashed = new WeakSet<Library>();

/** A PDF that PDFium has open. It needs no closing: its instance of the library is freed with its documents. */
export class PdfiumDocument {
  readonly library: Library;
  readonly pageCount: number;
  private readonly loader: Loader;

  private constructor(library: Library, loader: Loader) {
    this.library = library;
    this.loader = loader;
    this.pageCount = library.api.FPDF_GetPageCount(loader.handle());
  }

  /**
   * Undefined if PDFium cannot open it. `beside` is an open document of the same run, whose instance it then shares.
   * That saves starting one, but a crash in either ends both.
   */
  static async open(bytes: Uint8Array | LazyBytes, beside?: PdfiumDocument): Promise<PdfiumDocument | undefined> {
    const library = beside?.isUsable ? beside.library : await startLibrary();
    return unlessCrashed(library, () => {
      const loader = bytes instanceof LazyBytes ? lazyLoader(library, bytes) : memoryLoader(library, bytes);
      return loader.handle() ? new PdfiumDocument(library, loader) : undefined;
    });
  }

  /** False once PDFium has crashed, as it does when out of memory. Every page then fails until the PDF is reopened. */
  get isUsable(): boolean {
    return !crashed.has(this.library);
  }

  /** What `read` makes of the page with this index, counted from 0. Undefined if PDFium fails on it. */
  withPage<T>(index: number, read: (page: number, api: Api) => T): T | undefined {
    if (!this.isUsable) return undefined;
    const { api } = this.library;
    return unlessCrashed(this.library, () => {
      const page = api.FPDF_LoadPage(this.loader.handle(), index);
      const result = page ? read(page, api) : undefined;
      api.FPDF_ClosePage(page);
      return result;
    });
  }
}

function unlessCrashed<T>(library: Library, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    crashed.add(library);
    const isStackOverflow = error instanceof RangeError && error.message.includes("call stack");
    if (error instanceof WebAssembly.RuntimeError || isStackOverflow) return undefined;
    throw error;
  }
}
