// A PDF that needs a password is compressed and proved without its encryption, so that no check needs the password.

import type { Note } from "../../../contract/notes.ts";
import type { Bytes } from "../../bytes.ts";
import { Deflater } from "../../codecs/deflate/deflater.ts";
import type { WorkContext } from "../../work-context.ts";
import { dictOf, dictsUnder, isStream } from "../file/objects.ts";
import { type PdfDocument, readPdf } from "../file/read.ts";
import { hasUsageRights, isSigned } from "../file/signatures.ts";
import { writePdf } from "../file/write.ts";
import type { OpenPdf } from "../pages/open.ts";
import { type Consent, prepareRewrite } from "../pages/rewrite.ts";
import { unlocked } from "../pages/unlock.ts";
import type { Candidate } from "./candidate.ts";
import { standardsOf } from "./structure/standards.ts";

export interface Compressible {
  /** Its `source` opens without a password. */
  input: OpenPdf;
  /** With `removePassword`: returned instead of the input if no candidate is worth having. */
  unlockedCopy?: { bytes: Bytes; notes: Note[] };
  /** The candidate's final bytes, encrypted again if the result keeps its password. */
  bytesOf(candidate: Candidate): Bytes;
}

export async function compressible(pdf: OpenPdf, consent: Consent, bench: WorkContext): Promise<Compressible> {
  const { document } = pdf;
  const { encryption } = document;
  const asItIs = ({ bytes }: Candidate) => bytes;
  if (!encryption || !(encryption.needsPassword || consent.removePassword)) return { input: pdf, bytesOf: asItIs };

  const input = await unlocked(pdf, bench);
  const deflate = new Deflater(bench.deadline).now;
  const layout = { objectStreams: !standardsOf(document).isOld, deflate };
  if (consent.removePassword) {
    // qpdf's decrypted copy would still contain the signature, now broken.
    const hasSignature = isSigned(document) || hasUsageRights(document);
    const notes = prepareRewrite(input, consent);
    const bytes = hasSignature ? writePdf(document, layout) : input.source;
    return { input, unlockedCopy: { bytes, notes }, bytesOf: asItIs };
  }

  const ID = document.trailer.get("ID");
  const lockedAgain = (plain: Bytes) => {
    const result = { ...readPdf(plain), encryption };
    // Before AES-256 the key depends on the ID.
    result.trailer.assign({ ID });
    if (result.version < document.version) result.version = document.version;
    nameAttachmentsFilter(result);
    return writePdf(result, layout);
  };
  // Cached: encryption is random, so a second write could differ from the size that was measured.
  const written = new WeakMap<Candidate, Bytes>();
  return {
    input,
    bytesOf(candidate) {
      const bytes = written.get(candidate) ?? lockedAgain(candidate.bytes);
      written.set(candidate, bytes);
      return bytes;
    },
  };
}

/** If attachments have their own crypt filter, name it in each attachment's stream: many readers ignore `EFF`. */
function nameAttachmentsFilter({ encryption, trailer }: PdfDocument): void {
  const Name = encryption?.dict.name("EFF");
  if (!Name || Name === encryption?.dict.name("StmF")) return;
  const files = dictsUnder(trailer).flatMap((dict) => [...(dict.dict("EF")?.values() ?? [])].filter(isStream));
  for (const file of new Set(files)) {
    const [filters, parameters] = [file.list("Filter"), file.list("DecodeParms")];
    const DecodeParms = [dictOf({ Name }), ...filters.map((_, index) => parameters[index] ?? null)];
    file.assign({ Filter: ["Crypt", ...filters], DecodeParms });
  }
}
