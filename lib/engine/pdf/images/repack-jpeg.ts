import { hasReason } from "../../../contract/errors.ts";
import { packed } from "../../image/jpeg/packed.ts";
import { readCoefficients } from "../../image/jpeg/read-coefficients.ts";
import { readSegments } from "../../image/jpeg/segments.ts";
import { writeCoefficients } from "../../image/jpeg/write-coefficients.ts";
import { unwrap } from "../file/filters.ts";
import { levelOf } from "./jpeg.ts";
import type { Picture } from "./picture.ts";

/** Coefficients take two bytes a sample. */
const MAX_SAMPLES = 120_000_000;
const TOO_SMALL = 1024;

/** The same coefficients, and so the same pixels, in better codes and without metadata. */
export function repackedJpeg({ stream, width, height, channels }: Picture): Buffer | undefined {
  const { data, parameters } = unwrap(stream);
  const isWorthIt = data.length > TOO_SMALL && levelOf(data) === 0 && width * height * channels <= MAX_SAMPLES;
  if (!isWorthIt || parameters?.has("ColorTransform")) return undefined;
  try {
    const image = readCoefficients(readSegments(data).segments);
    return image?.width === width && image.height === height ? writeCoefficients(packed(image)) : undefined;
  } catch (error) {
    if (hasReason(error, "broken_image", "too_many_pixels")) return undefined;
    throw error;
  }
}
