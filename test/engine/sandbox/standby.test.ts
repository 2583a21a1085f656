import { readFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { samplePdf } from "../../../lib/cli/doctor/samples.ts";
import { sandboxedEngine } from "../../../lib/engine/sandbox/sandboxed-engine.ts";
import { sandboxEntry } from "../../../lib/local/local-engine.ts";
import { programs, withJob } from "../../support/engine.ts";
import { descendantsOf, isAsleep, isRunning } from "../../support/processes.ts";
import { gradientPng } from "../../support/samples.ts";

/** It has a picture, so Ghostscript draws it for the proof. */
const PDF = await samplePdf();
const PATIENCE = { timeout: 20_000 };

const ghostscripts = () => descendantsOf(process.pid).flatMap(({ pid, name }) => (name === "gs" ? [pid] : []));

function startEngine() {
  const limits = { inspectors: 0, workers: 1, seconds: 600, memoryMb: 1024 };
  const engine = sandboxedEngine({ entry: sandboxEntry(), programs, ...limits });
  onTestFinished(engine.close);
  const run = (operation, bytes) =>
    withJob(operation, bytes, {}, async (job) => readFileSync((await engine.run(job)).download.path));
  // The last run's Ghostscript may still be dying, but it never sleeps again.
  const standby = () => vi.waitUntil(() => ghostscripts().find(isAsleep), PATIENCE);
  return { engine, run, standby };
}

const onLinux = it.runIf(process.platform === "linux" && programs.gs);

onLinux("an idle sandbox starts a Ghostscript that serves one run, and ends with the sandbox", async () => {
  const { engine, run, standby } = startEngine();
  const first = await run("compress-pdf", PDF);
  const waiting = await standby();
  expect((await run("compress-pdf", PDF)).equals(first)).toBe(true);
  await expect.poll(() => isRunning(waiting), PATIENCE).toBe(false);
  const next = await standby();
  await engine.close();
  await expect.poll(() => isRunning(next), PATIENCE).toBe(false);
});

onLinux("a Ghostscript that died while it waited is replaced, and one that is not needed is ended", async () => {
  const { run, standby } = startEngine();
  const first = await run("compress-pdf", PDF);
  const killed = await standby();
  process.kill(killed, "SIGKILL");
  await expect.poll(ghostscripts, PATIENCE).not.toContain(killed);
  expect((await run("compress-pdf", PDF)).equals(first)).toBe(true);
  await standby();
  await run("image-to-webp", await gradientPng());
  await expect.poll(ghostscripts, PATIENCE).toEqual([]);
});
