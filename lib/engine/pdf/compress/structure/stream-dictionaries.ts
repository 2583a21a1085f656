import { isDict, type Stream } from "../../file/objects.ts";

/** For each kind of XObject, entries at their default values. */
const DEFAULTS: Record<string, Record<string, string>> = {
  Form: { FormType: "1", Matrix: "1,0,0,1,0,0" },
  Image: { Interpolate: "false", ImageMask: "false" },
};

const MAY_BE_INDIRECT = ["Resources", "Function", "Group"];

/** A stream's dictionary is never deflated, so each of its bytes counts in full. */
export function shortenStreamDictionaries(streams: Stream[], hasObjectStreams: boolean): void {
  for (const stream of streams) {
    dropDefaults(stream);
    // An indirect dictionary goes into an object stream, where it is deflated, and equal ones are merged.
    for (const key of hasObjectStreams ? MAY_BE_INDIRECT : []) {
      const dict = stream.dict(key);
      if (dict && (dict.size > 2 || [...dict.values()].some(isDict))) dict.indirect = true;
    }
  }
}

function dropDefaults(stream: Stream): void {
  const subtype = stream.name("Subtype");
  if (subtype !== "Form" && subtype !== "Image") return;
  for (const [key, value] of Object.entries(DEFAULTS[subtype] ?? {})) {
    if (stream.list(key).join() === value) stream.delete(key);
  }
  // Only PDF 1.0 wants an image to repeat its name. A form's name may tell a viewer that it is a stamp or an icon.
  if (subtype === "Image") stream.delete("Name");
}
