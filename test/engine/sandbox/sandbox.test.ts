import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { runProgram, withPrivateFolder } from "../../../lib/engine/programs/run-program.ts";
import { sandboxedEngine } from "../../../lib/engine/sandbox/sandboxed-engine.ts";
import { isRunning } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/service.ts";

const onLinux = it.runIf(process.platform === "linux");

const jobOf = (steps) => ({
  steps: steps.map(({ operation = "compress-pdf", ...options }) => ({ operation, options })),
  inputs: [{ path: "unread", name: "report.pdf", format: "pdf", bytes: 1 }],
  folder: temporaryFolder(),
});

function unrulyEngine(seconds = 30, more = {}) {
  const scratch = temporaryFolder();
  const entry = fileURLToPath(new URL("unruly-child.mjs", import.meta.url));
  const engine = sandboxedEngine({
    entry,
    programs: {},
    scratchPrefix: `${scratch}/`,
    inspectors: 1,
    workers: 1,
    seconds,
    memoryMb: 200,
    ...more,
  });
  onTestFinished(engine.close);
  return {
    scratch,
    inspect: (options) => engine.inspect(jobOf([options])),
    /** What the process wrote, for the last of these steps. */
    run: async (...steps) => JSON.parse(readFileSync((await engine.run(jobOf(steps))).download.path, "utf8")),
  };
}

it("reuses its process, one job at a time, and shows it none of the server's environment", async () => {
  const engine = unrulyEngine();
  const [first, second] = await Promise.all([engine.run({ act: "tell" }), engine.run({ act: "tell" })]);
  expect(second.pid).toBe(first.pid);
  expect(first.environment).not.toContain("PATH");
});

it("refuses an inspection as busy when no inspector comes free in time, and loses no inspector by it", async () => {
  const engine = unrulyEngine(30, { inspectionWaitSeconds: 0.05 });
  const pidFile = join(temporaryFolder(), "pid");
  const first = engine.inspect({ act: "waitForFile", pidFile });
  const busy = { reason: "busy", status: 503, retryAfterSeconds: 5 };
  await Promise.all([1, 2].map(() => expect(engine.inspect({ act: "tell" })).rejects.toMatchObject(busy)));
  writeFileSync(pidFile, "");
  await first;
  await expect(engine.inspect({ act: "tell" })).resolves.toBeUndefined();
});

it("reports a crash as a crash, and goes on in a new process", async () => {
  const engine = unrulyEngine();
  await expect(engine.run({ act: "crash" })).rejects.toMatchObject({
    name: "Error",
    message: expect.stringMatching(/SIGKILL/),
  });
  expect((await engine.run({ act: "tell" })).pid).toBeGreaterThan(0);
});

it("runs once more without the native PDFium after a fault in native code, and only then", async () => {
  const [pdfium, crashes] = [{ forMainThread: "a", forSecondThread: "b" }, []];
  const engine = unrulyEngine(30, { programs: { gs: "gs", pdfium }, onCrash: ({ message }) => crashes.push(message) });
  expect((await engine.run({ act: "faultInPdfium" })).programs).toEqual({ gs: "gs" });
  expect(crashes).toEqual([expect.stringMatching(/SIGTRAP/)]);
  await expect(engine.run({ act: "fault" })).rejects.toThrow(/SIGTRAP/);
  await expect(engine.run({ act: "killInPdfium" })).rejects.toThrow(/SIGKILL/);
});

it("keeps the result of a process that a run has left busy, and gives it no more work", async () => {
  const engine = unrulyEngine();
  const { pid } = await engine.run({ act: "leaveBusy" });
  expect((await engine.run({ act: "tell" })).pid).not.toBe(pid);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

it("takes an end for lack of heap as the file's cost, and not as a crash", async () => {
  await expect(unrulyEngine().run({ act: "abort" })).rejects.toMatchObject({ reason: "too_costly" });
});

onLinux("stops a job that outgrows its memory, and names the limit", async () => {
  const run = unrulyEngine().run({ act: "hoard" });
  await expect(run).rejects.toMatchObject({ reason: "too_costly", message: expect.stringMatching(/200 MB/) });
});

onLinux.each(["hang", "startUnreported"])("stops a job at %s, with its programs and plain files", async (act) => {
  const [engine, pidFile] = [unrulyEngine(1), join(temporaryFolder(), "pid")];
  await expect.poll(() => engine.run({ act: "tell" }), { timeout: 20_000 }).toBeTruthy();
  await expect(engine.run({ act, pidFile })).rejects.toMatchObject({
    reason: "too_costly",
    message: expect.stringMatching(/1 second/),
  });
  await expect.poll(() => isRunning(readFileSync(pidFile, "utf8")), { timeout: 10_000 }).toBe(false);
  await expect.poll(() => readdirSync(engine.scratch), { timeout: 10_000 }).toEqual([]);
});

onLinux("says in which step and on which file it stopped a job", async () => {
  await expect(unrulyEngine().run({ act: "tell" }, { act: "hoard" })).rejects.toMatchObject({
    reason: "too_costly",
    field: "steps[1]",
    message: expect.stringMatching(/^steps\[1\] \(compress-pdf\), on "report.pdf": .*200 MB/),
  });
});

it("gives the last fallback of a job that overruns, and goes on in a new process", async () => {
  const engine = unrulyEngine(1);
  const tell = () => engine.run({ act: "tell" });
  await expect.poll(tell, { timeout: 20_000 }).toBeTruthy();
  const { pid } = await tell();
  expect(await engine.run({ act: "stall" })).toEqual({ pid, fallback: "last" });
  await expect.poll(async () => (await tell()).pid, { timeout: 20_000 }).not.toBe(pid);
});

it("settles for an early step's fallback in time for the later steps", async () => {
  const later = Array(19).fill({ act: "tell" });
  expect(await unrulyEngine(30).run({ act: "stall" }, ...later)).toHaveProperty("environment");
});

it("runs OCR in processes of its own, with more memory, and ends one that is idle", async () => {
  const engine = unrulyEngine(30, { ocrWorkers: 1, ocrIdleSeconds: 0.05 });
  const pidFile = join(temporaryFolder(), "pid");
  const reading = engine.run({ operation: "ocr-pdf", act: "waitForFile", pidFile });
  const other = await engine.run({ act: "tell" });
  writeFileSync(pidFile, "");
  const { pid, heapOption } = await reading;
  expect([other.heapOption, heapOption]).toEqual(["--max-old-space-size=200", "--max-old-space-size=1800"]);
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
  expect((await engine.run({ act: "tell" })).pid).toBe(other.pid);
});

const runInPrivate = (path, args, more = {}) =>
  withPrivateFolder((folder) => runProgram(path, { args, folder, deadline: Date.now() + 20_000, ...more }));

it("runs a program with no shell and no environment but its private folder", async () => {
  expect(String((await runInPrivate("/bin/echo", ["$(id); *"])).stdout)).toBe("$(id); *\n");
  expect(String((await runInPrivate("/usr/bin/env", [])).stdout)).toMatch(/^TMPDIR=.*filemill-\w+\n$/);
});

it("kills a program's whole group at the deadline, or when it prints too much", async () => {
  // The answer comes only once the pipe is closed, which the background sleep holds too.
  const late = await runInPrivate("/bin/sh", ["-c", "/bin/sleep 100 & wait"], { deadline: Date.now() + 200 });
  expect(late).toMatchObject({ status: null, stopped: "deadline" });
  expect((await runInPrivate("/usr/bin/yes", [], { maxOutputBytes: 1000 })).stopped).toBe("output_limit");
});
