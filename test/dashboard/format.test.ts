import { expect, test } from "vitest";
import { per } from "../../lib/contract/wording.ts";
import { change, duration, size } from "../../lib/dashboard/format.ts";

test.each([
  [1000, 250, "75% smaller"],
  [1000, 1000, "Same size"],
  [1000, 999, "<1% smaller"],
  [1_000_000, 1, "99% smaller"],
  [1000, 1500, "50% larger"],
  [1000, 12_340, "12.3× the size"],
])("from %i to %i bytes is %s", (before, after, text) => expect(change(before, after)).toBe(text));

test("sizes and times read in their own units", () => {
  expect([1, 1536, 3 * 1024 ** 3].map(size)).toEqual(["1 byte", "1.5 KB", "3 GB"]);
  expect([40, 1250, 59_990, 125_000].map(duration)).toEqual(["40 ms", "1.3 s", "1 min 0 s", "2 min 5 s"]);
  expect([60, 90, 7200].map(per)).toEqual(["per minute", "per 90 seconds", "per 2 hours"]);
});
