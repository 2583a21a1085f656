import type { Format, InputFormat } from "./formats.ts";
import type { Operation } from "./operations.ts";

interface Choices {
  format?: Format;
  zip?: boolean;
  pages?: string;
}

export const convertedImageFormat = <Chosen extends Format>(input: InputFormat | undefined, chosen?: Chosen) =>
  chosen ?? (input === "webp" ? "png" : "webp");

const RESULT_FORMATS: Record<Operation, (input: InputFormat | undefined, choices: Choices) => Format | undefined> = {
  "compress-pdf": () => "pdf",
  "convert-pdf": (_input, { format = "png", zip, pages = "" }) =>
    zip ? "zip" : format === "text" || /^\d+$/.test(pages) ? format : undefined,
  "convert-to-pdf": () => "pdf",
  "compress-image": (input) => input,
  "convert-image": (input, { format }) => convertedImageFormat(input, format),
  "image-to-webp": () => "webp",
};

/** What an order will give. Undefined where that depends on the file: one page is an image, and more are a ZIP. */
export const resultFormatOf = (
  { operation, options }: { operation: Operation; options: object },
  input?: InputFormat,
) => RESULT_FORMATS[operation](input, options);
