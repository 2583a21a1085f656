// Clause 6.1.7 of ISO 19005-2: a stream's data is in the file, under standard filters other than LZW.

import { deflateSync } from "node:zlib";
import { setAside } from "../../files.ts";
import { ifReadable } from "../file/faults.ts";
import { filtersOf, unwrap } from "../file/filters.ts";
import { type Dict, type Stream, streamsUnder } from "../file/objects.ts";
import type { Findings } from "./findings.ts";

export const INLINE_FILTERS = ["ASCIIHex", "ASCII85", "Flate", "RunLength", "CCITTFax", "DCT"].map(
  (name) => `${name}Decode`,
);
const FILTERS = [...INLINE_FILTERS, "JBIG2Decode", "JPXDecode"];
const WORTH_DEFLATING = 100;

/** Also deflates unfiltered streams, such as those that the fixes made. Metadata stays readable as plain text. */
export function fixStreams(trailer: Dict, findings: Findings): void {
  for (const stream of streamsUnder(trailer)) {
    if (stream.delete("F")) findings.removed("references to data outside the file");
    stream.assign({ FFilter: undefined, FDecodeParms: undefined });
    const filters = filtersOf(stream);
    const isPlain =
      filters.length === 0 && stream.stored.length > WORTH_DEFLATING && stream.name("Type") !== "Metadata";
    if (isPlain || !filters.every((filter) => FILTERS.includes(filter))) {
      if (!deflateAnew(stream, FILTERS)) findings.obstacles.add("a stream is under a filter that cannot be undone");
    } else if (String(stream.list("Filter")) !== String(filters)) {
      // Only an inline image may use abbreviated filter names.
      stream.set("Filter", stream.array("Filter") ? filters : String(filters));
    }
  }
}

/** Replaces the general-purpose filters with Flate. False if the data is unreadable, or its codec is not allowed. */
export function deflateAnew(stream: Stream, allowed: string[]): boolean {
  const { data, codec, parameters } = ifReadable(() => unwrap(stream)) ?? {};
  if (!data || (codec && !allowed.includes(codec))) return false;
  if (codec) stream.store(setAside(data), codec, parameters);
  else stream.store(setAside(deflateSync(data)), "FlateDecode");
  return true;
}
