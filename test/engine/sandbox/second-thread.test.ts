import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { sandboxedEngine } from "../../../lib/engine/sandbox/sandboxed-engine.ts";
import { sandboxEntry } from "../../../lib/local/local-engine.ts";
import { packagePath } from "../../../lib/package-path.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import { processed, programs, withJob } from "../../support/engine.ts";
import { temporaryFolder } from "../../support/service.ts";

/** What `main` resolves to, in a process that has a second thread. Its `job` does as its input says. */
function withSecondThread(main: string) {
  const contents = `
    import { isMainThread } from "node:worker_threads";
    import { allowSecondThread, isSecondThreadBusy, onEitherThread, serveJobs } from "./lib/engine/second-thread.ts";
    const flags = () => new Int32Array(new SharedArrayBuffer(4));
    const until = (flag) => Atomics.wait(flag, 0, 0, 20_000);
    const job = onEitherThread("job", ({ sets, awaits, act }) => {
      if (sets) Atomics.store(sets, 0, 1), Atomics.notify(sets, 0);
      if (awaits) until(awaits);
      if (act === "throw") throw new RangeError("as asked");
      if (act === "exit" && !isMainThread) process.exit(1);
      while (act === "spin");
      return isMainThread ? "main" : "second";
    });
    if (isMainThread) {
      allowSecondThread(new URL(import.meta.url));
      console.log(JSON.stringify(await (async () => { ${main} })()));
      process.exit();
    } else serveJobs();`;
  const outfile = join(temporaryFolder(), "program.mjs");
  buildSync({
    stdin: { contents, resolveDir: packagePath(".") },
    bundle: true,
    format: "esm",
    platform: "node",
    outfile,
  });
  return JSON.parse(execFileSync(process.execPath, [outfile], { encoding: "utf8" }));
}

it("gives the first job to the second thread, and has an idle main thread take the one that waits", () => {
  const main = "const flag = flags(); return Promise.all([job({ awaits: flag }), job({ sets: flag })]);";
  expect(withSecondThread(main)).toEqual(["second", "main"]);
});

it("gives a job's error with its class, and finishes the jobs of a thread that died", () => {
  const main = `
    const isSameError = await job({ act: "throw" }).catch((error) => error instanceof RangeError);
    return [isSameError, await job({}), await job({ act: "exit" }), await job({})];`;
  expect(withSecondThread(main)).toEqual([true, "second", "main", "main"]);
});

it("says whether a run has left the second thread at work", () => {
  const main = `
    await job({});
    const [afterJob, begun] = [isSecondThreadBusy(), flags()];
    void job({ sets: begun, act: "spin" });
    until(begun);
    return [afterJob, isSecondThreadBusy()];`;
  expect(withSecondThread(main)).toEqual([false, true]);
});

it.each([
  ["in WebAssembly", undefined],
  ["as this machine has it", programs.pdfium],
  ["that only the main thread can load", programs.pdfium && { ...programs.pdfium, forSecondThread: "/missing.so" }],
  ["that no thread can load", { forMainThread: "/missing.so", forSecondThread: "/missing.so" }],
])("compresses a PDF to the same bytes on two threads as on one, with PDFium %s", async (_, pdfium) => {
  const lines = (page) => Array.from({ length: 60 }, (_, row) => line(`Row ${row * row} of page ${page}`)).join("\n");
  const report = pdfWith((pdf) => {
    for (let page = 1; page <= 12; page++) pdf.page(lines(page));
  });
  const limits = { inspectors: 0, workers: 1, seconds: 600, memoryMb: 1024 };
  const engine = sandboxedEngine({ entry: sandboxEntry(), programs: { pdfium }, ...limits });
  onTestFinished(engine.close);
  const [onOne, onTwo] = await Promise.all([
    processed("compress-pdf", report, {}, { programs: {} }),
    withJob("compress-pdf", report, {}, async (job) => readFileSync((await engine.run(job)).download.path)),
  ]);
  expect(onTwo.length).toBeLessThan(report.length / 2);
  expect(onTwo.equals(onOne.bytes)).toBe(true);
});
