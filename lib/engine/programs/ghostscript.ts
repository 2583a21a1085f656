// Single calls of Ghostscript. Give it only a PDF that the engine or qpdf wrote: a user's file could be PostScript.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MB } from "../../contract/ceilings.ts";
import type { Bytes } from "../bytes.ts";
import { passingFileBytes, writeBytes } from "../files.ts";
import type { WorkContext } from "../work-context.ts";
import { runProgram, withPrivateFolder } from "./run-program.ts";

export const AS_SHOWN = ["-dPrinted=false", "-dMaxBitmap=100000000"];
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

const PATIENCE_SECONDS = { least: 15, perMb: 10 };

interface Call {
  options: string[];
  /** Any message counts as a failure. */
  isStrict?: boolean;
}

/** The file that Ghostscript wrote. Undefined, here and in the functions below, if it is missing or fails. */
async function runAndRead<File>(
  pdf: Bytes,
  { options, isStrict }: Call,
  { programs: { gs }, deadline }: WorkContext,
  read: (path: string) => File,
) {
  if (!gs) return undefined;
  return withPrivateFolder(async (folder) => {
    writeBytes(join(folder, "in.pdf"), pdf);
    const args = ["-q", "-dSAFER", ...options, "-o", "out", "in.pdf"];
    const { status, stdout, stderr } = await runProgram(gs, { args, folder, deadline });
    if (status !== 0 || (isStrict && stdout.length + stderr.length > 0)) return undefined;
    const path = join(folder, "out");
    return existsSync(path) ? read(path) : undefined;
  });
}

const run = (pdf: Bytes, call: Call, context: WorkContext) =>
  runAndRead(pdf, call, context, (path) => readFileSync(path));

const writtenPdf = (pdf: Bytes, options: string[], context: WorkContext) =>
  runAndRead(pdf, { options: [...PDFWRITE, ...options] }, context, passingFileBytes);

/** For calls that a task can do without. On a damaged font, Ghostscript's writers can loop for ever. */
function impatient(pdf: Bytes, context: WorkContext): WorkContext {
  const seconds = PATIENCE_SECONDS.least + (PATIENCE_SECONDS.perMb * pdf.length) / MB;
  return { ...context, deadline: Math.min(context.deadline, Date.now() + 1000 * seconds) };
}

/** Rewrites the pages, and subsets their fonts. */
export const rewrittenPdf = (pdf: Bytes, context: WorkContext) => writtenPdf(pdf, AS_IT_IS, impatient(pdf, context));

/** The pages written anew for PDF/A. Ghostscript's own claim of conformance is not to be trusted. */
export const archivalPdf = (pdf: Bytes, context: WorkContext) => writtenPdf(pdf, ARCHIVAL, context);

export const extractedText = async (pdf: Bytes, context: WorkContext) =>
  (await run(pdf, { options: ["-sDEVICE=txtwrite"] }, impatient(pdf, context)))?.toString();

/** A one-page PDF as an anti-aliased TIFF of exactly this size. `dpi` is horizontal, then vertical. */
export function pageAsTiff(
  pdf: Bytes,
  { width, height, dpi }: { width: number; height: number; dpi: number[] },
  context: WorkContext,
) {
  const device = ["-sDEVICE=tiff24nc", "-sCompression=pack", "-dTextAlphaBits=4", "-dGraphicsAlphaBits=4"];
  const size = ["-dFIXEDMEDIA", `-r${dpi.map((each) => each.toFixed(4)).join("x")}`, `-g${width}x${height}`];
  return run(pdf, { options: [...device, ...AS_SHOWN, ...size] }, context);
}

/** A one-page PDF as grey, RGB or CMYK samples at 72 dpi, with no colour conversion. */
export async function pageAsSamples(
  pdf: Bytes,
  { width, height, channels }: { width: number; height: number; channels: number },
  context: WorkContext,
) {
  const options = ["-dPDFSTOPONERROR", "-dUseFastColor", "-r72", `-sDEVICE=${RAW_DEVICES[channels]}`];
  const file = await run(pdf, { options, isStrict: true }, context);
  const count = width * height * channels;
  return file && file.length >= count ? file.subarray(-count) : undefined;
}
