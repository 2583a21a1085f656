import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Absolute paths of the programs that this machine has. The engine does what it can without them. */
export interface Programs {
  gs?: string;
  qpdf?: string;
  /** This Ghostscript may draw pages, but its PDF writer is known to damage files. */
  gsDamagesPdfs?: boolean;
  /** Without it, PDFium runs as WebAssembly. */
  pdfium?: NativePdfium;
  ocr?: OcrEngine;
}

/** Two copies of PDFium's shared library. It is not thread-safe, and a process loads each file only once. */
export interface NativePdfium {
  forMainThread: string;
  forSecondThread: string;
}

function pdfiumIn(folder: string): NativePdfium | undefined {
  const copies = {
    forMainThread: join(folder, "lib", "libpdfium.so"),
    forSecondThread: join(folder, "lib", "libpdfium-second.so"),
  };
  const [first, second] = Object.values(copies).map((path) => statSync(path, { throwIfNoEntry: false }));
  // A tool that saves space may have linked the two, and they would then be loaded as one.
  return first && second && first.ino !== second.ino ? copies : undefined;
}

/** Absolute paths of the parts of the OCR engine. */
export interface OcrEngine {
  tesseract: string;
  /** The folder of Tesseract's language files. */
  tessdata: string;
  /** The folder of the `onnxruntime-node` package. */
  runtime: string;
  /** PP-OCR's models, and the recogniser's list of characters. */
  detector: string;
  recogniser: string;
  characters: string;
}

export const ocrEngineIn = (folder: string): OcrEngine => ({
  tesseract: join(folder, "bin", "tesseract"),
  tessdata: join(folder, "share", "tessdata"),
  runtime: join(folder, "node_modules", "onnxruntime-node"),
  detector: join(folder, "models", "detector.onnx"),
  recogniser: join(folder, "models", "recogniser.onnx"),
  characters: join(folder, "models", "characters.txt"),
});

/** The pinned builds in `folder` if it has them, else whatever is on the search path. */
export function locatePrograms(folder: string | undefined, searchPath = process.env.PATH ?? ""): Programs {
  const pinned = (name: string) => (folder ? firstExecutable([join(folder, "bin")], name) : undefined);
  const installed = (name: string) => onSearchPath(searchPath, name);
  const qpdf = pinned("qpdf") ?? installed("qpdf");
  if (folder && pinned("gs")) return { gs: pinned("gs"), qpdf, pdfium: pdfiumIn(folder) };
  const gs = installed("gs");
  const version = gs && outputOf(gs, "--version");
  return version ? { gs, qpdf, gsDamagesPdfs: damagesPdfs(version) } : { qpdf };
}

/** The pinned Tesseract in `folder` if it is there, else a Tesseract 5 or later on the search path. */
export function locateTesseract(
  folder: string | undefined,
  searchPath = process.env.PATH ?? "",
): Pick<OcrEngine, "tesseract" | "tessdata"> | undefined {
  const pinned = folder && ocrEngineIn(folder);
  if (pinned && isExecutable(pinned.tesseract)) return { tesseract: pinned.tesseract, tessdata: pinned.tessdata };
  const tesseract = onSearchPath(searchPath, "tesseract");
  // Before release 5, `--list-langs` does not print the tessdata folder.
  const tessdata = tesseract && /languages in "(.+)"/.exec(outputOf(tesseract, "--list-langs") ?? "")?.[1];
  return tessdata && existsSync(tessdata) ? { tesseract, tessdata } : undefined;
}

export const languagesIn = (tessdata: string) =>
  readdirSync(tessdata).flatMap((name) => /^(\w+)\.traineddata$/.exec(name)?.[1] ?? []);

/** For a deployment, which ships the pinned builds in `folder`. Without Ghostscript or qpdf it is broken, so throw. */
export function requirePrograms(folder: string): Programs {
  const required = (name: string) => requireProgram(folder, name, "Ghostscript");
  return { gs: required("gs"), qpdf: required("qpdf"), pdfium: pdfiumIn(folder) };
}

/** Like `requirePrograms`, for the OCR worker, whose layer has qpdf and no Ghostscript. */
export function requireOcr(folder: string): Programs {
  requireProgram(folder, "tesseract", "OCR");
  const ocr = ocrEngineIn(folder);
  const missing = Object.values(ocr).find((path) => !existsSync(path));
  if (missing) throw new Error(`${missing} is missing. The function needs its OCR layer.`);
  return { qpdf: requireProgram(folder, "qpdf", "OCR"), ocr };
}

function requireProgram(folder: string, name: string, layer: string): string {
  const path = join(folder, "bin", name);
  if (isExecutable(path)) return path;
  throw new Error(`${path} is missing or not executable. The function needs its ${layer} layer.`);
}

export const damagesPdfs = (version: string) => /^10\.(00|01|02\.0|06)\b/.test(version);

function outputOf(program: string, flag: string): string | undefined {
  try {
    return execFileSync(program, [flag], { env: {}, encoding: "utf8", timeout: 5000 }).trim();
  } catch {
    return undefined;
  }
}

const onSearchPath = (searchPath: string, name: string) =>
  firstExecutable(searchPath.split(delimiter).filter(Boolean), name);

function firstExecutable(folders: string[], name: string): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
