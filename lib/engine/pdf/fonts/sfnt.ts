import { Unreadable } from "../file/faults.ts";

/** The tables of a TrueType or OpenType font, by tag. */
export type Tables = Map<string, Buffer>;

const HEADER = 12;
const RECORD = 16;
const MAX_TABLES = 64;

export const isSfnt = (font: Buffer) => ["\0\x01\0\0", "true", "OTTO"].includes(font.toString("latin1", 0, 4));

export function readTables(font: Buffer): Tables {
  if (!isSfnt(font) || font.readUInt16BE(4) > MAX_TABLES) throw new Unreadable("not a single sfnt font");
  const tables: Tables = new Map();
  for (let index = 0; index < font.readUInt16BE(4); index++) {
    const at = HEADER + index * RECORD;
    const [offset, length] = [font.readUInt32BE(at + 8), font.readUInt32BE(at + 12)];
    if (length > 0) tables.set(font.toString("latin1", at, at + 4), font.subarray(offset, offset + length));
  }
  return tables;
}

export function tableOf(tables: Tables, tag: string): Buffer {
  const table = tables.get(tag);
  if (!table) throw new Unreadable(`the font has no ${tag} table`);
  return table;
}

export const only = (tables: Tables, tags: string[]): Tables =>
  new Map([...tables].filter(([tag]) => tags.includes(tag)));

export function writeTables(tables: Tables): Buffer {
  const sorted = [...tables].sort(([a], [b]) => (a < b ? -1 : 1));
  const padded = (table: Buffer) => (table.length + 3) & ~3;
  let offset = HEADER + sorted.length * RECORD;
  const font = Buffer.alloc(sorted.reduce((sum, [, table]) => sum + padded(table), offset));
  font.write(tables.has("CFF ") ? "OTTO" : "\0\x01\0\0", "latin1");
  words(sorted.length, ...searchFields(sorted.length, RECORD)).copy(font, 4);
  const directory = font.subarray(0, offset);
  let total = 0;
  let adjustmentAt: number | undefined;
  for (const [index, [tag, table]] of sorted.entries()) {
    const at = HEADER + index * RECORD;
    table.copy(font, offset);
    if (tag === "head" && table.length >= 12) adjustmentAt = font.writeUInt32BE(0, offset + 8) - 4;
    font.write(tag, at, "latin1");
    const sum = checksum(font.subarray(offset, offset + padded(table)));
    total += sum;
    font.writeUInt32BE(sum, at + 4);
    font.writeUInt32BE(offset, at + 8);
    font.writeUInt32BE(table.length, at + 12);
    offset += padded(table);
  }
  if (adjustmentAt) font.writeUInt32BE((0xb1b0afba - total - checksum(directory)) >>> 0, adjustmentAt);
  return font;
}

/** `searchRange`, `entrySelector` and `rangeShift`, for a binary search over `count` records. */
export function searchFields(count: number, recordBytes: number): number[] {
  const depth = Math.floor(Math.log2(Math.max(1, count)));
  return [recordBytes << depth, depth, count * recordBytes - (recordBytes << depth)];
}

export function words(...values: number[]): Buffer {
  return Buffer.from(Uint16Array.from(values).buffer).swap16();
}

function checksum(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let sum = 0;
  for (let at = 0, end = bytes.length; at < end; at += 4) sum = (sum + view.getInt32(at)) | 0;
  return sum >>> 0;
}
