import { exactColours, type Histogram, histogramOf, paletteFor } from "../../codecs/palette/histogram.ts";
import { expanded, type Indexed, remapped, remappedInRuns } from "../../codecs/palette/remap.ts";
import type { Picture } from "../../pixels/picture.ts";
import { worstRegion } from "../search/distortion.ts";
import { type Encoding, NO_QUALITY_SETTING } from "../search/encoding.ts";
import { isChecked, type Subject } from "./subject.ts";

/** People dislike banding and shifted colours more than the distortion measure says. */
const PALETTE_STRICTNESS = 1.6;
/**
 * Discounts a drawn picture's distortion at 256 colours. A screenshot's sample consists of its photos and icons, if
 * any, and those alone should not rule out a palette for the whole picture.
 */
const FULL_PALETTE_LEEWAY = 0.82;
const STEPS_PER_BIT = 4;
/** The setting for 256 colours. */
const FULL = 8 * STEPS_PER_BIT;
/** From 16 colours, enough for smooth edges on text, to 256. One step more gives up runs for the nearest colours. */
const QUALITY = {
  lowest: 4 * STEPS_PER_BIT,
  highest: FULL + 1,
  usual: 6 * STEPS_PER_BIT,
  stepsPerDoubling: 4,
};

const coloursAt = (setting: number) => Math.round(2 ** (Math.min(setting, FULL) / STEPS_PER_BIT));

/** Whether the picture has so few colours that a search would gain little, as with a page of text. */
export const hasFewColours = ({ picture, quick }: Subject) =>
  (exactColours(picture)?.length ?? Infinity) <= (quick ? 128 : 16);

/** A picture reduced to a palette: as indices, and as pixels, which are made when they are first needed. */
export interface Reduced {
  indexed: Indexed;
  pixels(): Picture;
}

function withPixels(indexed: Indexed): Reduced {
  let pixels: Picture | undefined;
  return { indexed, pixels: () => (pixels ??= expanded(indexed)) };
}

/** Reduces the colours to a palette, then encodes losslessly with `write`. */
export function paletteEncoding(
  subject: Subject,
  write: (reduced: Reduced, isTrial: boolean) => Promise<Buffer>,
  // Runs differ from frame to frame. That would flicker, and make unchanged regions look changed.
  { inRuns = !subject.picture.animation } = {},
): Encoding {
  const { picture, sample } = subject;
  const worstRegions = new WeakMap<Buffer, number>();
  // Fewer colours mean more banding and colour shifts, so strictness rises. At 256 colours it is 1.
  const strictnessAt = (setting: number) =>
    (PALETTE_STRICTNESS * subject.strictness) ** Math.min(1, Math.max(0, FULL - setting) / (2 * STEPS_PER_BIT));
  let histogram: Histogram | undefined;
  const palettes = new Map<number, Uint32Array>();
  const paletteAt = (setting: number) => {
    histogram ??= histogramOf(picture);
    if (!palettes.has(setting)) palettes.set(setting, paletteFor(histogram, coloursAt(setting)));
    return palettes.get(setting)!;
  };
  const reducedAt = (setting: number, pixels: Picture) =>
    withPixels((inRuns && setting <= FULL ? remappedInRuns : remapped)(pixels, paletteAt(setting)));

  return {
    kind: "palette",
    // With fewer than 128 colours, a photo loses its faint tints long before the distortion measure shows it.
    qualitySetting: subject.isDrawn ? QUALITY : { ...QUALITY, lowest: FULL - STEPS_PER_BIT },
    async trial(setting) {
      const reduced = reducedAt(setting, sample);
      const writing = write(reduced, true);
      const leeway = subject.isDrawn && setting >= FULL ? FULL_PALETTE_LEEWAY : 1;
      const distortion = leeway * strictnessAt(setting) * subject.distortionOf(reduced.pixels());
      return { distortion, sampleBytes: (await writing).length };
    },
    async encode(setting) {
      const reduced = reducedAt(setting, picture);
      // `write` is lossless, so the pixels can be checked while it works on another thread.
      const writing = write(reduced, false);
      const worst = isChecked(subject) ? strictnessAt(setting) * worstRegion(picture, reduced.pixels()) : 0;
      worstRegions.set(await writing, worst);
      return writing;
    },
    worstRegion: isChecked(subject) ? async (file) => worstRegions.get(file)! : undefined,
  };
}

/** The number of colours follows from the quality alone: from 4 up to 256. */
export function atPaletteQuality(palette: Encoding, quality: number): Encoding {
  const setting = Math.round(STEPS_PER_BIT * (2 + (6 * quality) / 100));
  return {
    kind: "palette",
    qualitySetting: NO_QUALITY_SETTING,
    trial: () => palette.trial(setting),
    encode: () => palette.encode(setting),
  };
}
