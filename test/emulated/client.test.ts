import { afterAll, beforeAll, expect, it } from "vitest";
import { FilemillClient } from "../../lib/client/index.ts";
import { MB } from "../../lib/contract/ceilings.ts";
import { pdfOfSize } from "../support/samples.ts";
import { filemill } from "../support/server.ts";
import { type Rehearsal, startRehearsal } from "./rehearsal/rehearsal.ts";

let rehearsal: Rehearsal;
beforeAll(async () => {
  rehearsal = await startRehearsal();
});
afterAll(() => rehearsal?.stop());

it("moves a 20 MB file through API Gateway with no special code", async () => {
  const client = new FilemillClient({ url: rehearsal.origin });
  const { bytes, task } = await client.process(
    await pdfOfSize(20 * MB),
    { operation: "compress-pdf" },
    { name: "scan.pdf" },
  );
  expect((await client.health()).maxDirectBytes).toBeLessThan(5 * MB);
  expect(task.input).toMatchObject({ name: "scan.pdf", bytes: 20 * MB });
  expect(bytes.length).toBeGreaterThan(19.9 * MB);
});

it("passes the smoke test", async () => {
  expect(await filemill(["doctor", "--url", `${rehearsal.origin}/api/`])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("in two steps"),
  });
});
