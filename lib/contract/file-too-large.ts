import { ServiceError } from "./errors.ts";
import { byteSize } from "./wording.ts";

export const fileTooLarge = (limit: number) =>
  new ServiceError("file_too_large", `The file is larger than the limit of ${byteSize(limit)}.`, { field: "file" });
