// Stands in for the engine's process, and does what the step's options name.
import { spawn } from "node:child_process";
import { existsSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";

const hoard = [];
const answer = (output) => process.send({ kind: "done", output });

let made = 0;
/** The output of a run that made one file, which holds these facts. */
function outputOf({ folder, totals }, facts) {
  const [path, text] = [`${folder}/${process.pid}-${made++}`, JSON.stringify({ pid: process.pid, ...facts })];
  writeFileSync(path, text);
  return { files: [{ path, format: "pdf", bytes: text.length, notes: [] }], notes: [], totals };
}

const acts = {
  tell: (_, run) =>
    answer(run ? outputOf(run, { environment: Object.keys(process.env), heapOption: process.execArgv[0] }) : 1),
  crash: () => process.kill(process.pid, "SIGKILL"),
  fault() {
    // Any core dump then goes with the private folder.
    process.chdir(tmpdir());
    process.kill(process.pid, "SIGTRAP");
  },
  faultInPdfium: (_, run) => (run.programs.pdfium ? acts.fault() : answer(outputOf(run, { programs: run.programs }))),
  killInPdfium: (path, run) => (run.programs.pdfium ? acts.crash() : acts.tell(path, run)),
  leaveBusy: (path, run) => process.send({ kind: "spent" }, () => acts.tell(path, run)),
  hoard: () => setInterval(() => hoard.length < 40 && hoard.push(Buffer.alloc(10_000_000, 1))),
  waitForFile: (path, run) => (existsSync(path) ? acts.tell(path, run) : setTimeout(acts.waitForFile, 10, path, run)),
  abort() {
    writeSync(2, "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory");
    process.exit(134);
  },
  stall(_, run) {
    for (const fallback of ["first", "last"]) process.send({ kind: "fallback", output: outputOf(run, { fallback }) });
  },
  startUnreported(pidFile) {
    writeFileSync(pidFile, String(spawn("/bin/sleep", ["30"], { detached: true, stdio: "ignore" }).pid));
  },
  hangUnreported(pidFile) {
    acts.startUnreported(pidFile);
    for (const until = Date.now() + 30_000; Date.now() < until; );
  },
  hang(pidFile) {
    const { pid } = spawn("/bin/sleep", ["30"], { detached: true, stdio: "ignore" });
    writeFileSync(`${tmpdir()}/plain.pdf`, "secret");
    writeFileSync(pidFile, String(pid));
    process.send({ kind: "program", group: pid, running: true }, () => {
      for (const until = Date.now() + 30_000; Date.now() < until; );
    });
  },
};
process.on("message", ({ run, inspection }) => {
  const { act, pidFile } = (run?.step ?? inspection.steps[0]).options;
  acts[act](pidFile, run);
});
