import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import type { Bytes } from "../bytes.ts";
import { writeBytes } from "../files.ts";
import { AS_SHOWN } from "./ghostscript.ts";
import { newPrivateFolder, removeFolder, runProgram, timerFor } from "./run-program.ts";

/** Each side of a drawing is reduced this many times, by averaging. */
export const REDUCTION = 3;

const DEVICE = ["-sDEVICE=tiffscaled24", "-sCompression=none", "-dMaxStripSize=0", `-dDownScaleFactor=${REDUCTION}`];
/** The reduction smooths all pictures alike. Smoothing those that ask for it beforehand is several times slower. */
const LOOK = [...AS_SHOWN, "-dUseFastColor", "-dGridFitTT=0", "-dUseCropBox", "-dInterpolateControl=0"];
const FILES = ["--permit-file-read=in*.pdf", "-o", "page%09d"];
/** Runs each line of input as it comes. Given `-` for a file, Ghostscript would first wait for the input's end. */
const OBEY_INPUT = "{ (%stdin) (r) file 65535 string readline not { quit } if cvx exec } loop";
/** Ghostscript fits strokes to whole pixels only if it starts at a screen's resolution, which `-r` would then fix. */
const AS_ON_A_SCREEN = "true setstrokeadjust";
const ARGS = ["-q", "-dSAFER", ...DEVICE, ...LOOK, ...FILES, "-c", AS_ON_A_SCREEN, OBEY_INPUT];

/** The pages to draw, and at what resolution before they are reduced. `indices` count from 0 and must be ascending. */
export interface PageSample {
  indices: number[];
  dpi: number;
}

/**
 * A Ghostscript that starts at once, and then draws one PDF after another. Starting takes as long as drawing a page.
 * Give it only PDFs that the engine or qpdf wrote, and only those of one task.
 */
export class GhostscriptDrawer {
  readonly gs: string;
  hasEnded = false;
  private readonly folder = newPrivateFolder();
  private readonly commands = new PassThrough();
  private readonly stop = new AbortController();
  /** Printed twice over after each PDF. Random, since a document can make Ghostscript print text. */
  private readonly mark = randomUUID();
  private readonly exited: Promise<void>;
  private drawn = 0;
  /** Set while Ghostscript may be at work. */
  private finish?: (isDone: boolean) => void;

  constructor(gs: string) {
    this.gs = gs;
    const { folder, commands, stop } = this;
    // An error report may quote the command, but that has the mark only once.
    const done = this.mark.repeat(2);
    let printed = "";
    const onOutput = (chunk: Buffer) => {
      printed = printed.slice(1 - done.length) + chunk.toString("latin1");
      if (printed.includes(done)) this.finish?.(true);
    };
    const onExit = () => {
      this.hasEnded = true;
      this.finish?.(false);
    };
    const invocation = { args: ARGS, folder, deadline: Infinity, stdin: commands, onOutput, signal: stop.signal };
    this.exited = runProgram(gs, invocation).then(onExit, onExit);
  }

  /** Uncompressed single-strip RGB TIFFs. Undefined if any page is missing at the deadline. One call at a time. */
  async draw(pdf: Bytes, { indices, dpi }: PageSample, deadline: number): Promise<Buffer[] | undefined> {
    if (this.hasEnded) return undefined;
    // A new name each time, since Ghostscript tells fonts apart by their file's name.
    const name = `in${++this.drawn}.pdf`;
    writeBytes(join(this.folder, name), pdf);
    const [resolution, pages] = [dpi.toFixed(3), indices.map((index) => index + 1)];
    this.commands.write(
      `<< /HWResolution [${resolution} ${resolution}] >> setpagedevice /PageList (${pages}) def ` +
        `(${name}) run (${this.mark}) dup print print flush\n`,
    );
    const timer = timerFor(deadline, () => this.stop.abort());
    const isDone = await new Promise<boolean>((resolve) => {
      this.finish = resolve;
    });
    clearTimeout(timer);
    if (isDone) this.finish = undefined;
    const tiffs = isDone ? this.takePages() : undefined;
    rmSync(join(this.folder, name), { force: true });
    if (tiffs?.length === indices.length) return tiffs;
    // A failure may leave the interpreter in a state that spoils the next PDF.
    await this.end();
    return undefined;
  }

  /** Must be called. Resolves once Ghostscript is killed and can write no more files. */
  async end(): Promise<void> {
    this.hasEnded = true;
    this.stop.abort();
    // One that waits for a command writes nothing, and its exit takes as long as drawing a small page.
    if (this.finish) await this.exited;
    removeFolder(this.folder);
  }

  private takePages(): Buffer[] {
    const names = readdirSync(this.folder).filter((name) => name.startsWith("page"));
    return names.sort().map((name) => {
      const path = join(this.folder, name);
      const tiff = readFileSync(path);
      rmSync(path);
      return tiff;
    });
  }
}
