import type { ByteShares } from "../../../contract/inspection.ts";
import { type Dict, dictsUnder, isStream, type Stream } from "./objects.ts";

type Kind = keyof ByteShares;

/** What a stream is, by the key under which it is found. */
const KINDS_BY_KEY: Record<string, Kind> = {
  FontFile: "fonts",
  FontFile2: "fonts",
  FontFile3: "fonts",
  ToUnicode: "fonts",
  CIDToGIDMap: "fonts",
  CIDSet: "fonts",
  JBIG2Globals: "images",
  Contents: "content",
  XFA: "formData",
  DestOutputProfile: "colourProfiles",
  Metadata: "metadata",
  F: "attachments",
  UF: "attachments",
};

/** How a PDF's bytes divide by kind. Streams count at their stored size, and all other bytes are `structure`. */
export function byteSharesOf(trailer: Dict, fileBytes: number): ByteShares {
  const dicts = dictsUnder(trailer);
  const roles = new Map<Stream, Kind>();
  for (const dict of dicts) {
    for (const [key, kind] of Object.entries(KINDS_BY_KEY)) {
      if (dict.has(key)) for (const stream of dict.list(key).filter(isStream)) roles.set(stream, kind);
    }
    for (const glyph of dict.dict("CharProcs")?.values() ?? []) if (isStream(glyph)) roles.set(glyph, "fonts");
  }
  const shares: ByteShares = {
    images: 0,
    fonts: 0,
    content: 0,
    formData: 0,
    colourProfiles: 0,
    metadata: 0,
    attachments: 0,
    other: 0,
    structure: fileBytes,
  };
  for (const stream of dicts.filter(isStream)) {
    // In a damaged file streams may overlap.
    const bytes = Math.min(stream.stored.length, shares.structure);
    shares[roles.get(stream) ?? kindOf(stream)] += bytes;
    shares.structure -= bytes;
  }
  return shares;
}

function kindOf(stream: Stream): Kind {
  if (stream.name("Subtype") === "Image") return "images";
  return stream.has("BBox") ? "content" : stream.has("N") ? "colourProfiles" : "other";
}
