import { MAX_PIXELS } from "../../contract/ceilings.ts";
import { ServiceError } from "../../contract/errors.ts";
import type { Job } from "../job.ts";
import { sharp } from "./sharp.ts";

export async function inspectImage({ bytes }: Job): Promise<void> {
  const broken = (cause: unknown) => {
    throw new ServiceError("broken_image", "The image cannot be decoded.", { field: "file", cause });
  };
  const { width, height, pages = 1 } = await sharp(bytes, { limitInputPixels: false }).metadata().catch(broken);
  if (width * height * pages > MAX_PIXELS) {
    throw new ServiceError("too_many_pixels", "The image is past the limit of 120 megapixels.", { field: "file" });
  }
  await sharp(bytes, { failOn: "error" }).resize(8, 8, { fit: "fill" }).raw().toBuffer().catch(broken);
}
