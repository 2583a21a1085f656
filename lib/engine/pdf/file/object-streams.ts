// Packs objects into object streams. A viewer inflates a whole stream to reach one member, and Ghostscript does so anew
// for each member. So streams are kept small, and what a page needs is kept apart from thousands of tags or links.
import { type Container, type Dict, type Stream, streamOf } from "./objects.ts";
import { type Spelling, spellContents } from "./syntax.ts";

const OBJECT_STREAM_BYTES = 256 * 1024;
/** About what a member's number and offset take. */
const HEADER_BYTES_EACH = 12;
/** A kind with more objects than this gets streams of its own. */
const CROWD = 300;

/** The objects in groups that share no stream. Within a group they stand by kind, since like objects deflate better. */
export function packingGroups(objects: Container[]): Container[][] {
  const kinds = new Map<string, Container[]>();
  for (const object of objects) {
    const kind = Array.isArray(object) ? "[]" : kindOf(object);
    if (!kinds.get(kind)?.push(object)) kinds.set(kind, [object]);
  }
  const lists = [...kinds.values()];
  return [lists.filter(({ length }) => length <= CROWD).flat(), ...lists.filter(({ length }) => length > CROWD)];
}

const kindOf = (dict: Dict) =>
  dict.has("P") && dict.has("S") ? "tag" : (dict.name("Type") ?? dict.name("Subtype") ?? "");

/** Object streams, not yet deflated. The objects must be numbered from 1, in the order in which they are given. */
export function inObjectStreams(groups: Container[][], spelling: Spelling): Stream[] {
  let number = 0;
  return groups
    .flatMap((group) => inEvenParts(group.map((object) => spellContents(object, spelling))))
    .map((members) => {
      let [header, offset] = ["", 0];
      for (const member of members) {
        header += `${++number} ${offset} `;
        offset += member.length;
      }
      const entries = { Type: "ObjStm", N: members.length, First: header.length };
      return streamOf(Buffer.from(header + members.join(""), "latin1"), entries);
    });
}

/** An even number of even parts takes two threads equally long to deflate. */
function inEvenParts(texts: string[]): string[][] {
  const total = texts.reduce((sum, text) => sum + text.length + HEADER_BYTES_EACH, 0);
  const share = total > OBJECT_STREAM_BYTES ? total / (2 * Math.ceil(total / (2 * OBJECT_STREAM_BYTES))) : total;
  const parts: string[][] = [];
  let size = Infinity;
  for (const text of texts) {
    if (size >= share) {
      parts.push([]);
      size = 0;
    }
    parts.at(-1)?.push(text);
    size += text.length + HEADER_BYTES_EACH;
  }
  return parts;
}
