import { Unreadable } from "../file/faults.ts";
import { STANDARD_ENCODING } from "./glyph-names.ts";

// From Adobe Type 1 Font Format, chapter 7.
const [EEXEC_KEY, CHAR_STRING_KEY] = [55665, 4330];

/** The parts of a Type 1 font, found by pattern matching: the PostScript is not run. */
export interface Type1Program {
  name: string;
  notice?: string;
  encoding: Map<number, string>;
  glyphs: Map<string, Buffer>;
  subroutines: Map<number, Buffer>;
  /** The number, or the array of numbers, that the font gives this key. */
  numbers(key: string): number[] | undefined;
}

export function readType1(file: Buffer): Type1Program {
  const text = withoutSegmentHeaders(file).toString("latin1");
  const start = /currentfile\s+eexec[ \t\r\n]+/.exec(text);
  if (!start) throw new Unreadable("no encrypted part");
  const clear = text.slice(0, start.index);
  const rest = text.slice(start.index + start[0].length);
  const cipher = /^[0-9a-f]{4}/i.test(rest) ? Buffer.from(rest.replace(/\s/g, ""), "hex") : Buffer.from(rest, "latin1");
  const { source, glyphs, subroutines } = readPrivatePart(decrypt(cipher, EEXEC_KEY, 4));
  const whole = clear + source;
  const numbers = (key: string) => {
    const [, list, single] =
      new RegExp(`/${key}\\s{0,9}(?:[[{]([^\\]}]{0,400})[\\]}]|\\s([-+.\\d]{1,30}))`).exec(whole) ?? [];
    const values = (list ?? single)?.trim().split(/\s+/).filter(Boolean).map(Number);
    return values?.every(Number.isFinite) ? values : undefined;
  };
  if (numbers("PaintType")?.[0] || /\/(WeightVector|Metrics)\b/.test(whole)) throw new Unreadable("an unusual font");
  const name = /\/FontName\s{0,9}\/([^\s()<>[\]{}/%]{1,127})/.exec(clear)?.[1] ?? "Font";
  const notice = /\/Notice\s{0,9}\((.{1,500})\)\s{0,9}(readonly\s{1,9})?def/.exec(clear)?.[1];
  return { name, notice: notice && unescaped(notice), encoding: readEncoding(clear), glyphs, subroutines, numbers };
}

const unescaped = (text: string) =>
  text.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))).replace(/\\(.)/g, "$1");

/** Strips the segment headers of a PFB file, which some writers embed unchanged. */
function withoutSegmentHeaders(file: Buffer): Buffer {
  const segments: Buffer[] = [];
  for (let at = 0; file[at] === 0x80 && file[at + 1] !== 3; ) {
    const end = at + 6 + file.readUInt32LE(at + 2);
    segments.push(file.subarray(at + 6, end));
    at = end;
  }
  return segments.length > 0 ? Buffer.concat(segments) : file;
}

function decrypt(cipher: Buffer, startKey: number, skipped: number): Buffer {
  if (skipped < 0) return cipher;
  const plain = Buffer.allocUnsafe(cipher.length);
  for (let at = 0, key = startKey; at < cipher.length; at++) {
    const byte = cipher[at] ?? 0;
    plain[at] = byte ^ (key >> 8);
    key = (Math.imul(byte + key, 52845) + 22719) & 0xffff;
  }
  return plain.subarray(skipped);
}

function readEncoding(clear: string): Map<number, string> {
  if (/\/Encoding\s+StandardEncoding/.test(clear)) return STANDARD_ENCODING;
  if (!/\/Encoding\s+\d+\s+array/.test(clear)) throw new Unreadable("an unusual encoding");
  const entries = [...clear.matchAll(/dup\s{1,9}(8#)?(\d{1,3})\s{0,9}\/([^\s/]{1,127})\s{1,9}put/g)];
  return new Map(entries.map(([, octal, code = "", name = ""]) => [Number.parseInt(code, octal ? 8 : 10), name]));
}

/** Takes the binary strings out, and returns the rest as `source`. */
function readPrivatePart(bytes: Buffer) {
  const text = bytes.toString("latin1");
  const skipped = Number(/\/lenIV\s{1,9}(-?\d)/.exec(text)?.[1] ?? 4);
  const binary = /(?:dup\s{1,9}(\d{1,6})|\/([^\s/]{1,127}))\s{1,9}(\d{1,5})\s{1,9}(?:RD|-\|) /g;
  const [glyphs, subroutines] = [new Map<string, Buffer>(), new Map<number, Buffer>()];
  let [source, end] = ["", 0];
  for (let match = binary.exec(text); match; match = binary.exec(text)) {
    const [, index, name, length] = match;
    source += text.slice(end, match.index);
    end = binary.lastIndex + Number(length);
    const program = decrypt(bytes.subarray(binary.lastIndex, end), CHAR_STRING_KEY, skipped);
    binary.lastIndex = end;
    if (name === undefined ? subroutines.has(Number(index)) : name !== ".notdef" && glyphs.has(name)) {
      throw new Unreadable("a font with two sets of glyphs");
    }
    if (name === undefined) subroutines.set(Number(index), program);
    else glyphs.set(name, program);
  }
  // A glyph defined in any other way, such as by a procedure, would be missed.
  const charStrings = source.slice(source.lastIndexOf("/CharStrings") + 1) + text.slice(end).split(/\bend\b/, 1)[0];
  if (glyphs.size === 0 || charStrings.includes("/")) throw new Unreadable("unusual glyphs");
  return { source, glyphs, subroutines };
}
