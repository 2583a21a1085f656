import type { Bytes } from "../../../bytes.ts";
import type { WorkContext } from "../../../work-context.ts";
import { readPdf } from "../../file/read.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pages/open.ts";
import { QpdfCopy } from "./qpdf-copy.ts";

/** The input as qpdf rewrites it for Ghostscript, so that a mistake in this engine's parser shows as a difference. */
export class Reference {
  readonly isPortfolio: boolean;
  private readonly copy: QpdfCopy;
  private rewritten?: Promise<Bytes>;

  /** `early` was begun before the file was opened. It is of no use if the file had to be repaired or unlocked. */
  constructor({ source, document }: OpenPdf, context: WorkContext, early?: QpdfCopy) {
    this.isPortfolio = document.catalog.has("Collection");
    this.copy = early?.source === source ? early : new QpdfCopy(source, context);
    if (this.copy !== early) void early?.end();
  }

  bytes(): Promise<Bytes> {
    this.rewritten ??= this.rewrite();
    return this.rewritten;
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
