import { expect, it } from "vitest";
import { gradientPng, textPdf } from "../support/samples.ts";
import { expectRefusal, file, PDF, testService, tokenOf } from "../support/service.ts";

const once = { "idempotency-key": "order-17" };

it("replays the same task and token with its current status, for free, when the limits are used up", async () => {
  const service = testService();
  const headers = { ...once, ...(await service.newKey({ window: 1, daily: 1, concurrent: 1 })).headers };
  const task = await service.completed({}, headers);
  const replay = await service.create({ compressionMode: "Balanced", file: file(PDF, "renamed.pdf") }, headers);
  expect([replay.status, replay.body]).toEqual([200, { ...task, status: "COMPLETED", idempotentReplay: true }]);
  expect(replay.headers.get("x-ratelimit-remaining")).toBe("0");
});

it("scopes a key to its API key or address", async () => {
  const service = testService();
  for (const headers of [{}, (await service.newKey()).headers, (await service.newKey()).headers]) {
    expect((await service.create({}, { ...once, ...headers })).status).toBe(202);
  }
});

it("refuses a key that comes back with another file, operation or option", async () => {
  const service = testService();
  await service.create({}, once);
  for (const change of [
    { file: file(await textPdf({ pages: 2 })) },
    { operation: "convert-pdf" },
    { compressionMode: "high" },
  ]) {
    expectRefusal(await service.create(change, once), 422, "idempotency_mismatch", /Idempotency-Key/);
  }
});

it("takes keys of 1 to 128 characters", async () => {
  const service = testService();
  const create = (length) => service.create({}, { "idempotency-key": "k".repeat(length) });
  for (const length of [1, 128]) expect((await create(length)).status).toBe(202);
  for (const length of [0, 129]) expectRefusal(await create(length), 400, "invalid_idempotency_key", /128/);
});

it("makes one task of racing twins, and turns none away with 429", async () => {
  const service = testService();
  const headers = { ...once, ...(await service.newKey({ window: 1 })).headers };
  const answers = await Promise.all(Array.from({ length: 12 }, () => service.create({}, headers)));
  expect(answers.filter(({ status }) => ![200, 409].includes(status)).map(({ status }) => status)).toEqual([202]);
  expect(service.storedFiles()).toHaveLength(1);
});

it("frees the key of a create that was refused, a task that was deleted, and one that expired", async () => {
  const service = testService();
  expect((await service.create({ file: file(await gradientPng()) }, once)).status).toBe(400);
  const first = (await service.create({}, once)).body;
  await service.call("DELETE", first.pollUrl, { headers: tokenOf(first) });
  expect((await service.create({}, once)).status).toBe(202);
  service.clock.advance(3_600_000);
  expect((await service.create({}, once)).status).toBe(202);
});

it("replays a failed task as failed", async () => {
  const service = testService();
  const fields = { file: file(await textPdf({ pages: 60 })), targetBytes: 1024, requireTarget: "on" };
  const task = await service.completed(fields, once);
  expect((await service.status(task)).body).toMatchObject({
    errorReason: "target_missed",
    errorMessage: expect.stringMatching(/1,024/),
  });
  expect((await service.create(fields, once)).body).toMatchObject({ taskId: task.taskId, status: "FAILED" });
  expectRefusal(await service.download(task), 404, "task_failed");
});
