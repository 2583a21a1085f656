// Clauses 6.2.5, 6.2.6 and 6.2.8 to 6.2.10 of ISO 19005-2: graphics states, images and forms.
import { type Dict, dictsUnder, isDict, isStream, type Stream, type Value } from "../file/objects.ts";
import type { Findings } from "./findings.ts";
import { fixJpeg2000 } from "./jpeg2000.ts";

const INTENTS = new Set<Value>(["RelativeColorimetric", "AbsoluteColorimetric", "Perceptual", "Saturation"]);
const BLEND_MODES = new Set<Value>(
  "Normal Compatible Multiply Screen Overlay Darken Lighten ColorDodge ColorBurn HardLight SoftLight Difference Exclusion Hue Saturation Color Luminosity".split(
    " ",
  ),
);
const DEPTHS = new Set<Value>([1, 2, 4, 8, 16]);

/** Readers treat an unknown rendering intent as RelativeColorimetric. */
export const knownIntent = (intent: Value) => (INTENTS.has(intent) ? intent : "RelativeColorimetric");

/** The ExtGState dictionaries in resources and in shading patterns. */
export const graphicsStatesIn = (dicts: Dict[]) =>
  new Set(
    dicts.flatMap((dict) =>
      dict.has("PatternType") ? dict.dicts("ExtGState") : [...(dict.dict("ExtGState")?.values() ?? [])].filter(isDict),
    ),
  );

export function fixGraphics(catalog: Dict, findings: Findings): void {
  const dicts = dictsUnder(catalog);
  for (const state of graphicsStatesIn(dicts)) fixState(state, findings);
  const streams = dicts.filter(isStream);
  const masks = new Set(streams.map((stream) => stream.stream("Mask")));
  const softMasks = new Set(streams.map((stream) => stream.stream("SMask")));
  for (const stream of streams) {
    if (!stream.has("Subtype") && (masks.has(stream) || softMasks.has(stream))) stream.set("Subtype", "Image");
    const subtype = stream.name("Subtype");
    if (subtype === "Image") {
      fixImage(stream, findings, masks.has(stream));
      fixJpeg2000(stream, findings);
    }
    if (subtype === "Form" || subtype === "PS") fixForm(stream, findings);
  }
}

function fixState(state: Dict, findings: Findings): void {
  for (const key of ["TR", "TR2", "HT", "HTP", "HTO"]) {
    const isIdle = state.list(key).every((value) => value === "Identity" || value === "Default");
    if (!isIdle) findings.removed("a printer's transfer functions and halftone screens");
    state.delete(key);
  }
  if (state.has("RI")) state.set("RI", knownIntent(state.get("RI") ?? null));
  if (state.has("BM")) state.set("BM", state.list("BM").find((mode) => BLEND_MODES.has(mode)) ?? "Normal");
}

/** For an image object, or an inline image's entries under their full names. */
export function fixImage(image: Dict, findings: Findings, isMask = false): void {
  for (const key of ["Alternates", "OPI"]) if (image.delete(key)) findings.removed("other versions of pictures");
  if (image.get("Interpolate") === true) {
    findings.removed("the request to smooth enlarged pictures");
    findings.mayAlterLook = true;
  }
  if (image.get("Interpolate") !== false) image.delete("Interpolate");
  if (image.has("Intent")) image.set("Intent", knownIntent(image.get("Intent") ?? null));
  const depth = image.get("BitsPerComponent");
  if (depth === undefined) return;
  if (image.get("ImageMask") === true) image.set("BitsPerComponent", 1);
  else if (isMask && depth !== 1) findings.obstacles.add("a picture's stencil mask has more than one bit a pixel");
  // JPEG 2000 data states its own bit depth.
  else if (!DEPTHS.has(depth) && image.list("Filter").includes("JPXDecode")) image.delete("BitsPerComponent");
  else if (!DEPTHS.has(depth)) findings.obstacles.add("a picture has a bit depth that PDF does not have");
}

function fixForm(form: Stream, findings: Findings): void {
  for (const key of ["OPI", "Ref"]) if (form.delete(key)) findings.removed("references to data outside the file");
  if (form.delete("PS")) findings.removed("PostScript code");
  if (form.name("Subtype") !== "PS" && form.name("Subtype2") !== "PS") return;
  findings.removed("PostScript code");
  form.store(Buffer.alloc(0)).assign({ Subtype: "Form", Subtype2: undefined, Level1: undefined, BBox: [0, 0, 0, 0] });
}
