// The bytes of strings that the lexer has found. Equal strings may be one Buffer, so none may be changed in place.
const ESCAPES: Record<number, number> = { 110: 10, 114: 13, 116: 9, 98: 8, 102: 12 };
/** -1 for a byte that is no hex digit. */
const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) =>
  "0123456789abcdef".indexOf(String.fromCharCode(byte).toLowerCase()),
);
/** Up to this length, a copy is quicker to make than a view. */
export const SHORT_STRING = 32;

/** Kerned text is mostly strings of one glyph, and making a Buffer for each would take most of the time to read it. */
const TINY_STRINGS = new Array<Buffer | undefined>(256 + 4096).fill(undefined);

/** A short string is decoded here first, since its length is not known yet. */
const SCRATCH = Buffer.alloc(SHORT_STRING);

export function shortCopy(bytes: Buffer, start: number, end: number): Buffer {
  const length = end - start;
  const first = bytes[start] ?? 0;
  const index = length === 1 ? first : length === 2 ? 256 + 256 * first + (bytes[start + 1] ?? 0) : TINY_STRINGS.length;
  const isTiny = index < TINY_STRINGS.length;
  const known = isTiny ? TINY_STRINGS[index] : undefined;
  if (known) return known;
  // Not from the shared pool, which a string that is kept would hold in memory, with other bytes of the user's.
  const copy = isTiny ? Buffer.alloc(length) : Buffer.allocUnsafe(length);
  for (let at = 0; at < length; at++) copy[at] = bytes[start + at] ?? 0;
  if (isTiny) TINY_STRINGS[index] = copy;
  return copy;
}

const bufferFor = (most: number) => (most <= SHORT_STRING ? SCRATCH : Buffer.allocUnsafe(most));
const firstBytes = (bytes: Buffer, length: number) =>
  bytes === SCRATCH ? shortCopy(bytes, 0, length) : bytes.subarray(0, length);

/** `end` is at the closing parenthesis, which ends any escape. */
export function unescaped(body: Buffer, start: number, end: number): Buffer {
  const result = bufferFor(end - start);
  let length = 0;
  for (let at = start; at < end; ) {
    let byte = body[at++] ?? 0;
    if (byte === 0x5c) {
      byte = body[at++] ?? 0;
      if (byte === 13 && body[at] === 10) at++;
      if (byte === 13 || byte === 10) continue;
      if (byte >> 3 === 6) {
        byte &= 7;
        for (let more = 2; more > 0 && (body[at] ?? 0) >> 3 === 6; more--) byte = byte * 8 + ((body[at++] ?? 0) & 7);
      } else byte = ESCAPES[byte] ?? byte;
    }
    result[length++] = byte;
  }
  return firstBytes(result, length);
}

/** Skips whatever is no hex digit. */
export function fromHex(text: Buffer, start: number, end: number): Buffer {
  const result = bufferFor((end - start + 1) >> 1);
  let digits = 0;
  for (let at = start; at < end; at++) {
    const digit = HEX_DIGITS[text[at] ?? 0] ?? -1;
    if (digit < 0) continue;
    result[digits >> 1] = digits & 1 ? (result[digits >> 1] ?? 0) | digit : digit << 4;
    digits++;
  }
  return firstBytes(result, (digits + 1) >> 1);
}
