import { createHash } from "node:crypto";
import { sha256Of } from "../../../bytes.ts";
import type { Survey } from "../../content/survey.ts";
import { ifReadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import { type Container, type Dict, dictsUnder, isDict, isStream, type Value } from "../../file/objects.ts";
import type { PdfDocument } from "../../file/read.ts";
import { spell } from "../../file/syntax.ts";
import { readToUnicode } from "../../fonts/to-unicode.ts";
import type { Page } from "../../pages/pages.ts";

/** The catalog entries whose loss a user would notice. */
export const FEATURES =
  "AcroForm StructTreeRoot MarkInfo Lang Outlines Names Dests PageLabels OCProperties OpenAction AA Threads Collection AF ViewerPreferences".split(
    " ",
  );

/** What a document holds, aspect by aspect, in a form that does not depend on how it is stored. */
export interface Inventory {
  structure: Record<string, string>;
  /** By page; undefined where a limit cut the reading short. */
  traces: Survey["traces"];
  /** Each code that is shown, with the text that it extracts as. */
  text: Set<string>;
}

export function inventoryOf(document: PdfDocument, pages: Page[], survey: Survey): Inventory {
  const { catalog, trailer } = document;
  const dicts = dictsUnder(catalog);
  const pageNumbers = new Map<Value | undefined, number>(pages.map(({ dict }, index) => [dict, index + 1]));
  // Write a page as its page number, and any other dictionary as a placeholder that only shows its presence.
  const briefly = {
    numberOf: (each: Container) => pageNumbers.get(each) ?? (isDict(each) || !each.every(isFlat) ? 0 : undefined),
  };
  const brief = (value: Value | undefined) => spell(value ?? null, briefly);
  const entries = (dict: Dict | undefined, ...keys: string[]) => keys.map((key) => brief(dict?.get(key))).join();
  const target = (dict: Dict) => entries(dict, "Dest") + entries(dict.dict("A"), "S", "URI", "D");
  const annotation = (dict: Dict) => entries(dict, "Subtype", "Rect", "Contents", "F", "AS", "AP") + target(dict);
  const attachments = dicts
    .filter((dict) => dict.has("EF"))
    .flatMap((dict) => [...(dict.dict("EF")?.values() ?? [])].filter(isStream));
  const structure = {
    pages: digest(pages.map(({ width, height, rotation }) => `${width} ${height} ${rotation}`)),
    features: FEATURES.filter((key) => catalog.has(key)).join() + (catalog.dict("AcroForm")?.has("XFA") ?? ""),
    annotations: digest(pages.map(({ dict }) => dict.dicts("Annots").map(annotation).join())),
    fields: digestOfSet(
      dicts.filter((dict) => dict.has("FT") || dict.has("T")).map((dict) => entries(dict, "T", "FT", "V")),
    ),
    outline: digestOfSet(
      dicts
        .filter((dict) => dict.has("Title") && dict.has("Parent"))
        .map((dict) => entries(dict, "Title") + target(dict)),
    ),
    tags: digestOfSet(
      dicts.filter((dict) => dict.has("S") && dict.has("P")).map((dict) => entries(dict, "S", "Alt", "Pg")),
    ),
    attachments: digestOfSet([
      ...new Set(attachments.map((file) => sha256Of(ifReadable(() => decode(file)) ?? file.stored).toString("base64"))),
    ]),
    title: entries(trailer.dict("Info"), "Title", "Author"),
  };
  const text = new Set([...survey.fonts].flatMap(([font, { codes }]) => textOf(font, codes)));
  return { structure, traces: survey.traces, text };
}

const isFlat = (value: Value) => !Array.isArray(value);

/** The text that each shown code maps to in the font's ToUnicode CMap. */
function textOf(font: Dict, codes: Set<number>): string[] {
  const stream = font.stream("ToUnicode");
  const map = stream && ifReadable(() => readToUnicode(stream, codes, font.has("DescendantFonts") ? 2 : 1));
  return [...(map ?? [])].map(([code, text]) => `${code} ${text}`);
}

function digest(parts: string[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part).update("\n");
  return hash.digest("base64");
}

/** Equal parts are counted, not sorted one by one: thousands of tags have a few dozen descriptions. */
function digestOfSet(parts: string[]): string {
  const counts = new Map<string, number>();
  for (const part of parts) counts.set(part, (counts.get(part) ?? 0) + 1);
  return digest([...counts].map(([part, count]) => `${count} ${part}`).sort());
}

export const hasSameStructure = (before: Inventory, after: Inventory) =>
  Object.entries(before.structure).every(([aspect, value]) => after.structure[aspect] === value);

export const hasSameContent = (before: Inventory, after: Inventory) =>
  before.traces.every((trace, page) => trace === undefined || trace === after.traces[page]) &&
  [...before.text].every((entry) => after.text.has(entry));
