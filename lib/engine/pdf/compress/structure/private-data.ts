import { ifReadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import { type Dict, Stream } from "../../file/objects.ts";
import { isLossy } from "../fidelity.ts";
import type { Pass } from "../pass.ts";

/** XMP properties about an editor's work, not the document: previews, source files, and their fonts and swatches. */
const EDITORS_PROPERTIES = [
  "xmp:Thumbnails",
  "xap:Thumbnails",
  "xmp:PageInfo",
  "xmpMM:Manifest",
  "xmpMM:Ingredients",
  "xmpMM:Pantry",
  "xmpTPg:Fonts",
  "xmpTPg:SwatchGroups",
  "photoshop:DocumentAncestors",
];

/** What pdfTeX records of the file from which it took a figure. */
const FIGURE_SOURCE = ["PTEX.FileName", "PTEX.PageNumber", "PTEX.InfoDict"];

/** Drops thumbnails and editors' data. Lossy modes also drop the XMP of individual images, fonts and forms. */
export function dropPrivateData(pass: Omit<Pass, "survey" | "pinned" | "givenData">, dicts: Dict[]): void {
  const { document, pages, fidelity, changes } = pass;
  const drop = (dict: Dict, key: string) => dict.delete(key) && changes.push({ kind: "private_data_removed" });
  for (const { dict } of pages) drop(dict, "Thumb");
  const pageDicts = new Set(pages.map(({ dict }) => dict));
  for (const dict of dicts) {
    const isPart = dict instanceof Stream || pageDicts.has(dict);
    if (isPart || dict === document.catalog) drop(dict, "PieceInfo");
    if (dict instanceof Stream && isLossy(fidelity)) for (const key of FIGURE_SOURCE) drop(dict, key);
    if (dict !== document.catalog && isLossy(fidelity) && dict.stream("Metadata")?.name("Subtype") === "XML") {
      drop(dict, "Metadata");
    }
  }

  const metadata = document.catalog.stream("Metadata");
  const xmp = metadata && ifReadable(() => decode(metadata).toString("latin1"));
  if (!metadata || !xmp || xmp.includes("\0")) return;
  const lean = EDITORS_PROPERTIES.reduce(withoutElement, xmp);
  if (lean !== xmp) changes.push({ kind: "private_data_removed" });
  metadata.store(Buffer.from(withoutPadding(lean), "latin1"));
}

function withoutElement(xml: string, name: string): string {
  const start = xml.indexOf(`<${name}>`);
  const end = xml.indexOf(`</${name}>`, start);
  const isNested = xml.slice(start + 1, end).includes(`<${name}>`);
  return start < 0 || end < 0 || isNested ? xml : xml.slice(0, start) + xml.slice(end + name.length + 3);
}

function withoutPadding(xmp: string): string {
  const end = xmp.lastIndexOf("<?xpacket end");
  return end < 0 ? xmp : `${xmp.slice(0, end).replace(/(?<=>)[ \t\r\n]+$/, "")}\n${xmp.slice(end)}`;
}
