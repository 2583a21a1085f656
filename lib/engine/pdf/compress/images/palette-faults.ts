// What a palette can spoil in a picture while its similarity stays high.
import { bandsOf, rowsInBand } from "../../../kernels/call.ts";
import { countMovedInSmooth, largestSpotShift } from "../../../kernels/compiled.ts";
import type { Raster } from "./raster.ts";

const SPOT = 4;
const SAMPLING_STEP = 5;
const MOST_MOVED_SHARE = 0.004;

/** Whether `version` has visible banding in areas that were smooth, which SSIM barely detects. */
export function isBanded({ data, channels, width }: Raster, version: Raster): boolean {
  const stride = width * channels;
  const bandLength = SAMPLING_STEP * stride * rowsInBand(stride);
  let moved = 0;
  for (let start = 0; start < data.length; start += bandLength) {
    // Bands overlap by the row and the pixel that the kernel looks back at.
    const band = (samples: Buffer) => samples.subarray(start, start + bandLength + stride + channels);
    moved += countMovedInSmooth(band(data), band(version.data), stride, channels, SAMPLING_STEP);
  }
  return moved > (MOST_MOVED_SHARE * data.length) / SAMPLING_STEP;
}

/**
 * The most that the mean of a channel moves in any spot of `SPOT` pixels square. A small icon that loses its colour
 * shows here, while its square inch still scores well.
 */
export function largestShift({ data, channels, width, height }: Raster, version: Raster): number {
  const stride = width * channels;
  const shifts = bandsOf(height, SPOT * rowsInBand(SPOT * stride)).map((band) =>
    largestSpotShift(band(data), band(version.data), stride, channels, SPOT),
  );
  return Math.max(...shifts) / SPOT ** 2;
}
