// A scan's layer of ink colours. A `view` is the scan at a lower resolution.
import { addressOf, Bytes, InOut, toBytes } from "../arrays";
import { filled, pixelAt, Weighted } from "./fill";
import { Samples, WHOLE } from "./samples";

/**
 * The colour that, painted through the mask, makes each place as dark as it is in `view`, at the ink's own size.
 * `cover` is the mask at the size of `view` and `paper`.
 */
export function inkLayer(
  view: Bytes,
  paper: Bytes,
  cover: Bytes,
  width: i32,
  inkWidth: i32,
  inkHeight: i32,
  tolerance: f64,
): Bytes {
  const channels = view.length / cover.length;
  const height = cover.length / width;
  const known = new Weighted(inkWidth, inkHeight, channels).cleared();
  for (let y = 0, pixel = 0; y < height; y++) {
    const row = i32(((y + 0.5) * inkHeight) / height) * inkWidth;
    for (let x = 0; x < width; x++, pixel++) {
      if (cover[pixel] === 0) continue;
      const share = f32(cover[pixel]) / 255;
      const showing = f32x4.mul(colourAt(paper, pixel * channels), f32x4.splat(1 - share));
      const ink = f32x4.sub(colourAt(view, pixel * channels), showing);
      known.add(row + i32(((x + 0.5) * inkWidth) / width), f32x4.replace_lane(ink, 3, share));
    }
  }
  return filled(known, tolerance, 1);
}

/** Enlarges the ink and paints it on the paper, as a viewer would. `cover` is the mask at the size of `paper`. */
export function composeLayers(paper: InOut<Bytes>, cover: Bytes, width: i32, ink: Bytes, inkWidth: i32): void {
  const channels = paper.length / cover.length;
  const inkRow = inkWidth * channels;
  const columns = new Samples(inkWidth, width);
  const rows = new Samples(ink.length / inkRow, cover.length / width);
  const inChannels = (1 << (8 * channels)) - 1;
  for (let y = 0, pixel = 0; y < rows.share.length; y++) {
    const upper = rows.before[y] * inkRow;
    const lower = rows.after[y] * inkRow;
    const down = f32(rows.share[y]) / f32(WHOLE);
    for (let x = 0; x < width; x++, pixel++) {
      if (cover[pixel] === 0) continue;
      const left = columns.before[x] * channels;
      const right = columns.after[x] * channels;
      const across = f32(columns.share[x]) / f32(WHOLE);
      const top = between(colourAt(ink, upper + left), colourAt(ink, upper + right), across);
      const bottom = between(colourAt(ink, lower + left), colourAt(ink, lower + right), across);
      const shown = between(colourAt(paper, pixel * channels), between(top, bottom, down), f32(cover[pixel]) / 255);
      const address = addressOf(paper, pixel * channels);
      store<i32>(address, (toBytes(shown) & inChannels) | (load<i32>(address) & ~inChannels));
    }
  }
}

function colourAt(samples: Bytes, at: i32): v128 {
  return f32x4.convert_i32x4_s(pixelAt(samples, at));
}

function between(first: v128, second: v128, share: f32): v128 {
  return f32x4.add(first, f32x4.mul(f32x4.sub(second, first), f32x4.splat(share)));
}
