// The plainest inputs, for tests of everything but the engine.
import { randomBytes } from "node:crypto";
import { PDFDocument, StandardFonts } from "pdf-lib";
import sharp from "sharp";
import { attachAsItIs } from "../../lib/cli/doctor/samples.ts";

export async function textPdf({ text = "Quarterly figures", pages = 1, attachment = undefined } = {}) {
  const document = await PDFDocument.create({ updateMetadata: false });
  const font = await document.embedFont(StandardFonts.Helvetica);
  for (let page = 1; page <= pages; page++) document.addPage().drawText(`${text} ${page}`, { x: 72, y: 700, font });
  if (attachment) await document.attach(attachment, "attached.bin");
  return Buffer.from(await document.save({ useObjectStreams: false }));
}

/** Exactly this large, and mostly noise, so it cannot shrink. */
export async function pdfOfSize(size: number) {
  const document = await PDFDocument.load(await textPdf(), { updateMetadata: false });
  attachAsItIs(document, randomBytes(size - 2000));
  const bytes = await document.save({ useObjectStreams: false });
  return Buffer.concat([bytes, Buffer.alloc(size - bytes.length, "\n")]);
}

export function gradientPng(width = 64, height = 48) {
  const pixels = Buffer.alloc(width * height * 3);
  for (let at = 0; at < width * height; at++) pixels.set([(at % width) * 3, (at / width) * 4, 160], at * 3);
  return sharp(pixels, { raw: { width, height, channels: 3 } })
    .png({ compressionLevel: 0 })
    .toBuffer();
}

export const antivirusTestString = () =>
  Buffer.from(["X5O!P%@AP[4\\PZX54(P^)7CC)7}$EICAR", "STANDARD", "ANTIVIRUS-TEST-FILE!$H+H*"].join("-"));
