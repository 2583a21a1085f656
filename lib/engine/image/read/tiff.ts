const RESOLUTION_TAGS = { across: 282, down: 283 };
const ENTRY_BYTES = 12;

/** How much taller than wide a page's pixels are: about 2 in a standard fax. sharp reports only one resolution. */
export function pixelShapeOf(tiff: Buffer, page: number): number {
  const little = tiff[0] === 0x49;
  const read = (at: number, bytes: number) =>
    at + bytes > tiff.length ? 0 : little ? tiff.readUIntLE(at, bytes) : tiff.readUIntBE(at, bytes);
  let directory = read(4, 4);
  for (let skipped = 0; skipped < page; skipped++)
    directory = read(directory + 2 + ENTRY_BYTES * read(directory, 2), 4);
  const entries = Array.from({ length: read(directory, 2) }, (_, index) => directory + 2 + ENTRY_BYTES * index);
  const rational = (tag: number) => {
    const entry = entries.find((at) => read(at, 2) === tag);
    return entry ? read(read(entry + 8, 4), 4) / read(read(entry + 8, 4) + 4, 4) : Number.NaN;
  };
  const shape = rational(RESOLUTION_TAGS.across) / rational(RESOLUTION_TAGS.down);
  return shape >= 1 / 4 && shape <= 4 ? shape : 1;
}
