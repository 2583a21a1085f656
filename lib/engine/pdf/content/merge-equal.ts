import { sha256Of } from "../../bytes.ts";
import {
  type Container,
  Dict,
  isColourSpace,
  isContainer,
  isDict,
  isStream,
  mapChildren,
  reachable,
  Stream,
  type Value,
} from "../file/objects.ts";
import { spellAll } from "../file/syntax.ts";
import { borrowsResources } from "./survey-pages.ts";

const MAX_DEPTH = 100;
/** Below this, an array costs less written twice than referred to. */
const LONG_ARRAY = 120;

/** Never merged, because their identity matters: two blank pages, or two layers with the same name, are still two. */
const DISTINCT_TYPES = new Set(
  "Catalog Pages Page Annot OCG StructElem StructTreeRoot Thread Bead Filespec".split(" "),
);
const DISTINCT_KEYS = ["Parent", "P", "Rect", "FT", "T", "Kids", "Fields", "Nums", "Names", "OCGs"];

/** Makes all references to equal objects point at one of them. Streams are equal only if their bytes are. */
export function mergeEqual(trailer: Dict): void {
  const containers = reachable(trailer);
  const editable = editableAppearances(containers);
  const classes = new Map<Container, number>();
  const byText = new Map<string, number>();
  const firsts = new Map<number, Container>();
  const long = new Set<number>();
  let count = 0;
  const lengths = new Map<number, number>();
  for (const { stored } of containers.filter(isStream))
    lengths.set(stored.length, (lengths.get(stored.length) ?? 0) + 1);
  const hasOwnLength = (container: Container) => isStream(container) && lengths.get(container.stored.length) === 1;

  const borrowers = new Map<number, boolean>();
  function borrows(dict: Dict, itsClass: number): boolean {
    if (!borrowers.has(itsClass)) borrowers.set(itsClass, borrowsResources(dict));
    return borrowers.get(itsClass) === true;
  }

  function classOf(container: Container, depth: number): number {
    const known = classes.get(container);
    if (known !== undefined) return known;
    // Start with a unique class, so that a cyclic reference to this container ends the recursion.
    const own = ++count;
    classes.set(container, own);
    if (depth > MAX_DEPTH || editable.has(container) || isDistinct(container) || hasOwnLength(container)) return own;
    const items = Array.isArray(container) ? container : sortedEntries(container);
    const spelled = spellAll(items, { numberOf: (child) => classOf(child, depth + 1) });
    const kind = container instanceof Stream ? sha256Of(container.stored).toString("base64") : "";
    const text = `${Array.isArray(container) ? "[" : "<"}${kind} ${spelled}`;
    const found = byText.get(text) ?? own;
    if (found !== own && isCachedByViewers(container) && borrows(container, found)) return own;
    byText.set(text, found);
    classes.set(container, found);
    if (text.length > LONG_ARRAY) long.add(found);
    return found;
  }

  function firstEqual(child: Value): Value {
    if (typeof child !== "object" || !isContainer(child) || isTrivial(child)) return child;
    if (child instanceof Dict && (!child.indirect || isDistinct(child))) return child;
    const id = classOf(child, 0);
    if (Array.isArray(child) && !long.has(id) && !isColourSpace(child)) return child;
    if (!firsts.has(id)) firsts.set(id, child);
    return firsts.get(id) ?? child;
  }

  for (const container of containers) mapChildren(container, firstEqual);
}

function sortedEntries(dict: Dict): Value[] {
  const items: Value[] = [];
  for (const key of [...dict.keys()].sort()) items.push(key, dict.get(key) ?? null);
  return items;
}

const isTrivial = (container: Container) =>
  Array.isArray(container) && container.length < 12 && !isColourSpace(container);

/** Viewers cache rendered Type 3 fonts and tiling patterns, so equal ones that borrow resources must not merge. */
const isCachedByViewers = (container: Container): container is Dict =>
  isDict(container) && (container.name("Subtype") === "Type3" || container.number("PatternType") === 1);

export function isDistinct(container: Container): boolean {
  if (Array.isArray(container) || container instanceof Stream) return false;
  return DISTINCT_KEYS.some((key) => container.has(key)) || DISTINCT_TYPES.has(container.name("Type") ?? "");
}

/** Some viewers write a field's new value into its existing appearance stream, so fields must not share a stream. */
function editableAppearances(containers: Container[]): Set<Container | undefined> {
  const widgets = containers.filter(isDict).filter((dict) => dict.name("Subtype") === "Widget");
  return new Set(widgets.map((widget) => widget.dict("AP")?.stream("N")));
}
