import { MB } from "../../../contract/ceilings.ts";
import type { Bytes } from "../../bytes.ts";
import { screenBytes } from "../../screen.ts";
import { Unreadable } from "./faults.ts";
import { unwrap } from "./filters.ts";
import { dictsUnder, isStream, type Stream } from "./objects.ts";
import type { PdfDocument } from "./read.ts";
import { screenLaunch } from "./screen-launch.ts";

/** The limit on the total decompressed size of a file's compressed attachments. */
const MAX_ATTACHED_BYTES = 256 * MB;

/** Throws `malware` for an action that starts a program, or an attachment that fails the screen once decompressed. */
export function screenPdf({ trailer }: PdfDocument): void {
  const attachments = new Set<Stream>();
  for (const dict of dictsUnder(trailer)) {
    screenLaunch(dict);
    if (isStream(dict) && dict.name("Type") === "EmbeddedFile") attachments.add(dict);
    for (const file of dict.dict("EF")?.values() ?? []) if (isStream(file)) attachments.add(file);
  }
  let bytesLeft = MAX_ATTACHED_BYTES;
  for (const attachment of attachments) {
    const bytes = contentsOf(attachment, bytesLeft);
    if (bytes !== attachment.stored) bytesLeft -= bytes.length;
    screenBytes(bytes);
  }
}

function contentsOf(attachment: Stream, maxBytes: number): Bytes {
  if (!attachment.has("Filter")) return attachment.stored;
  try {
    return unwrap(attachment, { maxBytes, lenient: true }).data;
  } catch (error) {
    if (error instanceof Unreadable) return attachment.stored;
    throw error;
  }
}
