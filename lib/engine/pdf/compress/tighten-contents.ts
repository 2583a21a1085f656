import { MB } from "../../../contract/ceilings.ts";
import { setAside } from "../../files.ts";
import { contentOf, replaceContent } from "../content/operations.ts";
import type { Survey } from "../content/survey.ts";
import { tighten } from "../content/tighten.ts";
import { ifReadable } from "../file/faults.ts";
import { type Dict, isStream, Stream, streamOf } from "../file/objects.ts";
import { glyphWidthsOf } from "../fonts/glyph-widths.ts";
import { isInTime, type Pass } from "./pass.ts";
import { SharedContent } from "./structure/shared-content.ts";

/** In bytes. With less content, rounding saves too little to pay for its loss, or for drawing pages for the proof. */
const WORTH_ROUNDING = { alone: 4096, ifDrawnAnyway: 512 };

/** Pages are searched for shared passages this much at a time, which bounds the memory. */
const MAX_BATCH_BYTES = 16 * MB;

/** `pages` has, for each content in `shared`, the pages that show it. */
const newBatch = () => ({ shared: new SharedContent(), pages: [] as Dict[][], bytes: 0 });

/** Rewrites each page, form and pattern that was understood. The new streams are left for `deflateStreams`. */
export async function tightenContents(pass: Pass): Promise<void> {
  const { survey, fidelity, changes } = pass;
  const groups = withSameContent([...survey.contents.keys()]);
  const shared = sharedParts(groups.map(([owner]) => owner));
  const grid = isWorthRounding(survey) ? fidelity.grid : 0;
  let batch = newBatch();
  for (const owners of groups) {
    if (!(await isInTime(pass))) break;
    const [owner] = owners;
    // Concatenating content streams that other pages share would store them once per page.
    const parts = partsOf(owner);
    if (owners.some((each) => survey.opaque.has(each))) continue;
    if (parts.length === 0 || parts.some((part) => shared.has(part))) continue;
    const uses = owners.flatMap((each) => survey.contents.get(each) ?? []);
    const scale = uses.reduce((largest, use) => Math.max(largest, use.scale), 0);
    const resources = uses.every((use) => use.resources === uses[0]?.resources) ? uses[0]?.resources : undefined;
    const isPage = !(owner instanceof Stream);
    const tightening = { grid: grid / scale || 0, resources, isPage, widthsOf: glyphWidthsOf };
    const content = ifReadable(() => tighten(contentOf(owner), tightening));
    if (!content) continue;
    if (tightening.grid > 0) changes.push({ kind: "rounded" });
    if (isPage) {
      batch.shared.add(content);
      batch.pages.push(owners);
      batch.bytes += content.bytes.length;
      // Most documents share nothing, and then the second thread need not wait for the last page.
      if (!batch.shared.mayBeCut) pass.deflater.guess(content.bytes);
    } else {
      replaceContent(owner, content.bytes);
      pass.deflater.prepare(content.bytes);
    }
    if (batch.bytes < MAX_BATCH_BYTES) continue;
    storePages(batch, pass);
    batch = newBatch();
  }
  storePages(batch, pass);
}

function storePages({ shared, pages }: ReturnType<typeof newBatch>, { deflater }: Pass): void {
  const streams = new Map<Buffer, Stream>();
  const streamFor = (part: Buffer) => {
    if (!streams.has(part)) {
      streams.set(part, streamOf(setAside(part)));
      deflater.prepare(part);
    }
    return streams.get(part) as Stream;
  };
  for (const [index, parts] of shared.parts().entries()) {
    const list = parts.map(streamFor);
    for (const page of pages[index] ?? []) page.assign({ Contents: list.length > 1 ? [...list] : list[0] });
  }
}

/** Groups the pages that have the same content streams. Any other content is its own group. */
function withSameContent(owners: Dict[]): [Dict, ...Dict[]][] {
  const numbers = new Map<Stream, number>();
  const numberOf = (part: Stream) => numbers.get(part) ?? numbers.set(part, numbers.size).size - 1;
  const groups = new Map<string | Dict, [Dict, ...Dict[]]>();
  for (const owner of owners) {
    const key = owner instanceof Stream ? owner : partsOf(owner).map(numberOf).join();
    const group = groups.get(key);
    if (group) group.push(owner);
    else groups.set(key, [owner]);
  }
  return [...groups.values()];
}

export function isWorthRounding(survey: Survey): boolean {
  const bytes = [...survey.contents.keys()].flatMap(partsOf).reduce((sum, part) => sum + part.stored.length, 0);
  return bytes >= (hasFontsOrPictures(survey) ? WORTH_ROUNDING.ifDrawnAnyway : WORTH_ROUNDING.alone);
}

/** If so, the proof has Ghostscript draw pages whether or not anything is rounded. */
const hasFontsOrPictures = ({ fonts, images, inlined }: Survey) =>
  images.size + inlined.size > 0 || [...fonts.keys()].some(mayBeEmbedded);

export const mayBeEmbedded = (font: Dict) => font.has("FontDescriptor") || font.has("DescendantFonts");

const partsOf = (owner: Dict) => (owner instanceof Stream ? [owner] : owner.list("Contents").filter(isStream));

function sharedParts(owners: Dict[]): Set<Stream> {
  const [seen, shared] = [new Set<Stream>(), new Set<Stream>()];
  for (const part of owners.flatMap(partsOf)) {
    if (seen.has(part) && part.stored.length > 64) shared.add(part);
    seen.add(part);
  }
  return shared;
}
