import sharp from "sharp";
import { describe, expect, it } from "vitest";
import { detectFormat } from "../../lib/engine/detect.ts";
import { damagesPdfs } from "../../lib/engine/programs/locate.ts";
import { screenBytes } from "../../lib/engine/screen.ts";
import { gradientPng } from "../support/samples.ts";

const latin1 = (text) => Buffer.from(text, "latin1");

describe("detectFormat", () => {
  it.each(["jpeg", "png", "webp", "gif", "avif", "tiff"])("knows %s by its bytes", async (format) => {
    const bytes = await sharp(await gradientPng())
      .toFormat(format, format === "tiff" ? { compression: "none" } : {})
      .toBuffer();
    expect(await detectFormat(bytes, "convert-image", "image/png")).toBe(format);
  });

  it.each(["\xef\xbb\xbf", "BMW dealer notice\r\n", "<?xml version='1.0'?>\n", "\0\0\0\0"])(
    "finds a PDF behind %j",
    async (preamble) => {
      expect(await detectFormat(latin1(`${preamble}%PDF-1.4\n`), "compress-pdf", "application/x-pdf")).toBe("pdf");
    },
  );

  it.each([
    ["PostScript", "\x04%!PS-Adobe-3.0\n%PDF-1.4"],
    ["PostScript", "@PJL ENTER LANGUAGE=POSTSCRIPT\n%!PS\n% %PDF-1.4"],
    ["ZIP", `PK\x03\x04${"\0".repeat(26)}%PDF-1.4`],
    ["SVG", '<?xml version="1.0"?>\n<svg xmlns="x"></svg>'],
  ])("refuses %s by name", async (name, text) => {
    await expect(detectFormat(latin1(text), "compress-pdf")).rejects.toMatchObject({
      status: 415,
      message: expect.stringContaining(name),
    });
  });
});

describe("screenBytes", () => {
  const sentence = "This program cannot be run in DOS mode";
  const windowsProgram = Buffer.alloc(256);
  windowsProgram.write("MZ");
  windowsProgram.writeUInt32LE(128, 0x3c);
  windowsProgram.write(sentence, 0x4e);
  windowsProgram.write("PE", 128);

  it("finds a program, alone or appended", () => {
    for (const bytes of [
      windowsProgram,
      latin1("\x7fELF".padEnd(99, "\0")),
      Buffer.concat([Buffer.alloc(999), windowsProgram]),
    ]) {
      expect(() => screenBytes(bytes)).toThrow(/executable/);
    }
  });

  it("lets a document talk about programs", () => {
    expect(() => screenBytes(latin1(`MZ files say ${" ".repeat(200)} ${sentence}`))).not.toThrow();
  });
});

it("knows the Ghostscript releases that damage PDFs", () => {
  const releases = ["9.56.1", "10.00.0", "10.01.2", "10.02.0", "10.02.1", "10.05.1", "10.06.0", "10.08.0"];
  expect(releases.filter(damagesPdfs)).toEqual(["10.00.0", "10.01.2", "10.02.0", "10.06.0"]);
});
