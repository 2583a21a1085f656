import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { sweep } from "../../lib/service/tasks/sweep.ts";
import { expectRefusal, file, form, PDF, testService } from "../support/service.ts";

const announce = (service, headers, bytes = PDF.length) =>
  service.call("POST", "/uploads", { json: { bytes, name: "big.pdf" }, headers });
const fill = (service, { url, fields }, bytes = PDF) =>
  service.call("POST", url, { body: form({ ...fields, file: file(bytes) }) });

async function uploaded(service, headers) {
  const ticket = (await announce(service, headers)).body;
  expect((await fill(service, ticket)).status).toBe(204);
  return { file: undefined, uploadId: ticket.uploadId };
}

it("makes one task of an upload, for its own caller, even under a race", async () => {
  const service = testService();
  const { headers } = await service.newKey();
  const fields = await uploaded(service, headers);
  expectRefusal(await service.create(fields), 400, "invalid_upload", /upload/);
  const answers = await Promise.all([1, 2, 3].map(() => service.create(fields, headers)));
  expect(answers.map(({ status }) => status).sort()).toEqual([202, 400, 400]);
  const task = answers.find(({ status }) => status === 202).body;
  expect((await service.status(task)).body.input).toMatchObject({ name: "big.pdf", bytes: PDF.length });
  expect(service.storedFiles()).toEqual([expect.stringMatching(/^inputs\//)]);
});

it("replays without a second upload, and with one of the same file", async () => {
  const [service, once] = [testService(), { "idempotency-key": "k" }];
  const fields = await uploaded(service);
  const statuses = [];
  for (const each of [fields, fields, await uploaded(service), {}])
    statuses.push((await service.create(each, once)).status);
  expect(statuses).toEqual([202, 200, 200, 200]);
});

it("keeps the upload when the create is turned away", async () => {
  const service = testService();
  const { headers } = await service.newKey({ concurrent: 1 });
  await service.create({}, headers);
  const fields = await uploaded(service, headers);
  expect((await service.create(fields, headers)).status).toBe(409);
  await service.work();
  expect((await service.create(fields, headers)).status).toBe(202);
});

it("refuses an upload that is unknown or unfilled", async () => {
  const service = testService();
  for (const uploadId of [randomUUID(), "nonsense", (await announce(service)).body.uploadId]) {
    expectRefusal(await service.create({ file: undefined, uploadId }), 400, "invalid_upload", /upload/);
  }
});

it("binds the form to its size, its name and five minutes", async () => {
  const service = testService();
  const ticket = (await announce(service)).body;
  expectRefusal(await fill(service, ticket, Buffer.concat([PDF, PDF])), 413, "file_too_large");
  expectRefusal(await fill(service, ticket, PDF.subarray(1)), 400, "invalid_upload");
  expectRefusal(
    await fill(service, { ...ticket, fields: { ...ticket.fields, key: "results/x" } }),
    403,
    "invalid_token",
  );
  const fileFirst = form({ file: file(PDF), ...ticket.fields });
  expectRefusal(await service.call("POST", ticket.url, { body: fileFirst }), 403, "invalid_token", /before the file/);
  await fill(service, ticket);
  service.clock.advance(300_000);
  expectRefusal(await fill(service, ticket), 403, "invalid_token");
  expectRefusal(await service.create({ file: undefined, uploadId: ticket.uploadId }), 400, "invalid_upload");
  await sweep(service.services);
  expect(service.storedFiles()).toEqual([]);
});

it("holds announcements to the caller's size limit and to a window of their own", async () => {
  const service = testService();
  const { headers } = await service.newKey({ window: 1, maxFileBytes: 2048 });
  expectRefusal(await announce(service, headers, 2049), 413, "file_too_large", /2 KB/);
  expectRefusal(await announce(service, headers, "many"), 400, "invalid_field", /bytes/);
  const fields = await uploaded(service, headers);
  expectRefusal(await announce(service, headers), 429, "window_limit", /upload/);
  expect((await service.create(fields, headers)).status).toBe(202);
});
