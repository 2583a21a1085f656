// Every call of Ghostscript. Give it only a PDF that the engine or qpdf wrote: a user's file could be PostScript.

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../bytes.ts";
import { passingFileBytes, writeBytes } from "../files.ts";
import type { WorkContext } from "../work-context.ts";
import { runProgram, withPrivateFolder } from "./run-program.ts";

const AS_SHOWN = ["-dPrinted=false", "-dMaxBitmap=100000000"];
const RAW_DEVICES: Record<number, string> = { 1: "pgmraw", 3: "ppmraw", 4: "pamcmyk32" };

/** Images are encoded losslessly, with Flate. */
const PDFWRITE = [
  "-sDEVICE=pdfwrite",
  "-dAutoRotatePages=/None",
  "-dPrinted=false",
  ...["Color", "Gray"].flatMap((kind) => [`-dAutoFilter${kind}Images=false`, `-d${kind}ImageFilter=/FlateEncode`]),
];

const AS_IT_IS = ["-dEmbedAllFonts=false", "-sColorConversionStrategy=LeaveColorUnchanged"];
const ARCHIVAL = [
  "-dPDFA=2",
  "-dPDFACompatibilityPolicy=1",
  "-sColorConversionStrategy=RGB",
  "-dPassThroughJPXImages=false",
  "-dTransferFunctionInfo=/Apply",
  "-dWantsOptionalContent=false",
  // Without these flags, Ghostscript drops what it cannot read, or substitutes glyphs, and still reports success.
  "-dPDFSTOPONERROR",
  "-dPDFNOCIDFALLBACK",
];

interface Call {
  options: string[];
  /** How many files Ghostscript writes, one for each page. By default it writes a single file. */
  pageFiles?: number;
  /** Any message counts as a failure. */
  isStrict?: boolean;
}

/** The files that Ghostscript wrote. Undefined, here and in the functions below, if it is missing or fails. */
async function runAndRead<File>(
  pdf: Bytes,
  { options, pageFiles, isStrict }: Call,
  { programs: { gs }, deadline }: WorkContext,
  read: (path: string) => File,
) {
  if (!gs) return undefined;
  return withPrivateFolder(async (folder) => {
    writeBytes(join(folder, "in.pdf"), pdf);
    const args = ["-q", "-dSAFER", ...options, "-o", pageFiles ? "out%d" : "out1", "in.pdf"];
    const { status, stdout, stderr } = await runProgram(gs, { args, folder, deadline });
    if (status !== 0 || (isStrict && stdout.length + stderr.length > 0)) return undefined;
    return outputsIn(folder, 1, pageFiles ?? 1)?.map(read);
  });
}

/** The paths of `count` output files from number `first` on. Undefined if any is missing. */
function outputsIn(folder: string, first: number, count: number): string[] | undefined {
  const paths = Array.from({ length: count }, (_, index) => join(folder, `out${first + index}`));
  return paths.every(existsSync) ? paths : undefined;
}

const run = (pdf: Bytes, call: Call, context: WorkContext) =>
  runAndRead(pdf, call, context, (path) => readFileSync(path));

const writtenPdf = async (pdf: Bytes, options: string[], context: WorkContext) =>
  (await runAndRead(pdf, { options: [...PDFWRITE, ...options] }, context, passingFileBytes))?.[0];

/** Rewrites the pages, and subsets their fonts. */
export const rewrittenPdf = (pdf: Bytes, context: WorkContext) => writtenPdf(pdf, AS_IT_IS, context);

/** The pages written anew for PDF/A. Ghostscript's own claim of conformance is not to be trusted. */
export const archivalPdf = (pdf: Bytes, context: WorkContext) => writtenPdf(pdf, ARCHIVAL, context);

export const extractedText = async (pdf: Bytes, context: WorkContext) =>
  (await run(pdf, { options: ["-sDEVICE=txtwrite"] }, context))?.[0]?.toString();

/** A one-page PDF as an anti-aliased TIFF of exactly this size. `dpi` is horizontal, then vertical. */
export async function pageAsTiff(
  pdf: Bytes,
  { width, height, dpi }: { width: number; height: number; dpi: number[] },
  context: WorkContext,
) {
  const device = ["-sDEVICE=tiff24nc", "-sCompression=pack", "-dTextAlphaBits=4", "-dGraphicsAlphaBits=4"];
  const size = ["-dFIXEDMEDIA", `-r${dpi.map((each) => each.toFixed(4)).join("x")}`, `-g${width}x${height}`];
  return (await run(pdf, { options: [...device, ...AS_SHOWN, ...size] }, context))?.[0];
}

/** Pages drawn at `dpi` and downsampled by `reduction`. `indices` count from 0 and must be ascending. */
export interface PageSample {
  indices: number[];
  dpi: number;
  reduction: number;
}

function tiffOptions({ indices, dpi, reduction }: PageSample): string[] {
  const device = ["-sDEVICE=tiffscaled24", "-sCompression=none", "-dMaxStripSize=0", `-dDownScaleFactor=${reduction}`];
  const look = [...AS_SHOWN, "-dUseFastColor", "-dGridFitTT=0"];
  const pages = [`-r${dpi.toFixed(3)}`, "-dUseCropBox", `-sPageList=${indices.map((index) => index + 1)}`];
  return [...device, ...look, ...pages];
}

/** Uncompressed single-strip RGB TIFFs. */
export const pagesAsTiffs = (pdf: Bytes, sample: PageSample, context: WorkContext) =>
  run(pdf, { options: tiffOptions(sample), pageFiles: sample.indices.length }, context);

/**
 * Like `pagesAsTiffs` for two PDFs in turn, which saves starting Ghostscript twice. `next` gets the first PDF's pages,
 * and Ghostscript waits until it gives the second PDF, or none. The result is the second PDF's pages.
 */
export async function pagesOfTwoAsTiffs(
  pdf: Bytes,
  next: (tiffs: Buffer[]) => Promise<Bytes | undefined>,
  sample: PageSample,
  { programs: { gs }, deadline }: WorkContext,
): Promise<Buffer[] | undefined> {
  if (!gs) return undefined;
  return withPrivateFolder(async (folder) => {
    const { length } = sample.indices;
    const tiffsFrom = (first: number) => outputsIn(folder, first, length)?.map((path) => readFileSync(path));
    let isRunning = true;
    const answer = async () => {
      const tiffs = tiffsFrom(1);
      const second = tiffs && (await next(tiffs));
      if (!second || !isRunning) return "";
      writeBytes(join(folder, "next.pdf"), second);
      return "go on";
    };
    // Random, since a document can make Ghostscript print text.
    const prompt = randomUUID();
    const wait = `(${prompt}) print flush (%stdin) (r) file read { pop } { quit } ifelse`;
    const args = ["-q", "-dSAFER", ...tiffOptions(sample), "-o", "out%d", "in.pdf", "-c", wait, "-f", "next.pdf"];
    writeBytes(join(folder, "in.pdf"), pdf);
    const { status } = await runProgram(gs, { args, folder, deadline, dialogue: { prompt, answer } }).finally(() => {
      isRunning = false;
    });
    return status === 0 ? tiffsFrom(length + 1) : undefined;
  });
}

/** A one-page PDF as grey, RGB or CMYK samples at 72 dpi, with no colour conversion. */
export async function pageAsSamples(
  pdf: Bytes,
  { width, height, channels }: { width: number; height: number; channels: number },
  context: WorkContext,
) {
  const options = ["-dPDFSTOPONERROR", "-dUseFastColor", "-r72", `-sDEVICE=${RAW_DEVICES[channels]}`];
  const [file] = (await run(pdf, { options, isStrict: true }, context)) ?? [];
  const count = width * height * channels;
  return file && file.length >= count ? file.subarray(-count) : undefined;
}
