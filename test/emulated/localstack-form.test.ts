// What `npm run localstack` would deploy, run on moto: sharp and Ghostscript inside the bundles, downloads buffered.
import { expect, it } from "vitest";
import { ONE_OF_EACH, rehearse } from "./caller.ts";
import { expectAllWithinRights } from "./door.ts";

const rehearsal = await rehearse({ props: { localstack: true } });

it.each(ONE_OF_EACH)("runs %s without a layer", async (operation, fields, look, seen) => {
  expect(rehearsal.deployment.functions().flatMap(({ layers }) => layers)).toEqual([]);
  expect(await look((await rehearsal.processed({ operation, ...fields })).bytes)).toBe(seen);
});

it("made no call that the template does not allow", () => {
  expectAllWithinRights(rehearsal, ["create-task", "site", "pdf-worker", "image-worker"]);
});
