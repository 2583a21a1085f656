import type { Bytes } from "../../../bytes.ts";
import { decryptedPdf } from "../../../programs/qpdf.ts";
import type { WorkContext } from "../../../work-context.ts";
import { readPdf } from "../../file/read.ts";
import { bytesForGhostscript, type OpenPdf } from "../../pages/open.ts";
import { drawsOnSecondThread } from "../../pages/sketcher.ts";

/** The input as qpdf rewrites it for Ghostscript, so that a mistake in this engine's parser shows as a difference. */
export class Reference {
  readonly isPortfolio: boolean;
  private readonly source: Bytes;
  private readonly context: WorkContext;
  private readonly stop = new AbortController();
  private rewritten?: Promise<Bytes>;

  /** With a core to spare, qpdf starts on a small file at once. */
  constructor({ source, document }: OpenPdf, context: WorkContext) {
    this.source = source;
    this.context = context;
    this.isPortfolio = document.catalog.has("Collection");
    if (context.programs.gs && context.programs.qpdf && drawsOnSecondThread(source)) this.bytes().catch(() => {});
  }

  bytes(): Promise<Bytes> {
    this.rewritten ??= this.rewrite();
    return this.rewritten;
  }

  /** Must be called. Resolves once qpdf has exited. */
  async end(): Promise<void> {
    this.stop.abort();
    await this.rewritten?.catch(() => {});
  }

  private async rewrite(): Promise<Bytes> {
    const { signal } = this.stop;
    const bytes = await decryptedPdf(this.source, { ...this.context, signal });
    signal.throwIfAborted();
    return bytes && !this.isPortfolio ? bytes : bytesForGhostscript({ document: readPdf(bytes ?? this.source) });
  }
}
