import { bestBands, codeAcScan, codeDcScan } from "../../kernels/compiled.ts";
import { eachBlock, visibleBlocks } from "./coefficients.ts";
import type { PackedComponent, PackedImage } from "./packed.ts";
import { MARKER, type Segment, writeSegments } from "./segments.ts";

/** A band is its first and last frequency, its lowest bit, and 1 if it only refines earlier scans by that bit. */
const WHOLE_BAND = Int32Array.of(1, 63, 0, 0);
/** A Huffman table has a count for each length of code, and then its symbols. */
const [CODE_LENGTHS, TABLE_BYTES] = [16, 16 + 256];
const TABLE_CLASS = { dc: 0, ac: 0x10 };

/**
 * A progressive JPEG with no metadata. Unless `quick`, each component is split into the scans that take fewest bits.
 */
export function writeCoefficients(image: PackedImage, quick = false): Buffer {
  const { width, height, components } = image;
  const tables = [...new Set(components.map(({ steps }) => steps.join()))];
  const frame = components.flatMap(({ across, down, steps }, index) => [
    index + 1,
    (across << 4) | down,
    tables.indexOf(steps.join()),
  ]);
  const dcHeader = [components.length, ...components.flatMap((_, index) => [index + 1, index ? 0x10 : 0]), 0, 0, 0];
  const acScans = components
    .flatMap((part, index) => acScansOf(image, part, index + 1, quick).map((segments, turn) => ({ segments, turn })))
    .sort((a, b) => a.turn - b.turn)
    .flatMap(({ segments }) => segments);
  return writeSegments([
    segment(
      MARKER.stepTables,
      tables.flatMap((text, id) => stepTable(id, text.split(",").map(Number))),
    ),
    segment(MARKER.progressive, [8, ...twoBytes(height), ...twoBytes(width), components.length, ...frame]),
    ...scan(dcHeader, TABLE_CLASS.dc, (tables) => codeDcScan(dcChanges(image), tables)),
    ...acScans,
  ]);
}

const twoBytes = (value: number) => [value >> 8, value & 255];
const segment = (marker: number, body: number[], data?: Buffer): Segment => ({ marker, body: Buffer.from(body), data });

const stepTable = (id: number, steps: number[]) =>
  steps.some((step) => step > 255) ? [0x10 | id, ...steps.flatMap(twoBytes)] : [id, ...steps];

/** `code` returns the scan's data, and fills in the one or two Huffman tables that it used. */
function scan(header: number[], tableClass: number, code: (tables: Uint8Array) => Uint8Array): Segment[] {
  const tables = new Uint8Array(2 * TABLE_BYTES);
  const data = Buffer.from(code(tables).buffer);
  const body = [0, 1].flatMap((id) => {
    const table = tables.subarray(id * TABLE_BYTES);
    const symbols = table.subarray(0, CODE_LENGTHS).reduce((sum, count) => sum + count);
    return symbols > 0 ? [tableClass | id, ...table.subarray(0, CODE_LENGTHS + symbols)] : [];
  });
  return [segment(MARKER.huffmanTables, body), segment(MARKER.scan, header, data)];
}

/** All components' DC levels go in one scan: some of Apple's and Adobe's decoders misread separate DC scans. */
function dcChanges(image: PackedImage): Int32Array {
  const { components } = image;
  const changes = new Int32Array(components.reduce((sum, { dc }) => sum + dc.length, 0));
  const previous = new Int32Array(components.length);
  let count = 0;
  eachBlock(image, components, (component, block) => {
    const level = components[component]!.dc[block]!;
    changes[count++] = 2 * (level - previous[component]!) + (component === 0 ? 0 : 1);
    previous[component] = level;
  });
  return changes.subarray(0, count);
}

function acScansOf(image: PackedImage, part: PackedComponent, id: number, quick: boolean): Segment[][] {
  const { entries, starts, blocksWide } = part;
  const { width, height } = visibleBlocks(image, part);
  const shape = Int32Array.of(blocksWide, width, height);
  const bands = quick ? WHOLE_BAND : bestBands(entries, starts, shape);
  return Array.from({ length: bands.length / WHOLE_BAND.length }, (_, index) => {
    const band = bands.subarray(index * WHOLE_BAND.length, (index + 1) * WHOLE_BAND.length);
    const [first = 0, last = 0, shift = 0, refines] = band;
    const header = [1, id, 0, first, last, (refines ? (shift + 1) << 4 : 0) | shift];
    return scan(header, TABLE_CLASS.ac, (tables) => codeAcScan(entries, starts, shape, band, tables));
  });
}
