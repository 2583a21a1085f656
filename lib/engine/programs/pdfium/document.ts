import { LazyBytes } from "../../bytes.ts";
import type { Api, DrawingApi, Library } from "./library.ts";
import { type Loader, lazyLoader, memoryLoader } from "./loader.ts";
import { startLibrary } from "./webassembly.ts";

/** A PDF that PDFium has open. */
export class PdfiumDocument<A extends DrawingApi = Api> {
  readonly library: Library<A>;
  readonly pageCount: number;
  private readonly loader: Loader;

  private constructor(library: Library<A>, loader: Loader) {
    this.library = library;
    this.loader = loader;
    this.pageCount = library.api.FPDF_GetPageCount(loader.handle());
  }

  /** Undefined if PDFium cannot open it. It needs no closing, since its WebAssembly instance is freed with it. */
  static async open(bytes: Uint8Array | LazyBytes): Promise<PdfiumDocument | undefined> {
    return PdfiumDocument.openIn(await startLibrary(), bytes);
  }

  /** For a library that holds several documents. The caller must close it. */
  static openIn<A extends DrawingApi>(library: Library<A>, bytes: Uint8Array | LazyBytes) {
    return library.unlessCrashed(() => {
      const loader = bytes instanceof LazyBytes ? lazyLoader(library, bytes) : memoryLoader(library, bytes);
      if (loader.handle()) return new PdfiumDocument(library, loader);
      loader.close();
      return undefined;
    });
  }

  close(): void {
    if (this.isUsable) this.library.unlessCrashed(() => this.loader.close());
  }

  /** False once PDFium has crashed. Every page then fails until the PDF is reopened. */
  get isUsable(): boolean {
    return this.library.isUsable;
  }

  /** What `read` makes of the page with this index, counted from 0. Undefined if PDFium fails on it. */
  withPage<T>(index: number, read: (page: number, api: A) => T): T | undefined {
    if (!this.isUsable) return undefined;
    const { api } = this.library;
    return this.library.unlessCrashed(() => {
      const page = api.FPDF_LoadPage(this.loader.handle(), index);
      const result = page ? read(page, api) : undefined;
      api.FPDF_ClosePage(page);
      return result;
    });
  }
}
