import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { MAX_FILE_BYTES } from "../../lib/contract/ceilings.ts";
import { pdfOfSize } from "../support/samples.ts";
import { expectRefusal, file } from "../support/service.ts";
import { rehearse } from "./caller.ts";
import { describeDoor, expectAllWithinRights } from "./door.ts";
import { machinesOf } from "./rehearsal/web-front.ts";

const rehearsal = await rehearse({ web: true });
const { create, processed, deployment } = rehearsal;

describeDoor(rehearsal, "");

it("takes 20 MB in one request, and gives them back", async () => {
  expect((await processed({ file: file(await pdfOfSize(MAX_FILE_BYTES)) })).bytes.length).toBeGreaterThan(
    0.99 * MAX_FILE_BYTES,
  );
});

it("reads a large body to its end before it refuses it", async () => {
  const large = { file: file(Buffer.alloc(MAX_FILE_BYTES * 1.5)) };
  expectRefusal(await create(large), 413, "file_too_large");
  expectRefusal(await create(large, { "x-api-key": "mistyped" }), 401, "invalid_api_key");
});

it("ships sharp for its own processor, and no Ghostscript", () => {
  const functionOf = (name) => deployment.functions().find((each) => each.name === name);
  const web = deployment.assetFolder(functionOf("web").code);
  expect([machinesOf(web), existsSync(join(web, "bin"))]).toEqual([["aarch64"], false]);
  expect(functionOf("pdf-worker").layers.map((layer) => machinesOf(deployment.assetFolder(layer)))).toEqual([
    ["x86-64"],
    ["x86-64"],
  ]);
});

it("made no call that the template does not allow", () => {
  expectAllWithinRights(rehearsal, ["web", "pdf-worker", "image-worker"]);
});
