import { isBuiltInSpace } from "../../content/scope.ts";
import type { Survey } from "../../content/survey.ts";
import { type Container, Dict, isContainer, isDict } from "../../file/objects.ts";
import type { PdfDocument } from "../../file/read.ts";

const PRUNED = ["Font", "XObject", "ExtGState", "Pattern", "Shading", "ColorSpace"];

/**
 * The objects that may be used in ways that the survey did not see: those reachable other than through the resources of
 * content that the survey understood. The AcroForm's default fonts (`DR`) are left to `fontUses`.
 */
export function pinnedObjects({ trailer }: PdfDocument, survey: Survey): Set<Container> {
  const reached = new Set<Container>([trailer]);
  for (const container of reached) {
    const isSurveyed = isDict(container) && (survey.contents.has(container) || container.name("Type") === "Pages");
    for (const [key, child] of container.entries()) {
      if (!isContainer(child) || (isSurveyed && key === "Resources")) continue;
      reached.add(key === "DR" && isDict(child) ? new Dict(child).assign({ Font: undefined }) : child);
    }
  }
  // That walk also reaches pages and appearances, which the survey did see.
  for (const owner of survey.contents.keys()) reached.delete(owner);
  for (const container of survey.opaque) reached.add(container);
  return reached;
}

/** The font names that fields and text annotations ask for in their default appearance. */
export function namesForTyping(dicts: Dict[]): Set<string> {
  const names = new Set<string>();
  for (const dict of dicts.filter((each) => each.has("DA"))) {
    for (const [, name = ""] of dict
      .bytes("DA")
      ?.toString("latin1")
      .matchAll(/\/([^\s/]+)/g) ?? []) {
      names.add(name.replace(/#([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))));
    }
  }
  return names;
}

/** Drops the resources that no content names. */
export function dropUnusedResources(dicts: Dict[], survey: Survey, pinned: Set<Container>): void {
  const typed = namesForTyping(dicts);
  const defaults = new Set(
    dicts.filter((dict) => dict.has("DR")).flatMap((dict) => [...(dict.dict("DR")?.values() ?? [])]),
  );
  for (const [resources, lacking] of survey.resources) {
    if (pinned.has(resources)) continue;
    resources.delete("ProcSet");
    for (const category of PRUNED) {
      const entries = resources.dict(category);
      if (!entries || pinned.has(entries) || defaults.has(entries)) continue;
      const used = survey.names.get(entries);
      for (const name of entries.keys()) {
        const isImplicit =
          category === "Font"
            ? typed.has(name)
            : name.startsWith("Default") || (category === "ColorSpace" && isBuiltInSpace(name));
        if (!used?.has(name) && !isImplicit) entries.delete(name);
      }
      // PDFium falls back on the page's resources only if the whole category is absent, so an empty one matters.
      if (entries.size === 0 && !lacking.has(category)) resources.delete(category);
    }
  }
}
