import { ifReadable } from "../faults.ts";
import { type Dict, isStream, Stream, streamOf } from "../file/objects.ts";
import type { Pass } from "../pass.ts";
import { contentOf } from "./operations.ts";
import { tighten } from "./tighten.ts";

/** Less content than this has too little to gain from rounding to be worth drawing pages for the proof. */
const WORTH_ROUNDING = 4096;

/** Rewrites each page, form and pattern that was understood. The new streams are left for `deflateStreams`. */
export function tightenContents({ survey, pinned, fidelity, deadline, changes }: Pass): void {
  const owners = [...survey.contents.keys()];
  const shared = sharedParts(owners);
  const total = owners.flatMap(partsOf).reduce((sum, part) => sum + part.data.length, 0);
  const grid = total < WORTH_ROUNDING ? 0 : fidelity.grid;
  for (const [owner, { scale, page, resources }] of survey.contents) {
    if (Date.now() > deadline) return;
    // Joining parts that other pages use too would store them once for each page.
    const parts = partsOf(owner);
    if (survey.opaque.has(owner) || parts.length === 0 || parts.some((part) => shared.has(part))) continue;
    const tightening = {
      grid: pinned.has(owner) ? 0 : grid / scale || 0,
      resources: resources.size === 1 ? [...resources][0] : undefined,
    };
    const content = ifReadable(() => tighten(contentOf(owner), tightening));
    if (!content) continue;
    if (owner instanceof Stream) owner.store(content);
    else owner.set("Contents", streamOf(content));
    if (tightening.grid > 0) changes.push({ kind: "rounded", page, weight: content.length });
  }
}

const partsOf = (owner: Dict) => (owner instanceof Stream ? [owner] : owner.list("Contents").filter(isStream));

function sharedParts(owners: Dict[]): Set<Stream> {
  const [seen, shared] = [new Set<Stream>(), new Set<Stream>()];
  for (const part of owners.flatMap(partsOf)) {
    if (seen.has(part) && part.data.length > 64) shared.add(part);
    seen.add(part);
  }
  return shared;
}
