import { MB } from "../../../contract/ceilings.ts";
import { type Bytes, partOf } from "../../bytes.ts";
import { keepCompiledFor } from "../../keep-compiled.ts";
import { type CrossReference, MAX_OBJECTS, readCrossReference, scanForObjects } from "./cross-reference.ts";
import { Encryption, type Place } from "./encryption.ts";
import { lostFileId, tooCostly, Unreadable } from "./faults.ts";
import { FileLexer } from "./file-lexer.ts";
import { decode } from "./filters.ts";
import { readIndirectObject } from "./indirect-object.ts";
import { Lexer, valueBudget } from "./lexer.ts";
import type { Value } from "./objects.ts";
import { type Container, Dict, dictOf, isContainer, mapChildren, Ref, reachable, Stream } from "./objects.ts";

const MAX_OBJECT_STREAM_BYTES = 192 * MB;
const MAX_DEPENDENCIES = 32;

export interface PdfDocument {
  version: string;
  /** Holds `Root`, and `Info` and `ID` if the file has them. */
  trailer: Dict;
  catalog: Dict;
  encryption?: Encryption;
  /** The file breaks the syntax, so what was read is a guess. */
  damaged: boolean;
  /** It is damaged, and refers to objects that are gone or cannot be read. */
  hasGaps?: boolean;
}

/** Reads every object that the trailer leads to, decrypted. Throws `Unreadable` if no page tree can be found. */
export function readPdf(file: Bytes, passwords: readonly string[] = []): PdfDocument {
  const bytes = partOf(file, Math.max(0, file.indexOf("%PDF-")));
  try {
    return new ObjectReader(bytes, readCrossReference(bytes), false).document(passwords);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return new ObjectReader(bytes, scanForObjects(bytes), true).document(passwords);
  }
}

class ObjectReader {
  private readonly reader: FileLexer;
  private readonly table: CrossReference;
  private readonly salvaging: boolean;
  private readonly objects = new Map<number, Value>();
  private readonly objectStreams = new Map<number, { data: Buffer; offsets: Map<number, number> }>();
  private readonly options = { references: true, budget: valueBudget() };
  /** Objects may overlap, so the file's size bounds neither their syntax nor their streams' data. */
  private bytesLeft: number;
  private streamBytesLeft: number;
  private dependencies = 0;
  private encryption?: Encryption;
  private irregular = false;
  private hasGaps = false;

  constructor(bytes: Bytes, table: CrossReference, salvaging: boolean) {
    this.reader = new FileLexer(bytes, this.options.budget);
    this.bytesLeft = MAX_OBJECT_STREAM_BYTES;
    this.streamBytesLeft = Math.max(MAX_OBJECT_STREAM_BYTES, 2 * bytes.length);
    this.table = table;
    this.salvaging = salvaging;
  }

  document(passwords: readonly string[]): PdfDocument {
    const given = this.table.trailer;
    const security = this.linked(dictOf({ Encrypt: given.get("Encrypt"), ID: given.get("ID") }));
    const handler = security.dict("Encrypt");
    const [fileId] = security.list("ID");
    // Before AES-256 the key depends on the file ID, so no password can open a file that has lost its ID.
    if (handler && this.salvaging && !given.has("Size") && !fileId && (handler.number("R") ?? 5) < 5)
      throw lostFileId();
    if (handler) this.encryption = new Encryption(handler, fileId instanceof Buffer ? fileId : undefined, passwords);
    for (const number of this.table.unlistedStreams) this.salvaged(() => this.listMembers(number));

    const trailer = this.linked(dictOf({ Root: given.get("Root"), Info: given.get("Info"), ID: security.get("ID") }));
    const catalog = trailer.dict("Root");
    if (!catalog?.dict("Pages")) throw new Unreadable("no page tree");
    const [, version = "1.4"] = /^%PDF-(\d\.\d)/.exec(this.reader.file.subarray(0, 8).toString("latin1")) ?? [];
    const damaged = this.salvaging || this.irregular || this.reader.irregular;
    return { version, trailer, catalog, encryption: this.encryption, damaged, hasGaps: this.hasGaps };
  }

  /** Replaces each reference under `root` by its object. */
  private linked(root: Dict): Dict {
    const seen = new Set<Container>([root]);
    const link = (child: Value) => {
      const value = this.resolve(child);
      if (isContainer(value)) seen.add(value);
      return value;
    };
    for (const container of seen) {
      if (this.salvaging && container instanceof Dict) this.markLostContents(container);
      mapChildren(container, link);
    }
    return root;
  }

  /** A null entry is dropped, and the page would then pass for a blank one. In a list, the null stays. */
  private markLostContents(dict: Dict): void {
    const contents = dict.name("Type") === "Page" && dict.get("Contents");
    if (contents instanceof Ref && this.resolve(contents) === null) dict.set("Contents", [null]);
  }

  private readonly resolve = (value: Value): Value => {
    if (!(value instanceof Ref)) return value;
    const known = this.objects.get(value.number);
    if (known !== undefined) return known;
    // A placeholder for cycles: an object that is its own `Length` or its own object stream sees null.
    this.objects.set(value.number, null);
    if (++this.dependencies > MAX_DEPENDENCIES) throw tooCostly("its references are chained too deep");
    const object = this.resolve(this.salvaged(() => this.load(value.number)));
    this.dependencies--;
    if (object instanceof Dict) object.indirect = true;
    this.objects.set(value.number, object);
    return object;
  };

  private salvaged(read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      if (!this.salvaging || !(error instanceof Unreadable)) throw error;
      this.hasGaps = true;
      return null;
    }
  }

  private load(number: number): Value {
    const location = this.table.locations.get(number) ?? null;
    if (location === null) {
      this.hasGaps ||= this.salvaging;
      return null;
    }
    if (typeof location !== "number") {
      const { data, offsets } = this.objectStream(location.within);
      const offset = offsets.get(number);
      if (offset === undefined) throw new Unreadable("an object is not in its stream");
      const lexer = new Lexer(data, offset, this.options);
      const value = lexer.value();
      this.irregular ||= lexer.irregular;
      this.spend(lexer.at - offset);
      return value;
    }
    const object = readIndirectObject(this.reader, location, this.resolve);
    const streamBytes = object.value instanceof Stream ? object.value.stored.length : 0;
    this.spend(this.reader.at - location - streamBytes, streamBytes);
    if (object.number !== number) throw new Unreadable("an object is not at its offset");
    return this.encryption ? this.decrypted(object.value, object, this.encryption) : object.value;
  }

  private spend(syntaxBytes: number, streamBytes = 0): void {
    this.bytesLeft -= syntaxBytes;
    this.streamBytesLeft -= streamBytes;
    if (this.bytesLeft < 0 || this.streamBytesLeft < 0) throw tooCostly("its objects are too large");
  }

  private decrypted(value: Value, place: Place, encryption: Encryption): Value {
    const decryptString = (child: Value) => (child instanceof Buffer ? encryption.decrypt(child, place) : child);
    if (isContainer(value)) for (const container of reachable(value)) mapChildren(container, decryptString);
    if (value instanceof Stream) value.stored = encryption.decryptStream(value, place);
    return decryptString(value);
  }

  private objectStream(number: number) {
    const known = this.objectStreams.get(number);
    if (known) return known;
    const stream = this.resolve(new Ref(number));
    if (!(stream instanceof Stream)) throw new Unreadable("an object stream is missing");
    mapChildren(stream, this.resolve);
    const data = decode(stream, { maxBytes: Math.min(this.bytesLeft, 64 * MB), lenient: this.salvaging });
    this.bytesLeft -= data.length;
    const [count, first] = [stream.number("N") ?? 0, stream.number("First") ?? 0];
    if (count > MAX_OBJECTS) throw tooCostly("it has too many objects");
    const header = new Lexer(data);
    const offsets = new Map<number, number>();
    for (let index = 0; index < count; index++) {
      const [member, offset] = [header.integer(), header.integer()];
      if (member === undefined || offset === undefined) throw new Unreadable("bad object stream");
      offsets.set(member, first + offset);
    }
    this.objectStreams.set(number, { data, offsets });
    return { data, offsets };
  }

  private listMembers(within: number): null {
    const { locations } = this.table;
    const position = locations.get(within);
    for (const member of this.objectStream(within).offsets.keys()) {
      const rival = locations.get(member);
      const isSuperseded = typeof rival === "number" && typeof position === "number" && rival > position;
      if (!isSuperseded && member !== within) locations.set(member, { within });
    }
    if (locations.size > MAX_OBJECTS) throw tooCostly("it has too many objects");
    return null;
  }
}

keepCompiledFor(() => new ObjectReader(Buffer.of(), {} as CrossReference, false));
