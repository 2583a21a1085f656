import { MB } from "../../../contract/ceilings.ts";
import { setAside } from "../../files.ts";
import { Unreadable } from "../file/faults.ts";
import { decode } from "../file/filters.ts";
import { isRegular, isSpace, Keyword, Lexer } from "../file/lexer.ts";
import { type Dict, isNumber, isStream, Stream, streamOf, type Value } from "../file/objects.ts";

const MAX_CONTENT_BYTES = 64 * MB;
const MAX_OPERANDS = 64;
const NEWLINE = Buffer.from("\n");

/** Operators by operand types: `n` number, `/` name, `(` string, `[` array, `?` any value, `*` any operands. */
const BY_SIGNATURE = {
  "": "q Q h S s f F f* B B* b b* n W W* BT ET T* EMC BX EX BI",
  n: "w J j M i Tc Tw Tz TL Tr Ts G g",
  nn: "m l Td TD d0",
  nnn: "RG rg",
  nnnn: "v y re K k",
  nnnnnn: "cm c Tm d1",
  "/": "ri gs CS cs sh Do MP BMC",
  "/n": "Tf",
  "/?": "DP BDC",
  "[n": "d",
  "[": "TJ",
  "(": "Tj '",
  "nn(": '"',
  "*": "SC sc SCN scn",
};
/** `name` is an object's key, and so an interned string, which V8 compares with a literal by address. */
const OPERATORS = new Map(
  Object.entries(
    Object.fromEntries(
      Object.entries(BY_SIGNATURE).flatMap(([signature, names]) => names.split(" ").map((name) => [name, signature])),
    ),
  ).map(([name, signature]) => [name, { name, signature }]),
);

/** The operands that `forEachOperation` passes for `BI`. `source` runs from `BI` to `EI`. */
export type InlineImage = [entries: Dict, source: Buffer, data: Buffer];

/** The standard advises 4 KB at most for an inline image. */
export const isLargeImage = (operands: Value[]) => (operands as InlineImage)[2].length > 4096;

export type Visit = (operator: string, operands: Value[]) => void;

/** The decoded content of a form, a pattern, a glyph or a page. A page's content streams are concatenated. */
export function contentOf(owner: Dict): Buffer {
  if (owner instanceof Stream) return decode(owner, { maxBytes: MAX_CONTENT_BYTES });
  let maxBytes = MAX_CONTENT_BYTES;
  const parts = owner.list("Contents").flatMap((part) => {
    if (!isStream(part)) return [];
    const bytes = decode(part, { maxBytes });
    maxBytes -= bytes.length + 1;
    if (maxBytes < 0) throw new Unreadable("the content is too long");
    return [bytes, NEWLINE];
  });
  return Buffer.concat(parts);
}

/** The reverse of `contentOf`. The new stream stays uncompressed until `deflateStreams` runs. */
export function replaceContent(owner: Dict, content: Buffer): void {
  if (owner instanceof Stream) owner.store(setAside(content));
  else owner.set("Contents", streamOf(setAside(content)));
}

/** Throws `Unreadable` at anything outside the standard, since viewers differ in how they recover from it. */
export function forEachOperation(content: Buffer, visit: Visit): void {
  const lexer = new Lexer(content);
  let operands: Value[] = [];
  for (let token = lexer.next(); token !== undefined; token = lexer.next()) {
    if (!(token instanceof Keyword)) {
      if (operands.push(token) > MAX_OPERANDS) throw new Unreadable("too many operands");
      continue;
    }
    const operator = OPERATORS.get(token.word);
    if (!operator || !fits(operands, operator.signature)) throw new Unreadable("a bad operation");
    if (operator.name === "BI") operands = inlineImage(lexer);
    if (lexer.irregular) throw new Unreadable("bad syntax");
    visit(operator.name, operands);
    operands = [];
  }
}

function fits(operands: Value[], signature: string): boolean {
  if (signature === "*") return true;
  if (signature.length !== operands.length) return false;
  for (let index = 0; index < operands.length; index++) {
    const operand = operands[index];
    const kind = signature[index];
    if (kind === "n" && !isNumber(operand)) return false;
    if (kind === "/" && typeof operand !== "string") return false;
    if (kind === "(" && !(operand instanceof Buffer)) return false;
    if (kind === "[" && !(Array.isArray(operand) && operand.every(isArrayItem))) return false;
  }
  return true;
}

const isArrayItem = (item: Value) => isNumber(item) || item instanceof Buffer;

const COMPONENTS = new Map(Object.entries({ G: 1, DeviceGray: 1, RGB: 3, DeviceRGB: 3, CMYK: 4, DeviceCMYK: 4 }));

function inlineImage(lexer: Lexer): InlineImage {
  const { bytes } = lexer;
  const start = lexer.at - "BI".length;
  const image = lexer.dictionary("ID", 1);
  const entry = (short: string, long: string) => image.get(short) ?? image.get(long);
  const space = entry("CS", "ColorSpace");
  const components = Array.isArray(space) ? 1 : (COMPONENTS.get(String(space)) ?? 1);
  const bits = Number(entry("W", "Width")) * components * Number(entry("BPC", "BitsPerComponent") ?? 1);
  const isRaw = entry("F", "Filter") === undefined;
  const leastBytes = isRaw ? Math.max(0, Math.ceil(bits / 8) * Number(entry("H", "Height")) || 0) : 0;
  const dataStart = lexer.at + 1;
  const dataEnd = dataStart + leastBytes;
  for (let at = bytes.indexOf("EI", dataEnd); at >= 0; at = bytes.indexOf("EI", at + 1)) {
    const isApart = (at === dataEnd || isSpace(bytes[at - 1]) || bytes[at - 1] === 0x3e) && !isRegular(bytes[at + 2]);
    if (isApart && /^[\s!-~]*$/.test(bytes.toString("latin1", at + 2, at + 12))) {
      lexer.at = at + 2;
      return [image, bytes.subarray(start, lexer.at), bytes.subarray(dataStart, at)];
    }
  }
  throw new Unreadable("an inline image is not closed");
}
