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
  private rewritten?: Promise<Bytes>;

  /** With a core to spare, qpdf starts on a small file at once. */
  constructor({ source, document }: OpenPdf, context: WorkContext) {
    this.source = source;
    this.context = context;
    this.isPortfolio = document.catalog.has("Collection");
    if (context.programs.gs && drawsOnSecondThread(source)) this.bytes().catch(() => {});
  }

  bytes(): Promise<Bytes> {
    this.rewritten ??= decryptedPdf(this.source, this.context).then((bytes) =>
      bytes && !this.isPortfolio ? bytes : bytesForGhostscript({ document: readPdf(bytes ?? this.source) }),
    );
    return this.rewritten;
  }

  /** Resolves once qpdf has exited. */
  async end(): Promise<void> {
    await this.rewritten?.catch(() => {});
  }
}
