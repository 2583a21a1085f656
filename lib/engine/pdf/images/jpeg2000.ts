import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Workbench } from "../../job.ts";
import { runProgram, withPrivateFolder } from "../../programs/run-program.ts";
import { Unreadable } from "../faults.ts";
import { unwrap } from "../file/filters.ts";
import { dictOf, streamOf } from "../file/objects.ts";
import { writePdf } from "../file/write.ts";
import type { Picture } from "./picture.ts";
import type { Raster } from "./raster.ts";

/** The decoder holds four bytes a sample, more than once. */
const MAX_SAMPLES = 60_000_000;
const CODESTREAM_START = Buffer.from("ff4fff51", "hex");
/** Unsigned. Ghostscript gets the levels of other depths wrong. */
const SAFE_DEPTHS = [8, 16];
const OUTPUTS = new Map([
  [1, { space: "DeviceGray", device: "pgmraw" }],
  [3, { space: "DeviceRGB", device: "ppmraw" }],
  [4, { space: "DeviceCMYK", device: "pamcmyk32" }],
]);

/** sharp has no JPEG 2000 decoder, so Ghostscript draws the picture alone, a pixel to a sample, in device colour. */
export async function decodeJpeg2000(picture: Picture, { programs: { gs }, deadline }: Workbench): Promise<Raster> {
  const { stream, width, height, channels } = picture;
  const { data } = unwrap(stream);
  const output = OUTPUTS.get(channels);
  const samples = width * height * channels;
  if (!gs || !output || samples > MAX_SAMPLES || !isPlain(picture, data)) throw new Unreadable("an odd JPEG 2000");

  const entries = { Width: width, Height: height, ColorSpace: output.space, BitsPerComponent: 8 };
  const image = streamOf(data, { Subtype: "Image", Filter: "JPXDecode", ...entries });
  return withPrivateFolder(async (folder) => {
    await writeFile(join(folder, "in.pdf"), pageShowing(image, width, height));
    const args = ["-q", "-dSAFER", "-dPDFSTOPONERROR", "-dUseFastColor", "-r72", `-sDEVICE=${output.device}`];
    const { status, stdout, stderr } = await runProgram(gs, {
      args: [...args, "-o", "out", "in.pdf"],
      folder,
      deadline,
    });
    const drawn = status === 0 && stdout.length + stderr.length === 0 ? await readFile(join(folder, "out")) : undefined;
    if (!drawn || drawn.length < samples) throw new Unreadable("a JPEG 2000 cannot be decoded");
    return { width, height, channels, data: drawn.subarray(-samples) };
  });
}

/** As large as declared, with no alpha channel and no palette. */
function isPlain({ stream, width, height, channels, isRemapped }: Picture, data: Buffer): boolean {
  const start = data.indexOf(CODESTREAM_START);
  // Ghostscript misreads a codestream with no boxes around it, and the proof, which it draws, would agree.
  if (start <= 0 || isRemapped || stream.number("SMaskInData") || data.subarray(0, start).includes("pclr"))
    return false;
  const isSized = data.readUInt32BE(start + 8) === width && data.readUInt32BE(start + 12) === height;
  const depths = new Set(Array.from({ length: channels }, (_, channel) => data[start + 42 + 3 * channel]));
  const hasSafeDepth = SAFE_DEPTHS.some((depth) => depths.size === 1 && depths.has(depth - 1));
  return isSized && hasSafeDepth && data.readUInt16BE(start + 40) === channels;
}

function pageShowing(image: ReturnType<typeof streamOf>, width: number, height: number): Buffer {
  const tree = dictOf({ Type: "Pages", Count: 1 });
  const page = dictOf({
    Type: "Page",
    Parent: tree,
    MediaBox: [0, 0, width, height],
    Resources: dictOf({ XObject: dictOf({ I: image }) }),
    Contents: streamOf(Buffer.from(`${width} 0 0 ${height} 0 0 cm/I Do`)),
  });
  const catalog = dictOf({ Type: "Catalog", Pages: tree.set("Kids", [page]) });
  for (const dict of [tree, page, catalog]) dict.indirect = true;
  return writePdf({ version: "1.7", trailer: dictOf({ Root: catalog }), catalog, damaged: false });
}
