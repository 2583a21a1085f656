import { expect, it } from "vitest";
import { selectPages } from "../../lib/contract/page-ranges.ts";
import { parseOrder } from "../../lib/contract/parse-order.ts";

const options = (operation, fields) => parseOrder(new Map(Object.entries({ operation, ...fields }))).options;

it("fills in each operation's defaults", () => {
  expect(options("convert-pdf")).toEqual({ compressionMode: "balanced", format: "png", dpi: 150, zip: false });
  expect(options("convert-to-pdf")).toMatchObject({ compressionMode: "lossless", pageSize: "fit", margin: 0 });
});

it("reads values as people write them", () => {
  expect(options("convert-pdf", { format: " JPG ", dpi: "072", zip: "ON" })).toMatchObject({
    format: "jpeg",
    dpi: 72,
    zip: true,
  });
  expect(options("convert-to-pdf", { pageSize: "A4", margin: "12.5", keepMetadata: "0" })).toMatchObject({
    margin: 12.5,
    keepMetadata: false,
  });
});

it.each([
  [{ dpi: "high" }, 'dpi must be a whole number from 36 to 600, not "high".'],
  [{ dpi: "1e2" }, 'dpi must be a whole number from 36 to 600, not "1e2".'],
  [{ dpi: "72.5" }, 'dpi must be a whole number from 36 to 600, not "72.5".'],
  [{ zip: "maybe" }, 'zip must be true or false, not "maybe".'],
  [{ format: "psd" }, 'format must be png, jpeg, webp or text, not "psd".'],
  [{ pages: "3-1" }, 'pages must be page numbers or ranges such as 1-3,7,9-, not "3-1".'],
])("says what was wanted and what came for %j", (fields, message) => {
  expect(() => options("convert-pdf", fields)).toThrow(message);
});

it("refuses requireTarget without a target", () => {
  expect(() => options("compress-pdf", { requireTarget: "1" })).toThrow("requireTarget needs targetBytes.");
});

it("selects pages once each, in document order, and names the page count when one is beyond it", () => {
  expect(selectPages("9-, 1 - 2,2", 10)).toEqual([1, 2, 9, 10]);
  expect(() => selectPages("2-40", 12)).toThrow("pages names page 40, but the PDF has 12 pages.");
});
