import { MB } from "../../../contract/ceilings.ts";
import { Unreadable } from "../../pdf/faults.ts";
import { decode } from "../../pdf/file/filters.ts";
import { isDict, reachable, type Stream, streamOf } from "../../pdf/file/objects.ts";
import { readToUnicode, writeToUnicode } from "../../pdf/fonts/to-unicode.ts";
import type { OpenPdf } from "../../pdf/open.ts";
import { outOfTime } from "./ghostscript.ts";

/** For each private-use character that stands in, the text that it stands for. */
export type StandIns = Map<string, string>;

const MAX_MAP_BYTES = 8 * MB;
/** Below the private-use characters of symbol fonts, which can come from a font with no map. */
const PRIVATE_USE = { first: 0xe000, count: 0x1000 };
const EMPTY_TARGET = /(?<!<)<\s*>/g;
const LONG_TARGET = /<(\s*[\da-f]){5}/i;
/** In hex, as a map's targets are. The first is no character, and holds an empty target's place while it is read. */
const [NOTHING, UNKNOWN] = ["ffff", "fffd"];

/**
 * Ghostscript garbles a glyph that a ToUnicode map gives no character, or many. This rewrites the document's maps so
 * that each such glyph has one private-use character.
 */
export function placeStandIns({ document }: OpenPdf, deadline: number): StandIns {
  const codes = new Set(Array(0x10000).keys());
  const streams = reachable(document.catalog).flatMap((font) => (isDict(font) && font.stream("ToUnicode")) || []);
  const maps = [...new Set(streams)].flatMap((stream) => {
    if (Date.now() > deadline) throw outOfTime();
    return awkwardMap(stream, codes) ?? [];
  });
  const taken = new Set(maps.flatMap(({ map }) => [...map.values()]));
  const free = Array.from({ length: PRIVATE_USE.count }, (_, at) => (PRIVATE_USE.first + at).toString(16))
    .filter((character) => !taken.has(character))
    .reverse();
  const chosen = new Map<string, string>();
  for (const { stream, map, codeBytes } of maps) {
    for (const [code, target] of map) {
      if (target.length === 4 && target !== NOTHING) continue;
      const standIn = chosen.get(target) ?? free.pop();
      if (standIn) chosen.set(target, standIn);
      // With none left, Ghostscript can still be trusted with a pair.
      map.set(code, standIn ?? (target.length === 8 ? target : UNKNOWN));
    }
    stream.store(writeToUnicode(map, codeBytes));
  }
  return new Map([...chosen].map(([target, standIn]) => [textOf(standIn), textOf(target)]));
}

const textOf = (hex: string) => (hex === NOTHING ? "" : Buffer.from(hex, "hex").swap16().toString("utf16le"));

/** Undefined if the map needs no stand-in, or cannot be rewritten without loss. */
function awkwardMap(stream: Stream, codes: Set<number>) {
  if (stream.has("UseCMap")) return undefined;
  for (const codeBytes of [2, 1]) {
    try {
      const source = decode(stream, { maxBytes: MAX_MAP_BYTES }).toString("latin1");
      const filled = source.replace(EMPTY_TARGET, `<${NOTHING}>`);
      if (filled === source && !LONG_TARGET.test(source)) return undefined;
      return { stream, codeBytes, map: readToUnicode(streamOf(Buffer.from(filled, "latin1")), codes, codeBytes) };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
    }
  }
  return undefined;
}
