import { type Dict, dictsUnder, type Stream, type Value } from "../file/objects.ts";
import type { Page } from "../pages/pages.ts";
import { outOfTime } from "./faults.ts";
import { withoutOldText } from "./old-text.ts";
import type { OldText } from "./page-reader.ts";
import { Snapshot } from "./proof.ts";

/**
 * Removes the hidden text from each page where all of it can go without changing the look. Returns a map from each such
 * page to its new version. Other pages are unchanged.
 */
export async function removeOldText(wanted: Map<Page, OldText>, catalog: Dict, deadline: number) {
  const removed = new Map<Page, Page>();
  const tried = [...wanted].flatMap(([old, kind]) => {
    if (Date.now() > deadline) throw outOfTime();
    const cleared = withoutOldText(old, kind);
    return cleared ? { ...cleared, old, kind } : [];
  });
  if (tried.length === 0) return removed;
  const snapshotOf = (pages: Page[]) => new Snapshot(pages, catalog);
  const [before, after] = [snapshotOf(tried.map(({ old }) => old)), snapshotOf(tried.map(({ page }) => page))];
  const copies = new Map<Value | undefined, Stream>();
  for (const [index, { old, page, kind, forms }] of tried.entries()) {
    const left = await after.contents(index);
    if (!left || left.inkless.length > 0 || (kind === "beneath" && left.beneath.length > 0)) continue;
    const isAlike = await after.looksLike(before, index, deadline);
    if (isAlike === undefined) throw outOfTime();
    if (!isAlike) continue;
    old.dict.assign({ Contents: page.dict.get("Contents") });
    if (page.resources !== old.resources) old.dict.assign({ Resources: page.resources });
    removed.set(old, { ...page, dict: old.dict });
    for (const [form, copy] of forms) copies.set(form, copy);
  }
  moveTags(copies, catalog.dict("StructTreeRoot"));
  return removed;
}

/** Points the tags at the copied forms: a tag's `Stm` names the form that holds its content. */
function moveTags(copies: Map<Value | undefined, Stream>, root: Dict | undefined): void {
  for (const dict of root && copies.size > 0 ? dictsUnder(root) : []) {
    const copy = copies.get(dict.get("Stm"));
    if (copy) dict.set("Stm", copy);
  }
}
