import type { Bytes } from "../../../bytes.ts";
import { decryptedPdf } from "../../../programs/qpdf.ts";
import type { WorkContext } from "../../../work-context.ts";
import { drawsOnSecondThread } from "../../pages/sketcher.ts";

/** A PDF as qpdf rewrites it. With a core to spare, qpdf starts on a small file at once. */
export class QpdfCopy {
  readonly source: Bytes;
  private readonly context: WorkContext;
  private readonly stop = new AbortController();
  private rewritten?: Promise<Bytes | undefined>;

  constructor(source: Bytes, context: WorkContext) {
    this.source = source;
    this.context = context;
    if (context.programs.gs && context.programs.qpdf && drawsOnSecondThread(source)) this.bytes().catch(() => {});
  }

  /** Undefined if there is no qpdf, or it gives up. Rejects if `end` has stopped it. */
  async bytes(): Promise<Bytes | undefined> {
    const { signal } = this.stop;
    this.rewritten ??= decryptedPdf(this.source, { ...this.context, signal });
    const bytes = await this.rewritten;
    signal.throwIfAborted();
    return bytes;
  }

  /** Must be called. Resolves once qpdf has exited. */
  async end(): Promise<void> {
    this.stop.abort();
    await this.rewritten?.catch(() => {});
  }
}
