import type { Bytes } from "../../../bytes.ts";
import { decryptedPdf, pagesAlone } from "../../../programs/qpdf.ts";
import type { WorkContext } from "../../../work-context.ts";
import { drawsOnSecondThread } from "../../pages/sketcher.ts";

/** With more objects, qpdf takes several times as long to copy the whole file as to copy a few of its pages. */
const MANY_OBJECTS = 1000;

/** By the last trailer's claim, since the file has not been parsed yet. A wrong guess only costs time. */
function seemsToHaveManyObjects(pdf: Bytes): boolean {
  const at = Math.max(0, pdf.lastIndexOf("/Size"));
  return Number(/^\/Size\s+(\d+)/.exec(pdf.subarray(at, at + 24).toString("latin1"))?.[1]) > MANY_OBJECTS;
}

/** A PDF as qpdf rewrites it. With a core to spare, qpdf starts on a small file of few objects at once. */
export class QpdfCopy {
  readonly source: Bytes;
  readonly beganAtOnce: boolean;
  private readonly context: WorkContext;
  private readonly stop = new AbortController();
  private whole?: Promise<Bytes | undefined>;
  private excerpt?: Promise<Bytes | undefined>;

  constructor(source: Bytes, context: WorkContext) {
    this.source = source;
    this.context = context;
    const { gs, qpdf } = context.programs;
    this.beganAtOnce = Boolean(gs && qpdf) && drawsOnSecondThread(source) && !seemsToHaveManyObjects(source);
    if (this.beganAtOnce) this.bytes().catch(() => {});
  }

  /** Undefined if there is no qpdf, or it gives up. Rejects if `end` has stopped it. */
  bytes(): Promise<Bytes | undefined> {
    this.whole ??= decryptedPdf(this.source, { ...this.context, signal: this.stop.signal });
    return this.unlessStopped(this.whole);
  }

  /** Like `bytes`, for these pages alone. Undefined also if the whole is under way. Call it only once. */
  async pages(indices: number[]): Promise<Bytes | undefined> {
    if (this.whole) return undefined;
    this.excerpt = pagesAlone(this.source, indices, { ...this.context, signal: this.stop.signal });
    return this.unlessStopped(this.excerpt);
  }

  /** Must be called. Resolves once qpdf has exited. */
  async end(): Promise<void> {
    this.stop.abort();
    await Promise.allSettled([this.whole, this.excerpt]);
  }

  private async unlessStopped<T>(copy: Promise<T>): Promise<T> {
    const result = await copy;
    this.stop.signal.throwIfAborted();
    return result;
  }
}
