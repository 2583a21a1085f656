import { choosePalette } from "../../kernels/compiled.ts";
import { type Picture, signedWordsOf } from "../../pixels/picture.ts";

const SLOT_BITS = 17;
const MAX_BINS = 24_000;

export interface Histogram {
  /** Each bin's commonest colour. */
  colours: Uint32Array;
  counts: Uint32Array;
  /** No bin holds two colours. */
  exact: boolean;
}

export const slotOf = (colour: number, bits: number) => Math.imul(colour, 0x9e3779b1) >>> (32 - bits);

/** Drops low bits until there are few enough bins. Fully transparent pixels keep their colours only if `keepHidden`. */
export function histogramOf(picture: Picture, keepHidden = false): Histogram {
  for (let droppedBits = 0; ; droppedBits++) {
    const histogram = binned(signedWordsOf(picture), droppedBits, keepHidden);
    if (histogram) return histogram;
  }
}

/** The best palette of at most `size` entries. */
export const paletteFor = ({ colours, counts }: Histogram, size: number) =>
  colours.length <= size ? colours : new Uint32Array(choosePalette(colours, counts, size).buffer);

/** The picture's colours, if a palette can hold them all. */
export function exactColours(picture: Picture): Uint32Array | undefined {
  return binned(signedWordsOf(picture), 0, true, 256)?.colours;
}

function binned(
  words: Int32Array,
  droppedBits: number,
  keepHidden: boolean,
  maxBins = MAX_BINS,
): Histogram | undefined {
  const mask = Math.imul((255 << droppedBits) & 255, 0x01010101);
  const binOfSlot = new Uint16Array(1 << SLOT_BITS);
  const keys = new Int32Array(maxBins + 1);
  const colours = new Int32Array(maxBins + 1);
  const counts = new Uint32Array(maxBins + 1);
  const leads = new Int32Array(maxBins + 1);
  let bins = 0;
  for (let at = 0; at < words.length; ) {
    const start = at;
    const word = words[at]!;
    while (++at < words.length && words[at] === word);
    const alpha = word >>> 24;
    const colour = alpha === 0 && !keepHidden ? 0 : word;
    // Opaque and fully transparent pixels never share a bin with translucent pixels.
    const key = (colour & mask) | (droppedBits > 0 && alpha > 0 && alpha < 255 ? 1 : 0);
    let slot = slotOf(key, SLOT_BITS);
    while (binOfSlot[slot] !== 0 && keys[binOfSlot[slot]!] !== key) slot = (slot + 1) & (binOfSlot.length - 1);
    if (binOfSlot[slot] === 0) {
      if (++bins > maxBins) return undefined;
      binOfSlot[slot] = bins;
      keys[bins] = key;
    }
    const bin = binOfSlot[slot]!;
    const run = at - start;
    counts[bin]! += run;
    // Boyer-Moore majority vote: a colour that most of the bin's pixels have ends up as the bin's colour.
    leads[bin]! += colours[bin] === colour ? run : -run;
    if (leads[bin]! < 0) {
      colours[bin] = colour;
      leads[bin] = -leads[bin]!;
    }
  }
  return {
    colours: new Uint32Array(colours.subarray(1, bins + 1)),
    counts: counts.slice(1, bins + 1),
    exact: droppedBits === 0,
  };
}
