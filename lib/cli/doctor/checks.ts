import { randomUUID } from "node:crypto";
import { buffer, text } from "node:stream/consumers";
import { fileTypeFromBuffer, supportedMimeTypes } from "file-type";
import { type FilemillClient, FilemillError } from "../../client/index.ts";
import { DEFAULT_FILE_BYTES } from "../../contract/ceilings.ts";
import { FORMATS, type Format } from "../../contract/formats.ts";
import { inspectionSchema } from "../../contract/inspection.ts";
import { givenBy, OPERATION_NAMES, OPERATIONS, takes } from "../../contract/operations.ts";
import { parseOperation, parseSteps } from "../../contract/parse-steps.ts";
import { totalBytes } from "../../contract/sizes.ts";
import { byteSize, oneOf, quoted } from "../../contract/wording.ts";
import type { Programs } from "../../engine/programs/locate.ts";
import { canLoad } from "../../engine/programs/pdfium/native.ts";
import { runProgram, withPrivateFolder } from "../../engine/programs/run-program.ts";
import { INSTALL_COMMAND } from "../ensure-programs.ts";
import type { InstalledOcr } from "../ocr/find.ts";
import { inMemory, type OpenableFile, type Processor } from "../processors.ts";
import { largePdf, sampleImage, samplePdf, typedPdf } from "./samples.ts";

/** `run` gives what it found, or rejects with what is wrong. */
export interface Check {
  name: string;
  run(): Promise<string>;
  /** If this fails, the checks after it can only fail the same way. */
  isPrerequisite?: boolean;
}

/** All but `ocr-pdf`, which would find nothing to read in these samples. */
export function operationChecks(processor: Processor, signal: () => AbortSignal): Check[] {
  return OPERATION_NAMES.filter((operation) => operation !== "ocr-pdf").map((operation) => ({
    name: operation,
    async run() {
      const step = parseOperation(new Map([["operation", operation]]));
      const format = takes(operation, "pdf") ? "pdf" : "jpeg";
      const inputs = [await sampleIn(format)];
      // A picture among the PDFs shows that their worker can decode one.
      if (OPERATIONS[operation].arity === "all") inputs.push(await sampleIn("jpeg"));
      const work = { steps: [step], inputs, unpacks: true };
      const bytes = await processor.process(work, { signal: signal() }, async ({ files }) => {
        for (const file of files) await requireFormat(file, givenBy(step, format));
        return totalBytes(files);
      });
      if (OPERATIONS[operation].shrinks && bytes >= totalBytes(inputs)) throw new Error("The sample did not shrink.");
      return `${byteSize(totalBytes(inputs))} to ${byteSize(bytes)}`;
    },
  }));
}

const SENTENCE = "These words were read from a picture";
const DRAW_READ_AND_EXTRACT = [
  { operation: "convert-pdf", format: "png" },
  { operation: "ocr-pdf" },
  { operation: "convert-pdf", format: "text" },
];

export function ocrCheck(processor: Processor, signal: () => AbortSignal): Check {
  return {
    name: "ocr-pdf",
    async run() {
      const steps = parseSteps(JSON.stringify(DRAW_READ_AND_EXTRACT));
      const work = { steps, inputs: [inMemory("sample", "pdf", await typedPdf(SENTENCE))], unpacks: true };
      const found = await processor.process(work, { signal: signal() }, async ({ files: [file] }) =>
        file ? (await text(file.open())).trim() : "",
      );
      if (found !== SENTENCE) throw new Error(`It read ${quoted(found)} in a picture of ${quoted(SENTENCE)}.`);
      return "reads a picture of a sentence";
    },
  };
}

export function ocrEngineCheck(ocr: Promise<InstalledOcr>): Check {
  return {
    name: "OCR engine",
    async run() {
      const { engine, languages } = await ocr;
      return `Tesseract ${await versionAt(engine.tesseract)}, for ${languages.join(", ")}`;
    },
  };
}

/** The PDF has two pages, so that there is something to split. */
const sampleIn = async (format: "pdf" | "jpeg") =>
  inMemory("sample", format, await (format === "pdf" ? samplePdf({ pages: 2 }) : sampleImage()));

/** By its bytes, where the format has a signature or a schema. */
async function requireFormat({ format, open }: OpenableFile, wanted: Format[]): Promise<void> {
  const { label, mediaType } = FORMATS[format];
  if (!wanted.includes(format))
    throw new Error(`The result is ${label}, not ${oneOf(wanted.map((each) => FORMATS[each].label))}.`);
  const bytes = await buffer(open());
  const isAsSaid =
    format === "json"
      ? inspectionSchema.safeParse(JSON.parse(bytes.toString())).success
      : !supportedMimeTypes.has(mediaType) || (await fileTypeFromBuffer(bytes))?.mime === mediaType;
  if (!isAsSaid) throw new Error(`The result is said to be ${label}, but its bytes are not.`);
}

async function versionAt(path: string | undefined): Promise<string> {
  if (!path) throw new Error(`It is not installed. Install micromamba, or run: ${INSTALL_COMMAND}`);
  const deadline = Date.now() + 10_000;
  const { status, stdout, stderr } = await withPrivateFolder((folder) =>
    runProgram(path, { args: ["--version"], folder, deadline }),
  );
  if (status !== 0) throw new Error(`${path} does not run: ${stderr}`);
  return `${/\d[\d.]+/.exec(String(stdout))?.[0]} at ${path}`;
}

export function installationChecks(programs: Programs): Check[] {
  const { pdfium } = programs;
  const caveat = programs.gsDamagesPdfs ? "; this release damages PDFs, so it only draws pages" : "";
  return [
    { name: "Node", run: async () => process.versions.node },
    { name: "Ghostscript", run: async () => (await versionAt(programs.gs)) + caveat },
    { name: "qpdf", run: () => versionAt(programs.qpdf) },
    {
      name: "PDFium",
      run: async () =>
        pdfium && canLoad(pdfium) ? `native, at ${pdfium.forMainThread}` : "WebAssembly, which is slower",
    },
    {
      name: "SQLite",
      async run() {
        const { openDatabase } = await import("../../local/database.ts");
        await withPrivateFolder(async (folder) => openDatabase(folder).close());
        return "opens a database";
      },
    },
  ];
}

export function healthCheck(client: FilemillClient): Check {
  return {
    name: "health",
    isPrerequisite: true,
    async run() {
      const { version, maxDirectBytes } = await client.health({ retries: 3, patienceSeconds: 10 });
      return `version ${version}, up to ${byteSize(maxDirectBytes)} in one request`;
    },
  };
}

export function deploymentChecks(client: FilemillClient, signal: () => AbortSignal): Check[] {
  const refusedAs = (reason: string, request: Promise<unknown>, otherwise: string) =>
    request.then(
      () => Promise.reject(new Error(otherwise)),
      (error) => (error instanceof FilemillError && error.reason === reason ? undefined : Promise.reject(error)),
    );
  return [
    {
      name: "task rules",
      async run() {
        const [file, options] = [await sampleImage(), { idempotencyKey: randomUUID(), signal: signal() }];
        const task = await client.create(file, { operation: "image-to-webp" }, options);
        const replay = await client.create(file, { operation: "image-to-webp" }, options);
        if (replay.taskId !== task.taskId) throw new Error("A repeated Idempotency-Key made a second task.");
        await refusedAs(
          "invalid_token",
          client.status({ ...task, accessToken: "wrong" }, options),
          "A wrong token was accepted.",
        );
        await client.delete(task, options);
        await refusedAs("unknown_task", client.status(task, options), "A deleted task is still there.");
        return "replay, access token and delete";
      },
    },
    {
      name: "20 MB",
      async run() {
        const [file, options] = [await largePdf(DEFAULT_FILE_BYTES), { signal: signal() }];
        const task = await client.create(file, { operation: "compress-pdf" }, options);
        await client.wait(task, options);
        const { bytes } = await client.download(task, options);
        await client.delete(task, options);
        if (bytes.length < file.length * 0.99) throw new Error(`Only ${byteSize(bytes.length)} came back.`);
        const route = file.length > (await client.health(options)).maxDirectBytes ? "in two steps" : "in one request";
        return `up ${route}, and down with the right checksum`;
      },
    },
  ];
}
