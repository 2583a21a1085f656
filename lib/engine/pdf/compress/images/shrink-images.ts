import { MB } from "../../../../contract/ceilings.ts";
import { inParallel } from "../../../../in-parallel.ts";
import { withOneThreadEach } from "../../../pixels/sharp.ts";
import { ifReadable, unlessUnreadable } from "../../file/faults.ts";
import type { Stream } from "../../file/objects.ts";
import { isLossy } from "../fidelity.ts";
import type { Change, Pass } from "../pass.ts";
import { layeredOrBestReplacement } from "../scans/layered-replacement.ts";
import { storeLayers } from "../scans/store-layers.ts";
import { loadRaster } from "./load.ts";
import { matteOf } from "./matte.ts";
import { type PdfImage, pdfImageOf, type Use } from "./pdf-image.ts";
import { bytesOf, type Replacement } from "./replacement.ts";
import { isAll } from "./traits.ts";

/** Pictures with more samples than this are worked on one at a time. */
const LARGE = 60 * MB;
const AT_ONCE = 3;
const UNKNOWN = { width: Infinity, height: Infinity };

/** Stores each of these drawn images in the fewest bytes that the fidelity allows, the largest first. */
export async function shrinkImages(
  pass: Pass,
  streams: Stream[],
  softMasks: Set<Stream | undefined>,
): Promise<Map<Stream, Change>> {
  const changes = new Map<Stream, Change>();
  const opaque = await opaqueMasks(streams, pass);
  const images = streams
    .filter((stream) => !opaque.has(stream))
    .flatMap((stream) => ifReadable(() => pdfImageOf(stream)) ?? [])
    .sort((a, b) => b.stream.stored.length - a.stream.stored.length);

  // Nothing is replaced until all are encoded, because encoding a picture reads its original mask.
  const encodings = new Map<Stream, Replacement>();
  const encode = async (image: PdfImage) => {
    if (Date.now() > pass.deadline) return;
    const { stream } = image;
    const replacement = await unlessUnreadable(
      layeredOrBestReplacement(image, useOf(stream, softMasks.has(stream), pass), pass),
    );
    if (replacement) encodings.set(stream, replacement);
  };
  const isLarge = ({ width, height, channels }: PdfImage) => width * height * channels > LARGE;
  await inParallel(images.filter(isLarge), 1, encode);
  const others = images.filter((image) => !isLarge(image));
  const encodeOthers = () => inParallel(others, AT_ONCE, encode);
  await (others.length > 1 ? withOneThreadEach(encodeOthers) : encodeOthers());

  for (const group of inGroups(images)) {
    if (!isImprovement(group, encodings)) continue;
    for (const { stream } of group) {
      const replacement = encodings.get(stream);
      if (!replacement) continue;
      changes.set(stream, { kind: replacement.kind, isUncounted: softMasks.has(stream) });
      if (replacement.layers) storeLayers(stream, replacement.layers);
      else stream.store(replacement.data).assign(replacement.entries);
    }
  }
  return changes;
}

/** Pictures that share a matte form a group, replaced together or not at all. Any other picture is its own group. */
function inGroups(images: PdfImage[]): PdfImage[][] {
  const groups = new Map<Stream, PdfImage[]>();
  for (const image of images) {
    const key = matteOf(image.stream) ?? image.stream;
    groups.set(key, [...(groups.get(key) ?? []), image]);
  }
  return [...groups.values()];
}

function isImprovement(group: PdfImage[], encodings: Map<Stream, Replacement>): boolean {
  const sizes = new Set<string>();
  let saving = 0;
  for (const { stream, palette, width, height } of group) {
    const replacement = encodings.get(stream);
    sizes.add(`${replacement?.entries.Width ?? width} ${replacement?.entries.Height ?? height}`);
    if (replacement)
      saving +=
        stream.stored.length + (replacement.entries.ColorSpace && palette ? palette.length : 0) - bytesOf(replacement);
  }
  const isWhole = group.length > 1 || group.every(({ stream }) => !matteOf(stream));
  return saving > 0 && sizes.size === 1 && isWhole;
}

function useOf(stream: Stream, isMask: boolean, { survey, pinned }: Pass): Use {
  const drawn = pinned.has(stream) ? undefined : survey.images.get(stream);
  return {
    drawn: drawn && drawn.width * drawn.height > 0 ? drawn : UNKNOWN,
    isMask,
    isPaired: matteOf(stream) !== undefined,
    isBlended: drawn?.isBlended === true,
  };
}

/** Removes the fully opaque soft masks from their images, and returns those masks. */
async function opaqueMasks(streams: Stream[], pass: Pass): Promise<Set<Stream>> {
  const verdicts = new Map<Stream, boolean>();
  for (const stream of isLossy(pass.fidelity) ? streams : []) {
    const mask = stream.stream("SMask");
    if (!mask || stream.has("Mask") || Date.now() > pass.deadline) continue;
    if (!verdicts.has(mask)) verdicts.set(mask, (await unlessUnreadable(isOpaque(mask, pass))) === true);
    if (verdicts.get(mask)) stream.delete("SMask");
  }
  return new Set([...verdicts.keys()].filter((mask) => verdicts.get(mask)));
}

async function isOpaque(stream: Stream, pass: Pass): Promise<boolean> {
  const mask = pdfImageOf(stream);
  const couldBeBlank = !stream.has("Filter") || stream.stored.length < 200 + (mask.width * mask.height) / 100;
  return couldBeBlank && !mask.isRemapped && !mask.codec && isAll(await loadRaster(mask, mask, pass), 255, 255);
}
