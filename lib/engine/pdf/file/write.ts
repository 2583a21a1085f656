import { deflateSync } from "node:zlib";
import { inParallel } from "../../../in-parallel.ts";
import { type Bytes, copyInto, inRow, MAX_WHOLE_BYTES } from "../../bytes.ts";
import type { Deflater } from "../../codecs/deflate/deflater.ts";
import { FILTER } from "../../codecs/png/filters.ts";
import type { Encryption } from "./encryption.ts";
import { inObjectStreams, packingGroups } from "./object-streams.ts";
import { type Container, Dict, dictOf, isColourSpace, isContainer, reachable, Stream } from "./objects.ts";
import { predictPng } from "./predictors.ts";
import type { PdfDocument } from "./read.ts";
import { type Spelling, spellContents } from "./syntax.ts";

/** Text is joined into chunks of about this length, because encoding each object separately is slow. */
const TEXT_CHUNK = 16 * 1024;
/** Enough to keep both threads busy. Later ones are deflated less hard if the deadline has passed by then. */
const PACKS_AT_ONCE = 4;
const MAX_INLINE_DEPTH = 64;
/** An array of up to this many numbers is repeated wherever it is used: a reference would cost as much. */
const SHORT_ARRAY = 6;

export interface Layout {
  objectStreams?: boolean;
  deflate?: (data: Buffer) => Buffer;
}

/**
 * Writes what the trailer leads to, and nothing else, encrypted if the document is. A large result only refers to its
 * streams' data, so it costs neither memory nor disk until it is read. Later edits of the document do not change it.
 */
export function writePdf(document: PdfDocument, { objectStreams = false, deflate = deflateSync }: Layout = {}): Bytes {
  const { packs, finish } = draftOf(document, objectStreams);
  for (const pack of packs) pack.store(deflate(pack.data), "FlateDecode");
  return finish(deflate);
}

/** Like `writePdf`, but both threads deflate. The document must not change meanwhile. */
export async function writePdfTightly(document: PdfDocument, objectStreams: boolean, deflater: Deflater) {
  const { packs, finish } = draftOf(document, objectStreams);
  await inParallel(
    packs,
    PACKS_AT_ONCE,
    async (pack) => void pack.store(await deflater.soon(pack.data), "FlateDecode"),
  );
  return finish(deflater.now);
}

/** Numbers the objects. `packs` are the object streams, which the caller deflates before it calls `finish`. */
function draftOf(document: PdfDocument, objectStreams: boolean) {
  const { encryption } = document;
  const trailer = new Dict(document.trailer).assign({ Encrypt: encryption && new Dict(encryption.dict) });
  const handler = trailer.dict("Encrypt");
  // A reader needs the whole encryption dictionary before it can open an object stream, so its parts are direct.
  for (const part of handler ? reachable(handler) : []) if (part instanceof Dict) part.indirect = part === handler;
  const standsAlone = (object: Container) => !objectStreams || object instanceof Stream || object === handler;
  const indirect = indirectObjects(trailer);
  const groups = packingGroups(indirect.filter((object) => !standsAlone(object)));
  const alone = indirect.filter(standsAlone);
  const numbers = new Map<Container, number>();
  for (const group of [...groups, alone]) for (const object of group) numbers.set(object, numbers.size + 1);
  const spelling = { numberOf: (container: Container) => numbers.get(container), encrypt: undefined };
  const packs = inObjectStreams(groups, spelling);

  function finish(deflate: (data: Buffer) => Buffer): Bytes {
    const file = new FileBody(objectStreams && document.version < "1.5" ? "1.5" : document.version, spelling);
    for (const [index, pack] of packs.entries()) {
      const members = pack.number("N") ?? 0;
      for (let position = 0; position < members; position++) file.entries.push([2, numbers.size + 1 + index, position]);
    }
    for (const object of [...alone, ...packs]) file.add(object, object === handler ? undefined : encryption);
    return objectStreams ? file.endWithStream(trailer, deflate) : file.endWithTable(trailer);
  }
  return { packs, finish };
}

/** What must be an indirect object: streams, dictionaries that were indirect, and anything shared or very deep. */
function indirectObjects(trailer: Dict): Container[] {
  const containers = reachable(trailer);
  const depths = new Map<Container, number>();
  const numbered = new Set<Container>();
  const fileId = trailer.get("ID");
  const isShort = (child: Container) =>
    Array.isArray(child) && child.length <= SHORT_ARRAY && child.every((item) => typeof item === "number");
  for (const container of containers) {
    const depth = numbered.has(container) ? 1 : (depths.get(container) ?? 0) + 1;
    for (const child of container.values()) {
      if (!isContainer(child) || child === fileId || (isShort(child) && container !== trailer)) continue;
      // MuPDF's cache mistakes one direct colour space for another.
      const needsNumber = child instanceof Dict ? child.indirect : isColourSpace(child);
      if (needsNumber || depths.has(child) || depth > MAX_INLINE_DEPTH) numbered.add(child);
      else depths.set(child, depth);
    }
  }
  return containers.filter((container) => numbered.has(container));
}

class FileBody {
  /** By object number: the three fields of a cross-reference stream. */
  readonly entries: [type: number, place: number, position: number][] = [[0, 0, 0]];
  private readonly chunks: (string | Bytes)[] = [];
  private readonly spelling: Spelling;
  private length = 0;

  constructor(version: string, spelling: Spelling) {
    this.spelling = spelling;
    this.append(`%PDF-${version}\n%\xe2\xe3\xcf\xd3\n`);
  }

  add(object: Container, encryption?: Encryption): void {
    const place = { number: this.entries.length, generation: 0 };
    const { numberOf } = this.spelling;
    const spelling = { numberOf, encrypt: encryption && ((text: Buffer) => encryption.encrypt(text, place)) };
    this.entries.push([1, this.length, 0]);
    if (!(object instanceof Stream)) {
      this.append(`${place.number} 0 obj\n${spellContents(object, spelling)}\nendobj\n`);
      return;
    }
    const data = encryption ? encryption.encryptStream(object, place) : object.stored;
    const dict = new Dict(object).set("Length", data.length);
    this.append(`${place.number} 0 obj\n${spellContents(dict, spelling)}stream\n`);
    this.append(data);
    this.append("\nendstream\nendobj\n");
  }

  endWithTable(trailer: Dict): Bytes {
    const start = this.length;
    const rows = this.entries.slice(1).map(([, offset]) => `${String(offset).padStart(10, "0")} 00000 n \n`);
    const dict = spellContents(new Dict(trailer).set("Size", this.entries.length), this.spelling);
    this.append(`xref\n0 ${this.entries.length}\n0000000000 65535 f \n${rows.join("")}trailer\n${dict}\n`);
    return this.end(start);
  }

  endWithStream(trailer: Dict, deflate: (data: Buffer) => Buffer): Bytes {
    const start = this.length;
    const entries = [...this.entries, [1, start, 0] as const];
    const width = Math.ceil(Math.max(start, entries.length).toString(16).length / 2);
    const rowBytes = width + 3;
    const rows = Buffer.alloc(entries.length * rowBytes);
    for (const [index, [type, place, position]] of entries.entries()) {
      rows[index * rowBytes] = type;
      rows.writeUIntBE(place, index * rowBytes + 1, width);
      rows.writeUInt16BE(position, index * rowBytes + 1 + width);
    }
    const table = new Stream(trailer).assign({ Type: "XRef", Size: entries.length, W: [1, width, 2] });
    const parameters = dictOf({ Predictor: 12, Columns: rowBytes });
    this.add(table.store(deflate(predictPng(rows, rowBytes, 1, FILTER.above)), "FlateDecode", parameters));
    return this.end(start);
  }

  private end(tableOffset: number): Bytes {
    this.append(`startxref\n${tableOffset}\n%%EOF\n`);
    if (this.length > MAX_WHOLE_BYTES)
      return inRow(this.chunks.map((chunk) => (typeof chunk === "string" ? Buffer.from(chunk, "latin1") : chunk)));
    const file = Buffer.allocUnsafe(this.length);
    let at = 0;
    for (const chunk of this.chunks) {
      if (typeof chunk === "string") file.write(chunk, at, "latin1");
      else copyInto(file.subarray(at, at + chunk.length), chunk, 0);
      at += chunk.length;
    }
    return file;
  }

  private append(part: string | Bytes): void {
    const last = this.chunks.at(-1);
    if (typeof part === "string" && typeof last === "string" && last.length < TEXT_CHUNK)
      this.chunks[this.chunks.length - 1] = last + part;
    else this.chunks.push(part);
    this.length += part.length;
  }
}
