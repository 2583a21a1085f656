import { MB } from "../../../../contract/ceilings.ts";
import { estimateDeflated } from "../../../codecs/deflate/deflater.ts";
import { setAside } from "../../../files.ts";
import { ifReadable } from "../../file/faults.ts";
import { filtersOf, type Unwrapped, unwrap } from "../../file/filters.ts";
import type { Stream } from "../../file/objects.ts";
import type { Pass } from "../pass.ts";

const FILTER_ENTRY_BYTES = "/Filter/FlateDecode".length;
/** Streams are queued for other threads in advance, up to this many uncompressed bytes. */
const MAX_BYTES_IN_HAND = 16 * MB;
/** The memory that zlib holds for each queued stream, however short the stream is. */
const LEAST_COST = 384 * 1024;
const HOPELESS_SHARE = 0.99;
const FIRST_LOOK_BYTES = 4096;

/** Stores each stream in the fewest bytes. Skips compressed images, which `shrinkImages` has handled. */
export async function deflateStreams(pass: Pass, streams: Iterable<Stream>): Promise<void> {
  const { standards } = pass;
  const inHand: Promise<void>[] = [];
  let bytesInHand = 0;
  for (const stream of streams) {
    const filters = filtersOf(stream).join();
    const isWeighed = stream.name("Subtype") === "Image" && /^(Flate|DCT|JPX|JBIG2|CCITTFax)Decode$/.test(filters);
    const mustBePlain = standards.claimsAny && stream.name("Type") === "Metadata";
    if (isWeighed || mustBePlain || stream.has("F") || filters.includes("Crypt")) continue;
    // Even past the deadline, deflate the streams that an edit left uncompressed, or the file would grow.
    if (Date.now() > pass.deadline && (filters !== "" || pass.givenData.has(stream.stored))) continue;
    const unwrapped = ifReadable(() => unwrap(stream));
    if (!unwrapped) continue;
    inHand.push(repack(stream, unwrapped, pass));
    bytesInHand += unwrapped.data.length + LEAST_COST;
    if (bytesInHand < MAX_BYTES_IN_HAND) continue;
    await Promise.all(inHand.splice(0));
    bytesInHand = 0;
  }
  await Promise.all(inHand);
}

async function repack(stream: Stream, { data, codec, parameters }: Unwrapped, { deflater }: Pass): Promise<void> {
  const deflated = isHopeless(data) || data.length <= FILTER_ENTRY_BYTES ? data : await deflater.soon(data);
  if (deflated.length + FILTER_ENTRY_BYTES >= data.length) {
    if (data.length <= stream.stored.length + FILTER_ENTRY_BYTES) stream.store(setAside(data), codec, parameters);
  } else if (deflated.length < stream.stored.length) {
    stream.store(setAside(deflated), codec ? ["FlateDecode", codec] : "FlateDecode", parameters && [null, parameters]);
  }
}

/** Most streams show in their first bytes that they deflate, which saves sampling the rest. */
function isHopeless(data: Buffer): boolean {
  const resists = (part: Buffer) => estimateDeflated(part) > HOPELESS_SHARE * part.length;
  return data.length > FIRST_LOOK_BYTES && resists(data.subarray(0, FIRST_LOOK_BYTES)) && resists(data);
}
