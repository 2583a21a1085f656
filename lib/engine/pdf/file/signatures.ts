import { type Dict, dictsUnder, type Value } from "./objects.ts";
import type { PdfDocument } from "./read.ts";

const USAGE_RIGHTS = ["UR", "UR3"];
const WIDGET_KEYS = "FT Parent T TU TM Ff DV DA Q Lock SV MK H A AA BS".split(" ");

const isSignature = (dict: Dict | undefined) => dict?.has("ByteRange") === true && dict.has("Contents");

/** A usage-rights signature only unlocks features of an old Adobe Reader; it vouches for nothing. */
export const hasUsageRights = ({ catalog }: PdfDocument) => USAGE_RIGHTS.some((key) => catalog.dict("Perms")?.has(key));

export function isSigned({ catalog }: PdfDocument): boolean {
  const rights = USAGE_RIGHTS.map((key) => catalog.dict("Perms")?.get(key));
  return dictsUnder(catalog).some((each) => isSignature(each) && !rights.includes(each));
}

/** Any rewrite breaks a signature, and a broken signature looks like tampering. Its appearance stays, as a stamp. */
export function removeSignatures({ catalog }: PdfDocument): void {
  const dicts = dictsUnder(catalog);
  const signed = new Set(dicts.filter((dict) => isSignature(dict.dict("V"))));
  for (const field of signed) field.delete("V");
  if (signed.size > 0) turnIntoStamps(signed, dicts, catalog.dict("AcroForm"));
  if (signed.size === 0 && !catalog.has("Perms")) return;
  catalog.assign({ Perms: undefined, DSS: undefined });
  const form = catalog.dict("AcroForm");
  const APPEND_ONLY = 2;
  if (form?.has("SigFlags")) form.set("SigFlags", (form.number("SigFlags") ?? 0) & ~APPEND_ONLY);
}

function isVisible(widget: Dict): boolean {
  const [left, bottom, right, top] = widget.numbers("Rect") ?? [];
  return widget.has("AP") && left !== right && bottom !== top;
}

/**
 * Stamps, because MuPDF draws a "sign here" flag instead of an unsigned field's appearance. An invisible signature
 * field stays a field, with no value.
 */
function turnIntoStamps(signed: Set<Dict>, dicts: Dict[], form: Dict | undefined): void {
  const gone = new Set<Value>();
  for (const field of signed) {
    const widgets = field.has("Kids") ? field.dicts("Kids") : [field];
    if (widgets.every(isVisible)) gone.add(field);
    for (const widget of widgets.filter(isVisible)) {
      gone.add(widget);
      widget.assign({ Subtype: "Stamp", Contents: widget.get("Contents") ?? field.get("TU") });
      for (const key of WIDGET_KEYS) widget.delete(key);
    }
  }
  const unlist = (owner: Dict | undefined, key: string) => {
    const listed = owner?.array(key);
    if (listed?.some((each) => gone.has(each)))
      owner?.set(
        key,
        listed.filter((each) => !gone.has(each)),
      );
  };
  for (const dict of dicts) unlist(dict, "Kids");
  for (const key of ["Fields", "CO"]) unlist(form, key);
}
