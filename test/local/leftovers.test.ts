// However Filemill is stopped, no program runs on and no plain file stays.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { samplePdf } from "../../lib/cli/doctor/samples.ts";
import { clearedScratchPrefix } from "../../lib/local/scratch.ts";
import { packagePath } from "../../lib/package-path.ts";
import { diskWorkFolders } from "../../lib/service/disk-work-folders.ts";
import { pdfWith } from "../fixtures/pdf/document.ts";
import { isRunning } from "../support/processes.ts";
import { gradientPng } from "../support/samples.ts";
import { FILEMILL, filemill, launch, startServer } from "../support/server.ts";
import { temporaryFolder } from "../support/service.ts";

/** It has a picture, so the engine draws it to check its result. */
const PDF = await samplePdf();
const PATIENCE = { timeout: 30_000 };

/** Settings under which Ghostscript and qpdf say who they are, and then work for ever. */
function withEndlessPrograms() {
  const [bin, TMPDIR] = [temporaryFolder(), temporaryFolder()];
  const pidFile = join(bin, "pid");
  const script = `#!/bin/sh\n[ "$1" = --version ] && echo 10.08.0 && exit\necho $$ >> ${pidFile}\nexec /bin/sleep 60\n`;
  for (const name of ["gs", "qpdf"]) writeFileSync(join(bin, name), script, { mode: 0o755 });
  return { env: { PATH: bin, FILEMILL_CACHE_DIR: bin, TMPDIR }, pidFile };
}

async function expectNothingLeftAfter(stop, { env, pidFile }) {
  await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), PATIENCE).toMatch(/\d\n/);
  const anyRuns = () => readFileSync(pidFile, "utf8").trim().split("\n").some(isRunning);
  expect([anyRuns(), readdirSync(env.TMPDIR).length > 0]).toEqual([true, true]);
  const ending = await stop();
  await expect.poll(() => [anyRuns(), readdirSync(env.TMPDIR)], PATIENCE).toEqual([false, []]);
  return ending;
}

describe.runIf(process.platform === "linux")("in the middle of a file", () => {
  it.each([
    ["SIGHUP", 129],
    ["SIGTERM", 143],
    ["SIGKILL", null],
  ])("the command leaves nothing after %s", async (signal, status) => {
    const [endless, cwd] = [withEndlessPrograms(), temporaryFolder()];
    writeFileSync(join(cwd, "report.pdf"), PDF);
    const command = launch([...FILEMILL, "compress-pdf", "report.pdf"], { cwd, env: endless.env });
    expect(await expectNothingLeftAfter(() => command.signal(signal), endless)).toMatchObject({ status });
    expect(readdirSync(cwd)).toEqual(["report.pdf"]);
  });

  it("a program that starts after the command was killed ends too", async () => {
    const [endless, cwd] = [withEndlessPrograms(), temporaryFolder()];
    // qpdf starts before this drawing is read, and Ghostscript after it.
    const drawing = pdfWith((pdf) => void pdf.page("9 9 m 99 99 l S\n".repeat(400_000)));
    writeFileSync(join(cwd, "drawing.pdf"), drawing);
    const command = launch([...FILEMILL, "compress-pdf", "drawing.pdf"], { cwd, env: endless.env });
    await expectNothingLeftAfter(() => command.signal("SIGKILL"), endless);
  });

  it("the server leaves nothing after SIGKILL of its group", async () => {
    const endless = withEndlessPrograms();
    const server = await startServer(endless.env);
    await server.client.create(PDF, { operation: "compress-pdf" });
    await expectNothingLeftAfter(() => server.signal("SIGKILL"), endless);
  });

  it.each(["hang", "hangUnreported"])("a stuck sandbox and its program end with their parent: %s", async (act) => {
    const [env, pidFile] = [{ TMPDIR: temporaryFolder(), TSX_DISABLE_CACHE: "1" }, join(temporaryFolder(), "pid")];
    const scratch = temporaryFolder();
    const setup = {
      entry: packagePath("test/engine/sandbox/unruly-child.mjs"),
      scratchPrefix: `${scratch}/`,
      memoryMb: 200,
    };
    const assignment = { run: { step: { options: { act, pidFile } } } };
    const parent = `
      const { startSandbox } = await import("${pathToFileURL(packagePath("lib/engine/sandbox/sandbox.ts"))}");
      startSandbox(${JSON.stringify(setup)}).perform(${JSON.stringify(assignment)}, { killAt: Infinity });`;
    const { signal } = launch([process.execPath, "--import", "tsx", "--input-type=module", "--eval", parent], { env });
    await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), PATIENCE).toMatch(/\d/);
    const program = Number(readFileSync(pidFile, "utf8"));
    const sandbox = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${program}/status`, "utf8"))[1]);
    await signal("SIGKILL");
    await expect
      .poll(() => [isRunning(sandbox), isRunning(program), readdirSync(scratch)], { timeout: 15_000 })
      .toEqual([false, false, []]);
  });
});

it("removes the private work folders of a process that is killed, and not those of its successor", async () => {
  const scratch = temporaryFolder();
  const parent = `
    const { diskWorkFolders } = await import("${pathToFileURL(packagePath("lib/service/disk-work-folders.ts"))}");
    const folders = diskWorkFolders(${JSON.stringify(`${scratch}/`)});
    await (await folders.open()).save([Buffer.from("plain")]);
    console.log((await (await folders.open()).save([Buffer.from("plain")])).path);
    setTimeout(() => {}, 60_000);`;
  const { output, signal } = launch([process.execPath, "--import", "tsx", "--input-type=module", "--eval", parent]);
  await expect.poll(() => output.stdout, PATIENCE).toMatch(/\n/);
  const saved = output.stdout.trim();
  expect([dirname(saved), saved].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  const successor = diskWorkFolders(`${scratch}/`);
  const { path } = await successor.open();
  await signal("SIGKILL");
  await expect.poll(() => readdirSync(scratch), PATIENCE).toEqual([basename(path)]);
  successor.close();
  expect(readdirSync(scratch)).toEqual([]);
});

it("clears at the next start what a dead process left, and keeps what a live one uses", async () => {
  const [TMPDIR, cwd] = [temporaryFolder(), temporaryFolder()];
  vi.stubEnv("TMPDIR", TMPDIR);
  onTestFinished(() => void vi.unstubAllEnvs());
  const live = `${clearedScratchPrefix()}abcdef`;
  const ofServer = `${clearedScratchPrefix("another-folder")}abcdef`;
  vi.unstubAllEnvs();
  const { pid: dead } = spawnSync(process.execPath, ["--version"]);
  const left = [live, ofServer].map((folder) => folder.replace(`-${process.pid}-`, `-${dead}-`));
  for (const folder of [live, ...left]) {
    mkdirSync(folder);
    writeFileSync(join(folder, "input.pdf"), PDF);
  }
  writeFileSync(join(cwd, "sky.png"), await gradientPng());
  expect((await filemill(["image-to-webp", "sky.png"], { cwd, env: { TMPDIR } })).status).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([basename(live)]);
});
