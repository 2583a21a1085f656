import type { Job, Output, Workbench } from "../job.ts";
import { isDict, reachable } from "./file/objects.ts";
import { writePdf } from "./file/write.ts";
import { openPdf } from "./open.ts";

export async function compressPdf(job: Job<"compress-pdf">, workbench: Workbench): Promise<Output> {
  const { document, pages } = await openPdf(job.bytes, workbench);
  const result = { format: "pdf", pages: pages.length } as const;
  if (reachable(document.trailer).some((each) => isDict(each) && each.has("ByteRange"))) {
    return {
      ...result,
      bytes: job.bytes,
      notes: [{ code: "signed", message: "The PDF is signed, so it is unchanged." }],
    };
  }
  const bytes = writePdf(document, { objectStreams: !document.catalog.has("OutputIntents") });
  if (bytes.length < job.bytes.length) return { ...result, bytes, notes: [] };
  return { ...result, bytes: job.bytes, notes: [{ code: "already_optimal", message: "The PDF would not shrink." }] };
}
