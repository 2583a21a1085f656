import type { Bytes } from "../../../bytes.ts";
import type { WorkContext } from "../../../work-context.ts";
import type { Survey } from "../../content/survey.ts";
import { readPdf } from "../../file/read.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pages/open.ts";
import { QpdfCopy } from "./qpdf-copy.ts";

/** The entries of a catalog that can change how a page is drawn. */
const AFFECTS_PAGES = ["AcroForm", "Collection", "OCProperties", "OutputIntents"];

/** A PDF, and the indices of some pages in it. */
export interface PagesIn {
  pdf: Bytes;
  indices: number[];
  /** The PDF has these pages alone. */
  isExcerpt?: boolean;
}

/** The input as qpdf rewrites it for Ghostscript, so that a mistake in this engine's parser shows as a difference. */
export class Reference {
  readonly isPortfolio: boolean;
  private readonly hasPlainCatalog: boolean;
  private readonly copy: QpdfCopy;
  private rewritten?: Promise<Bytes>;

  /** `early` was begun before the file was opened. It is of no use if the file had to be repaired or unlocked. */
  constructor({ source, document }: OpenPdf, context: WorkContext, early?: QpdfCopy) {
    this.isPortfolio = document.catalog.has("Collection");
    this.hasPlainCatalog = !AFFECTS_PAGES.some((key) => document.catalog.has(key));
    this.copy = early?.source === source ? early : new QpdfCopy(source, context);
    if (this.copy !== early) void early?.end();
  }

  /** The file is small, and qpdf has had a head start. */
  get isNearlyReady(): boolean {
    return this.copy.beganAtOnce;
  }

  bytes(): Promise<Bytes> {
    this.rewritten ??= this.rewrite();
    return this.rewritten;
  }

  /** These pages, without the others if they look the same then. Borrowed resources may be those of the page tree. */
  async pages(indices: number[], { borrowed, opaque }: Survey): Promise<PagesIn> {
    const standAlone = this.hasPlainCatalog && borrowed.size === 0 && opaque.size === 0;
    const pdf = standAlone ? await this.copy.pages(indices) : undefined;
    return pdf ? { pdf, indices: [...indices.keys()], isExcerpt: true } : { pdf: await this.bytes(), indices };
  }

  /** Must be called. Resolves once qpdf has exited. */
  end(): Promise<void> {
    return this.copy.end();
  }

  private async rewrite(): Promise<Bytes> {
    const bytes = await this.copy.bytes();
    return bytes && !this.isPortfolio ? bytes : bytesForGhostscript({ document: readPdf(bytes ?? this.copy.source) });
  }
}
