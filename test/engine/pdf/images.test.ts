import sharp from "sharp";
import { expect, test } from "vitest";
import { fidelityAt, LEVELS } from "../../../lib/engine/pdf/compress/fidelity.ts";
import { judgeOf } from "../../../lib/engine/pdf/compress/images/jpeg.ts";
import { decodeJpeg, loadRaster } from "../../../lib/engine/pdf/compress/images/load.ts";
import { pdfImageOf } from "../../../lib/engine/pdf/compress/images/pdf-image.ts";
import { simplified } from "../../../lib/engine/pdf/compress/images/simplify.ts";
import { trellisJpeg } from "../../../lib/engine/pdf/compress/images/trellis-jpeg.ts";
import { streamOf } from "../../../lib/engine/pdf/file/objects.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import { greyJpeg2000 } from "../../fixtures/pdf/jpeg2000.ts";
import { oneBit, painted, photo, smallPrint } from "../../fixtures/pdf/pictures.ts";
import { compressed, drawn, looksTheSame, meanGap, qpdf, structureOf, textOf } from "../../fixtures/pdf/readers.ts";

const GREY = "/ColorSpace /DeviceGray /BitsPerComponent 8";
const PHOTO = photo(900);
const showing = (raster, entries?) => pdfWith((pdf) => pdf.pageOf(pdf.image(raster, entries)));
const PHOTO_PDF = showing(PHOTO);
const asJpeg = async (raster, change = (image) => image) => ({
  ...raster,
  data: await change(sharp(raster.data, { raw: raster }))
    .jpeg({ quality: 95, optimiseCoding: false })
    .toBuffer(),
});
const imagesOf = ({ bytes }) => structureOf(bytes).images;

test.each([
  ["high", 660],
  ["balanced", 432],
  ["strong", 288],
])(
  "%s takes a photograph at 300 dpi to %i pixels, and a second pass changes nothing",
  async (compressionMode, side) => {
    const first = await compressed(PHOTO_PDF, { compressionMode });
    expect(imagesOf(first)).toMatchObject([{ "/Width": side, "/Height": side, "/Filter": "/DCTDecode" }]);
    expect(first.notes[0].message).toContain(`1 image resampled to ${side / 3} dpi`);
    expect(first.bytes.length).toBeLessThan(PHOTO_PDF.length / 10);
    expect(meanGap(drawn(first.bytes), drawn(PHOTO_PDF))).toBeLessThan(7);
    expect((await compressed(first.bytes, { compressionMode })).codes).toEqual(["already_optimal"]);
  },
);

test("each square inch of a JPEG meets the aim, and one hard square does not raise the others' quality", async () => {
  const easy = photo(400);
  const grain = (at) =>
    at % 1200 < 300 && at < 120_000 ? 128 + (PHOTO.data[3 * Math.floor(at / 3)] % 24) : easy.data[at];
  const mixed = { ...easy, data: easy.data.map((_, at) => grain(at)) };
  const judge = await judgeOf(mixed, 100);
  const worstLoss = async (jpeg) => 1 - (await judge((size) => decodeJpeg(jpeg, size, 3)))[0].score;
  const jpeg = await trellisJpeg(mixed, judge, { loss: 0.1, highestPrice: 17, dpi: 100 });
  expect(await worstLoss(jpeg)).toBeLessThanOrEqual(0.1);
  // The library at one quality: either it is larger, or it misses the aim.
  for (const quality of [50, 65, 80]) {
    const other = await sharp(mixed.data, { raw: mixed }).jpeg({ quality, quantisationTable: 3 }).toBuffer();
    expect(other.length > jpeg.length || (await worstLoss(other)) > 0.1).toBe(true);
  }
  expect(await trellisJpeg(mixed, judge, { loss: 0.001, highestPrice: 17, dpi: 100 })).toBeUndefined();
});

test("small print on a photograph stays much truer than at the library's lowest quality", async () => {
  const [print, behind] = [smallPrint(240, 1), photo(240, 1)];
  const raster = { ...behind, data: behind.data.map((value, at) => (print.data[at] ? value / 2 : 220)) };
  const errorOf = async (jpeg) => meanGap(await decodeJpeg(jpeg, raster, 1), raster);
  const own = await trellisJpeg(raster, await judgeOf(raster, 180), { loss: 0.05, highestPrice: 17, dpi: 180 });
  const library = await sharp(raster.data, { raw: raster }).jpeg({ quality: 40, quantisationTable: 3 }).toBuffer();
  expect(await errorOf(own)).toBeLessThan(0.7 * (await errorOf(library)));
});

test("lossless changes no pixel of a JPEG or a deflated picture, and shrinks both", async () => {
  const jpeg = showing(await asJpeg(photo(300)), "/ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode");
  for (const input of [jpeg, showing(photo(300))]) {
    const { bytes, codes } = await compressed(input, { compressionMode: "lossless" });
    expect(codes).toContain("images_repacked");
    expect(looksTheSame(bytes, input, { dpi: 100 })).toBe(true);
  }
});

test("an image in nested forms is resampled for the largest size at which it is drawn", async () => {
  const input = pdfWith((pdf) => {
    const form = (content, inner, more = "") =>
      pdf.stream(content, `/Subtype /Form /BBox [0 0 999 999] ${more} /Resources << /XObject << /X ${inner} >> >>`);
    const outer = form("/X Do", form("72 0 0 72 0 0 cm /X Do", pdf.image(PHOTO)), "/Matrix [.5 0 0 .5 0 0]");
    pdf.page("/F Do 4 0 0 4 40 40 cm /F Do", `/XObject << /F ${outer} >>`);
  });
  expect(imagesOf(await compressed(input))).toMatchObject([{ "/Width": 288 }]);
});

test("equal scans are merged, but not scans that differ in one mark, and every pixel stays", async () => {
  const [scan, other] = [oneBit(smallPrint(600)), oneBit(smallPrint(600))];
  other.data[20_000] ^= 0x18;
  const input = pdfWith((pdf) => {
    for (const each of [scan, other, scan])
      pdf.pageOf(pdf.image(each, "/ColorSpace /DeviceGray /BitsPerComponent 1 /Decode [1 0]"));
  });
  const result = await compressed(input, { compressionMode: "strong" });
  expect(imagesOf(result)).toMatchObject([{ "/Width": 600, "/Decode": [1, 0] }, { "/Width": 600 }]);
  for (const page of [1, 2, 3]) expect(looksTheSame(result.bytes, input, { page, dpi: 200 })).toBe(true);
});

test.each([true, false])("a fax with BlackIs1 %s becomes a smaller JBIG2 with the same pixels", async (isBlack1) => {
  const rings = painted(600, (x, y) => [Math.hypot(x - 200, y - 350) % 23 < 7 ? 0 : 255]);
  const tiff = await sharp(rings.data, { raw: rings })
    .toColourspace("b-w")
    .tiff({ compression: "ccittfax4", bitdepth: 1, tileHeight: 600 })
    .toBuffer();
  const entries = `/ImageMask true /Filter /CCITTFaxDecode /DecodeParms << /K -1 /Columns 600 /BlackIs1 ${isBlack1} >>`;
  const input = showing({ ...rings, data: tiff.subarray(8, tiff.readUInt32LE(4)) }, entries);
  const result = await compressed(input);
  expect(imagesOf(result)).toMatchObject([{ "/Filter": "/JBIG2Decode" }]);
  expect(looksTheSame(result.bytes, input, { dpi: 200 })).toBe(true);
});

test.each([593, 599, 600])("a scan %i pixels wide keeps every pixel as JBIG2, up to its edges", async (side) => {
  const rings = painted(side, (x, y) => [Math.hypot(x - 580, y - 350) % 61 < 7 || x + y < 9 ? 0 : 255]);
  const input = showing(rings, GREY);
  const result = await compressed(input, { compressionMode: "lossless" });
  expect(imagesOf(result)).toMatchObject([{ "/Filter": "/JBIG2Decode" }]);
  expect(looksTheSame(result.bytes, input, { dpi: side })).toBe(true);
});

/** After an inline JPEG, PDFium loses the last two bytes of the content. */
const END = " \r\n";
const inline = (entries, data, separator = " ") =>
  `q 216 0 0 216 0 0 cm BI ${entries} ID${separator}${data.toString("latin1")}\nEI Q`;

test.each([
  ["raw", async () => inline("/W 900 /H 900 /BPC 8 /CS /RGB", PHOTO.data)],
  ["a JPEG", async () => inline("/W 900 /H 900 /BPC 8 /CS /Named /F /DCT", (await asJpeg(PHOTO)).data, "\n")],
  ["in hex", async () => inline("/Width 900 /H 900 /BPC 8 /CS /RGB /F [/AHx]", `${PHOTO.data.toString("hex")}>`)],
])("a large inline image, %s, shrinks as any other does, beside a picture with its name", async (_, content) => {
  const text = `${await content()} ${line("Over it")} 20 0 0 20 0 0 cm /In1 Do${END}`;
  const input = pdfWith((pdf) =>
    pdf.page(text, `/ColorSpace << /Named /DeviceRGB >> /XObject << /In1 ${pdf.image(photo(9, 3, 2))} >>`),
  );
  const result = await compressed(input);
  expect(new Set(imagesOf(result).map((image) => image["/Width"]))).toEqual(new Set([9, 432]));
  expect(result.notes[0].message).toContain("1 image resampled");
  expect(meanGap(drawn(result.bytes), drawn(input))).toBeLessThan(7);
  expect(textOf(result.bytes)).toBe("Over it");
});

test("an inline image stays inline if it is small, or if viewers differ on where its data starts", async () => {
  const grey = (side, separator) => inline(`/W ${side} /H ${side} /BPC 8 /CS /G`, photo(side, 1).data, separator);
  const input = pdfWith((pdf) => pdf.page(`${grey(99, "\r\n")} ${grey(20, " ")}`));
  const result = await compressed(input);
  expect([result.bytes.length < input.length, imagesOf(result)]).toEqual([true, []]);
  expect(looksTheSame(result.bytes, input)).toBe(true);
});

test("the last mark after a small inline JPEG is still drawn by PDFium", async () => {
  const jpeg = inline("/W 20 /H 20 /BPC 8 /CS /RGB /F /DCT", (await asJpeg(photo(20))).data);
  const input = pdfWith((pdf) => pdf.page(`${jpeg} 0.000 0.000 99.000 99.000 re f${END}`));
  const { bytes, codes } = await compressed(input);
  expect([bytes.length < input.length, codes.includes("steps_withheld")]).toEqual([true, false]);
});

test("ringing that an edge hides at full size counts against a picture that is shown enlarged", async () => {
  const ruled = (ringing) => painted(96, (x, y) => [x % 8 === 0 ? 0 : 220 + ringing * (-1) ** (x + y)]);
  const scoreAt = async (dpi) => (await (await judgeOf(ruled(0), dpi))(async () => ruled(8)))[0].score;
  expect(await scoreAt(100)).toBeGreaterThan(0.99);
  expect(await scoreAt(50)).toBeLessThan(0.85);
});

const JPEG_2000 = "/ColorSpace /DeviceGray /Filter /JPXDecode";

test.each([
  [{ bits: 8 }, "with", {}],
  [{ bits: 16 }, "with", {}],
  [{ bits: 12 }, "without", { programs: {} }],
  [{ isBoxed: false }, "without", { programs: {} }],
  [{ bits: 8 }, "without", { programs: {} }],
  [{ bits: 16 }, "without", { programs: {} }],
])("a JPEG 2000, %j, is resampled %s Ghostscript, and keeps its shade", async (kind, _, context) => {
  const result = await compressed(showing(greyJpeg2000(kind), JPEG_2000), {}, context);
  expect(imagesOf(result)).toMatchObject([{ "/Width": 432 }]);
  // The middle of 16 bits lies between two levels.
  expect(kind.bits === 16 ? [127, 128] : [128]).toContain(drawn(result.bytes).at(99, 99)[0]);
});

test.each([
  [{ bits: 4 }, { programs: {} }],
  [{ bits: 4 }, {}],
  [{ bits: 12 }, {}],
  [{ isBoxed: false }, {}],
])("a JPEG 2000 on which the decoders disagree, %j, is left as it is (%j)", async (kind, context) => {
  const result = await compressed(showing(greyJpeg2000(kind), JPEG_2000), {}, context);
  const [image] = imagesOf(result);
  expect([image["/Width"], [image["/Filter"]].flat().at(-1)]).toEqual([600, "/JPXDecode"]);
  expect(result.codes).not.toContain("steps_withheld");
});

test("an Adobe CMYK JPEG keeps its colours", async () => {
  const input = showing(
    await asJpeg(PHOTO, (image) => image.toColourspace("cmyk")),
    "/ColorSpace /DeviceCMYK /BitsPerComponent 8 /Decode [1 0 1 0 1 0 1 0] /Filter /DCTDecode",
  );
  const result = await compressed(input);
  expect(imagesOf(result)).toMatchObject([{ "/Width": 432, "/ColorSpace": "/DeviceCMYK" }]);
  expect(meanGap(drawn(result.bytes), drawn(input))).toBeLessThan(7);
});

test("grey stored as colour becomes grey, and an indexed picture keeps its colours", async () => {
  const grey = photo(600, 1);
  const asColour = painted(600, (x, y) => Array(3).fill(grey.data[y * 600 + x]));
  expect(imagesOf(await compressed(showing(asColour)))).toMatchObject([{ "/ColorSpace": "/DeviceGray" }]);
  const palette = Buffer.from(Array.from({ length: 256 }, (_, index) => [index, 80, 255 - index]).flat()).toString(
    "hex",
  );
  const indexed = showing(grey, `/ColorSpace [/Indexed /DeviceRGB 255 <${palette}>] /BitsPerComponent 8`);
  const result = await compressed(indexed);
  expect(imagesOf(result)).toMatchObject([{ "/Width": 432 }]);
  expect(meanGap(drawn(result.bytes), drawn(indexed))).toBeLessThan(5);
});

test.each([1, 3, 4, 6])("a palette of %i inks is looked up, and an index beyond it is refused", async (inks) => {
  const table = Buffer.alloc(300 * inks).map((_, at) => 7 * at);
  const loaded = (highest, ...indices) => {
    const ColorSpace = ["Indexed", ["DeviceN", Array(inks).fill("Ink")], highest, table];
    const image = pdfImageOf(streamOf(Buffer.from(indices), { Width: 3, Height: 1, BitsPerComponent: 8, ColorSpace }));
    return loadRaster(image, image, {});
  };
  const colours = [255, 0, 9].map((index) => table.subarray(index * inks, (index + 1) * inks));
  expect([...(await loaded(299, 255, 0, 9)).data]).toEqual([...Buffer.concat(colours)]);
  await expect(loaded(8, 1, 0, 9)).rejects.toThrow("viewers differ on this palette");
});

test.each(["", "/Matte [0 0 0]"])("black pixels hidden by a soft mask leave no box or halo %s", async (matte) => {
  const isShown = (x, y) => Math.hypot(x - 450, y - 450) < 300;
  const colour = painted(900, (x, y) =>
    isShown(x, y) ? [255, 200 + (PHOTO.data[3 * (y * 900 + x)] >> 3), 220] : [0, 0, 0],
  );
  const input = pdfWith((pdf) => {
    const mask = pdf.image(
      painted(900, (x, y) => [isShown(x, y) ? 255 : 0]),
      `${GREY} ${matte}`,
    );
    pdf.pageOf(pdf.image(colour, `/ColorSpace /DeviceRGB /BitsPerComponent 8 /SMask ${mask}`));
  });
  const result = await compressed(input);
  const { images, get } = structureOf(result.bytes);
  const picture = images.find((image) => image["/SMask"]);
  expect(picture["/Width"]).toBe(432);
  expect(get(picture["/SMask"])).toMatchObject({ "/ColorSpace": "/DeviceGray", "/Filter": "/FlateDecode" });
  const page = drawn(result.bytes, { dpi: 144 });
  expect([page.at(216, 68), page.at(5, 5)]).toEqual([
    [255, 255, 255],
    [255, 255, 255],
  ]);
  // Red is full in the picture and on the page, so any less is black that has leaked in.
  const leastRed = page.data.reduce((least, value, at) => (at % 3 ? least : Math.min(least, value)));
  // Ghostscript does not undo a matte, so there the edge is as dark as half a black pixel makes it.
  expect(leastRed).toBeGreaterThan(matte ? 170 : 225);
});

test.each([
  ["dark on light", 30, 225],
  ["light on dark", 225, 30],
])("small print, %s, stays finer than a photograph would, and its hidden text stays", async (_, ink, paper) => {
  const print = smallPrint(900);
  const scan = { ...print, data: print.data.map((value, at) => (value ? paper : ink) + (PHOTO.data[at] & 7)) };
  const input = pdfWith((pdf) =>
    pdf.pageOf(
      pdf.image(scan, GREY),
      `q 3 Tr ${line("Invoice total")} BT /H 14 Tf 20 90 Td [(nine)-2(ty)-300(four)] TJ ET Q`,
    ),
  );
  const result = await compressed(input, { compressionMode: "strong", scanLayers: false });
  expect(imagesOf(result)).toMatchObject([{ "/Width": 360 }]);
  expect(textOf(result.bytes)).toBe("Invoice total ninety four");
});

test("a grey drawing gets a palette of few shades, which keeps its paper white and its ink black", async () => {
  const fromRing = (x, y) => Math.abs((Math.hypot(x - 190, y - 170) % 37.3) - 12);
  const rings = painted(400, (x, y) => [255 * (fromRing(x, y) - 3)]);
  const input = showing(rings, GREY);
  const result = await compressed(input, { scanLayers: false });
  const [image] = imagesOf(result);
  const [kind, base, highest] = structureOf(result.bytes).get(image["/ColorSpace"]);
  expect([kind, base, image["/BitsPerComponent"], highest < 15]).toEqual(["/Indexed", "/DeviceGray", 4, true]);
  const [before, after] = [input, result.bytes].map((pdf) => drawn(pdf, { dpi: 200 }));
  expect(before.data.every((value, at) => value % 255 > 0 || after.data[at] === value)).toBe(true);
  expect(meanGap(before, after)).toBeLessThan(1);
});

test("a small icon keeps its colour, though its square inch would pass without it", async () => {
  const colourOf = (index) => [index % 3, Math.floor(index / 3) % 3, Math.floor(index / 9)].map((third) => 127 * third);
  const isIcon = (x, y) => x >= 203 && x < 210 && y >= 101 && y < 108;
  const drawing = painted(400, (x, y) => (isIcon(x, y) ? [0, 40, 30] : colourOf(Math.floor(y / 25))));
  const simple = await simplified(drawing, 100, "rgb", fidelityAt(LEVELS.balanced));
  expect(simple).not.toBe(drawing);
  expect(meanGap(simple, drawing)).toBe(0);
});

test("an image that cannot be decoded is left alone, and the others are still compressed", async () => {
  const input = pdfWith((pdf) => {
    pdf.pageOf(
      pdf.image({ width: 900, height: 900, data: Buffer.from("not a JPEG ".repeat(99)) }, `${GREY} /Filter /DCTDecode`),
    );
    pdf.pageOf(pdf.image(PHOTO));
  });
  expect(imagesOf(await compressed(input)).map((image) => image["/Width"])).toEqual([900, 432]);
});

test("a target is met closely; one out of reach stops at 72 dpi, or fails if it is required", async () => {
  const targetBytes = Math.round((await compressed(PHOTO_PDF)).bytes.length * 0.6);
  const { bytes } = await compressed(PHOTO_PDF, { targetBytes });
  expect(bytes.length).toBeLessThanOrEqual(targetBytes);
  expect(bytes.length).toBeGreaterThan(0.8 * targetBytes);
  const missed = await compressed(PHOTO_PDF, { targetBytes: 1024 });
  expect(missed.codes).toEqual(expect.arrayContaining(["target_missed", "remaining_bytes"]));
  expect(imagesOf(missed)).toMatchObject([{ "/Width": 216 }]);
  await expect(compressed(PHOTO_PDF, { targetBytes: 1024, requireTarget: true })).rejects.toMatchObject({
    reason: "target_missed",
  });
});

test("without programs, pictures are still compressed, and PDFium alone proves the result", async () => {
  const result = await compressed(PHOTO_PDF, {}, { programs: {} });
  expect(result.codes).toEqual(["images_resampled"]);
  expect(qpdf(result.bytes, "--check").status).toBe(0);
});
