import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { pdfOfSize } from "../support/samples.ts";
import { expectRefusal, file, testService } from "../support/service.ts";

const pathOfOnlyFile = (service) => join(service.dataDir, "files", service.storedFiles()[0]);

function flipBit(path, at) {
  const bytes = readFileSync(path);
  bytes[at < 0 ? bytes.length + at : at] ^= 4;
  writeFileSync(path, bytes);
}

it("holds no content, key, token or address in the clear, and is its owner's alone", async () => {
  const service = testService();
  const content = await pdfOfSize(6000);
  const { key, headers } = await service.newKey();
  const task = (await service.create({ file: file(content) }, headers)).body;
  await service.create({}, { "idempotency-key": "invoice-for-acme" });
  const paths = readdirSync(service.dataDir, { recursive: true }).map((name) => join(service.dataDir, name));
  const stored = Buffer.concat(paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path)));
  expect(stored.includes(task.taskId)).toBe(true);
  for (const secret of [
    content.subarray(2000, 2032),
    key,
    task.accessToken.split(".")[1],
    "192.0.2.1",
    "invoice-for-acme",
  ]) {
    expect(stored.includes(secret)).toBe(false);
  }
  for (const name of ["master.key", "filemill.db", "filemill.db-wal"])
    expect(statSync(join(service.dataDir, name)).mode & 0o077).toBe(0);
});

describe("a stored file with one bit flipped", () => {
  it("is never delivered, wherever the bit is", async () => {
    const service = testService();
    const task = await service.completed({ file: file(await pdfOfSize(1_200_000)) });
    for (const at of [0, 10, 40, 100, 1_100_000, -1]) {
      flipBit(pathOfOnlyFile(service), at);
      expectRefusal(await service.download(task), 500, "stored_file_damaged", /damaged/);
      flipBit(pathOfOnlyFile(service), at);
    }
    expect((await service.download(task)).status).toBe(200);
  });

  it("fails its task with that reason, if it is the input", async () => {
    const service = testService();
    const task = (await service.create()).body;
    flipBit(pathOfOnlyFile(service), 200);
    await service.work();
    expect((await service.status(task)).body).toMatchObject({ status: "FAILED", errorReason: "stored_file_damaged" });
  });
});

it("does not deliver one task's file put in the place of another's", async () => {
  const service = testService();
  const tasks = [await service.completed(), await service.completed()];
  const [from, to] = tasks.map(({ taskId }) =>
    join(
      service.dataDir,
      "files",
      service.storedFiles().find((name) => name.includes(taskId)),
    ),
  );
  copyFileSync(from, to);
  expectRefusal(await service.download(tasks[1]), 500, "stored_file_damaged");
});

it("refuses a master key that did not write it, or none", () => {
  const { dataDir, stop } = testService();
  stop();
  const reopen = (more) => () => testService({ FILEMILL_DATA_DIR: dataDir, ...more });
  const key = readFileSync(join(dataDir, "master.key"), "utf8");
  rmSync(join(dataDir, "master.key"));
  expect(reopen({ FILEMILL_MASTER_KEY: "0".repeat(64) })).toThrow(/FILEMILL_MASTER_KEY is not the key/);
  expect(reopen()).toThrow(/has no master\.key/);
  expect(reopen({ FILEMILL_MASTER_KEY: key })).not.toThrow();
});
