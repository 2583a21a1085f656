import { type Dict, isDict, Stream, type Value } from "../../file/objects.ts";

/** Entries whose dictionary the standard allows to be direct. */
const MAY_BE_DIRECT = new Set(
  "A AA BS MK AP Resources Font XObject ExtGState ColorSpace Group Encoding CIDSystemInfo DecodeParms".split(" "),
);
const DIRECT_TYPES = new Set(["MCR", "OBJR", "ExtGState"]);

/**
 * Lets the writer make these objects direct if they are used only once: being indirect often costs more than they do.
 */
export function inlineSmallObjects(dicts: Dict[], hasObjectStreams: boolean): void {
  const release = (value: Value) => {
    if (isDict(value) && !(value instanceof Stream) && value.name("Type") !== "Font" && !value.has("BaseFont")) {
      value.indirect = false;
    }
  };
  for (const dict of dicts) {
    if (DIRECT_TYPES.has(dict.name("Type") ?? "")) release(dict);
    // A stream's dictionary is never deflated, so nothing is moved into it.
    if (dict instanceof Stream && hasObjectStreams) continue;
    for (const key of dict.keys()) if (MAY_BE_DIRECT.has(key)) dict.list(key).forEach(release);
    // A named destination may be wrapped in a dictionary.
    if (dict.size === 1 && dict.array("D")) release(dict);
  }
}
