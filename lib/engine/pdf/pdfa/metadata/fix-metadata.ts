// Clause 6.6 of ISO 19005-2: all metadata is valid XMP, and the document's XMP names its PDF/A level.
import { dictsUnder, isStream, type Stream, streamOf } from "../../file/objects.ts";
import type { PdfDocument } from "../../file/read.ts";
import { NAMESPACES, pdfaClaimOf, readXmp, writeXmp, type XmpProperty, xmpOf } from "../../file/xmp.ts";
import { type Findings, listed } from "../findings.ts";
import { conformingProperties } from "./extensions.ts";
import { propertiesFromInfo } from "./from-info.ts";
import { distinct } from "./schemas.ts";

export type Level = "2b" | "3b";

/** Claims of PDF/X, PDF/VT and PDF/E, which the fixing may have made untrue. */
const isOtherClaim = (name: string) => /^(GTS_PDF(X|VT)|ISO_PDFE)/.test(name);

const packetOf = (properties: XmpProperty[]) => streamOf(writeXmp(properties), { Type: "Metadata", Subtype: "XML" });

export function fixMetadata(document: PdfDocument, level: Level, findings: Findings): void {
  const { catalog, trailer } = document;
  const [info, xmp, claim] = [trailer.dict("Info"), xmpOf(document), pdfaClaimOf(document)];
  if (!xmp) findings.removed("XMP metadata that cannot be read");
  if (claim && claim !== level) findings.note("level_changed", `The PDF claimed PDF/A-${claim}, and is now ${level}.`);

  const names = [...(info?.keys() ?? []), ...(xmp ?? []).map(({ name }) => name)];
  for (const name of names.filter(isOtherClaim)) {
    info?.delete(name);
    findings.note("claim_removed", "The PDF no longer claims to be PDF/X, PDF/VT or PDF/E: that was not checked.");
  }
  const isTrue = ({ namespace, name }: XmpProperty) =>
    !isOtherClaim(name) && (namespace !== NAMESPACES.pdfuaid || catalog.has("StructTreeRoot"));
  const kept = distinct(xmp ?? []).filter(isTrue);
  const { properties, dropped } = conformingProperties([...kept, ...propertiesFromInfo(info, kept)]);
  const lost = dropped.filter(({ name }) => name !== "PDFVersion").map(({ prefix, name }) => `${prefix}:${name}`);
  if (lost.length > 0) findings.removed(`the XMP properties ${listed(lost.map((name) => name.slice(0, 60)))}`);

  catalog.delete("Metadata");
  fixParts(document);
  const identification = Object.entries({ part: level.charAt(0), conformance: "B" }).map(
    ([name, text]): XmpProperty => ({
      namespace: NAMESPACES.pdfaid,
      prefix: "pdfaid",
      name,
      value: { kind: "text", text },
    }),
  );
  catalog.set("Metadata", packetOf([...identification, ...properties]));
}

/** Fixes the XMP packets of pictures, fonts and placed pages. Their valid properties, such as a credit, stay. */
function fixParts({ trailer }: PdfDocument): void {
  const fixed = new Map<Stream, Stream | undefined>();
  for (const dict of dictsUnder(trailer)) {
    const packet = dict.get("Metadata");
    // A form or image resource may be named `Metadata` too.
    if (!isStream(packet) || packet.has("BBox") || packet.has("Width")) continue;
    if (!fixed.has(packet)) {
      const { properties } = conformingProperties(readXmp(packet) ?? []);
      fixed.set(packet, properties.length > 0 ? packetOf(properties) : undefined);
    }
    dict.assign({ Metadata: fixed.get(packet) });
  }
}
