// Clause 6.8 of ISO 19005-3: each attachment is an associated file, with a name and a media type.
import { type Dict, dictsUnder, isStream } from "../file/objects.ts";
import { textOf } from "../file/text-string.ts";

const NAME_KEYS = ["UF", "F", "Unix", "DOS", "Mac"];
const MEDIA_TYPE = /^[-\w+.]+\/[-\w+.]+$/;
const OFFICE = "application/vnd.openxmlformats-officedocument";
const BY_EXTENSION = new Map(
  Object.entries({
    csv: "text/csv",
    docx: `${OFFICE}.wordprocessingml.document`,
    htm: "text/html",
    html: "text/html",
    jpeg: "image/jpeg",
    jpg: "image/jpeg",
    json: "application/json",
    pdf: "application/pdf",
    png: "image/png",
    txt: "text/plain",
    xlsx: `${OFFICE}.spreadsheetml.sheet`,
    xml: "text/xml",
    zip: "application/zip",
  }),
);

/** Every file specification that holds its file, wherever it is attached. */
export const attachmentsOf = (catalog: Dict) => dictsUnder(catalog).filter(holdsFile);

/** An `EF` key alone is not enough: a resource may be named `EF` too. */
function holdsFile(dict: Dict): boolean {
  const files = dict.dict("EF");
  return files !== undefined && NAME_KEYS.some((key) => files.stream(key) || dict.bytes(key));
}

export const fileNameOf = (attachment: Dict) =>
  NAME_KEYS.map((key) => attachment.bytes(key)).find((name) => name?.length) ?? Buffer.from("attachment");

/** Validators treat any `Filespec` dictionary as an attachment, so remove that type where no file is embedded. */
export function untypeLinkedFiles(catalog: Dict): void {
  for (const dict of dictsUnder(catalog)) {
    if (dict.name("Type") === "Filespec" && !holdsFile(dict)) dict.assign({ Type: undefined, EF: undefined });
  }
}

export function associate(attachments: Dict[], catalog: Dict): void {
  for (const attachment of attachments) {
    const name = fileNameOf(attachment);
    // `AF` refers to the specification by its object number.
    attachment.indirect = true;
    attachment.assign({
      Type: "Filespec",
      F: attachment.bytes("F") ?? name,
      UF: name,
      AFRelationship: attachment.name("AFRelationship") ?? "Unspecified",
    });
    const guess = BY_EXTENSION.get(textOf(name).split(".").at(-1)?.toLowerCase() ?? "") ?? "application/octet-stream";
    for (const file of [...(attachment.dict("EF")?.values() ?? [])].filter(isStream)) {
      const [given = ""] = textOf(file.get("Subtype")).split(";");
      file.assign({ Type: "EmbeddedFile", Subtype: MEDIA_TYPE.test(given) ? given : guess });
    }
  }
  if (attachments.length > 0) catalog.set("AF", [...new Set([...catalog.dicts("AF"), ...attachments])]);
}
