import { decryptedPdf } from "../../programs/qpdf.ts";
import type { WorkContext } from "../../work-context.ts";
import { filtersOf } from "../file/filters.ts";
import { streamsUnder } from "../file/objects.ts";
import type { PdfDocument } from "../file/read.ts";
import { writePdf } from "../file/write.ts";
import type { OpenPdf } from "./open.ts";

/** The document will be written without its passwords and permissions. */
export function removeEncryption(document: PdfDocument): void {
  if (!document.encryption) return;
  document.encryption = undefined;
  // A Crypt filter names an entry of the encryption dictionary, which is gone.
  for (const stream of streamsUnder(document.trailer)) {
    if (filtersOf(stream)[0] !== "Crypt") continue;
    const rest = (key: string) => (stream.list(key).length > 1 ? stream.list(key).slice(1) : undefined);
    stream.assign({ Filter: rest("Filter"), DecodeParms: rest("DecodeParms") });
  }
}

/**
 * Removes the encryption from `pdf.document`, and returns the PDF with a `source` that any program can open. qpdf
 * decrypts the source where possible, so that comparing against it exposes mistakes in this engine's own decryption.
 */
export async function unlocked(pdf: OpenPdf, context: WorkContext): Promise<OpenPdf> {
  const { document, source } = pdf;
  if (!document.encryption) return pdf;
  const { password } = document.encryption;
  removeEncryption(document);
  // If the document is still marked as damaged, qpdf has already failed to read it.
  const byQpdf = document.damaged ? undefined : await decryptedPdf(source, context, password);
  return { ...pdf, source: byQpdf ?? writePdf(document) };
}
