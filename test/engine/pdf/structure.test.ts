import { expect, test } from "vitest";
import { line, pdfWith, textPdf, withAttachment, withSignatureField } from "../../fixtures/pdf/document.ts";
import { photo } from "../../fixtures/pdf/pictures.ts";
import { compressed, drawn, isSound, looksTheSame, qpdf, structureOf, textOf } from "../../fixtures/pdf/readers.ts";

test("an optimised file comes back as it is, with a note on what it holds", async () => {
  const first = await compressed(withAttachment(photo(100).data));
  const second = await compressed(first.bytes);
  expect(second.bytes.equals(first.bytes)).toBe(true);
  expect(second.notes).toEqual([{ code: "already_optimal", message: expect.stringContaining("KB of attachments") }]);
});

test("a filled form, links, the outline, tags and language are all kept", async () => {
  const input = pdfWith((pdf) => {
    const [outline, tree] = [pdf.reserve(), pdf.reserve()];
    const last = pdf.page(line("Target"));
    const look = pdf.stream("0 0 1 rg 0 0 80 20 re f", "/Subtype /Form /BBox [0 0 80 20]");
    const field = pdf.add(
      `<< /FT /Tx /T (name) /V (Ada \\(L.\\)) /Subtype /Widget /F 4 /Rect [20 20 100 40] /AP << /N ${look} >> >>`,
    );
    const link = pdf.add(`<< /Subtype /Link /Rect [0 0 9 9] /Border [0 0 0] /Dest [${last} /Fit] >>`);
    const first = pdf.page(
      `/P << /MCID 0 >> BDC ${line("Tagged")} EMC`,
      "",
      `/MediaBox [0 0 216 216] /Annots [${field} ${link}]`,
    );
    pdf.pages.reverse();
    const item = pdf.add(`<< /Title (End) /Parent ${outline} /Dest [${last} /Fit] >>`);
    pdf.set(outline, `<< /First ${item} /Last ${item} /Count 1 >>`);
    pdf.set(tree, `<< /Type /StructTreeRoot /K ${pdf.add(`<< /S /P /P ${tree} /Pg ${first} /K 0 /Alt (Words) >>`)} >>`);
    return { catalog: `/AcroForm << /Fields [${field}] >> /Outlines ${outline} /StructTreeRoot ${tree} /Lang (fi-FI)` };
  });
  const { bytes } = await compressed(input, { compressionMode: "strong" });
  const { acroform, outlines, catalog, pages, dicts, get } = structureOf(bytes);
  expect(bytes.length).toBeLessThan(input.length / 2);
  expect(acroform.fields).toMatchObject([{ fullname: "name", value: "u:Ada (L.)" }]);
  expect(outlines).toMatchObject([{ title: "End", destpageposfrom1: 2 }]);
  expect(dicts.find((dict) => dict["/Subtype"] === "/Link")["/Dest"][0]).toBe(pages[1].object);
  expect(get(get(catalog["/StructTreeRoot"])["/K"])).toMatchObject({ "/Alt": "u:Words", "/Pg": pages[0].object });
  expect(catalog["/Lang"]).toBe("u:fi-FI");
  expect(drawn(bytes).at(50, 186)).toEqual([0, 0, 255]);
});

test("a signed file is unchanged unless breakSignatures, and an empty signature field does not count", async () => {
  const signed = withSignatureField(true);
  expect(await compressed(signed)).toMatchObject({ bytes: signed, codes: ["signed"] });
  const broken = await compressed(signed, { breakSignatures: true });
  expect(broken.codes).toContain("signatures_removed");
  expect(structureOf(broken.bytes).acroform.fields).toMatchObject([{ fullname: "Approval", value: null }]);
  expect((await compressed(withSignatureField(false))).bytes.length).toBeLessThan(1000);
});

test("a usage-rights signature alone is removed, with a note", async () => {
  const { bytes, codes } = await compressed(
    textPdf(1, { catalog: "/Perms << /UR3 << /ByteRange [0 1 2 3] /Contents <00> >> >>" }),
  );
  expect(codes).toContain("usage_rights_removed");
  expect(structureOf(bytes).catalog["/Perms"]).toBeUndefined();
});

test.each([[["128", "--use-aes=n"]], [["128", "--use-aes=y"]], [["256"]]])(
  "an owner password and its permissions survive %j",
  async (method) => {
    const input = qpdf(
      textPdf(20),
      "--allow-weak-crypto",
      "--encrypt",
      "",
      "owner",
      ...method,
      "--extract=n",
      "--",
      "out",
    ).file;
    const { bytes } = await compressed(input);
    expect(bytes.length).toBeLessThan(input.length);
    expect(textOf(bytes)).toBe(textOf(input));
    expect(structureOf(bytes).encrypt).toEqual(structureOf(input).encrypt);
    expect(qpdf(bytes, "--password=owner", "--show-encryption").stdout.toString()).toMatch(
      /is owner password[\s\S]*any purpose: not allowed/,
    );
  },
);

test("a page whose text runs vertically keeps its size and rotation", async () => {
  const input = pdfWith((pdf) =>
    pdf.page("BT /H 14 Tf 0 1 -1 0 60 20 Tm (Sideways) Tj ET", "", "/MediaBox [0 0 100 300] /Rotate 180"),
  );
  const { bytes } = await compressed(input);
  expect(drawn(bytes)).toMatchObject({ width: 100, height: 300 });
  expect(bytes.length < input.length && looksTheSame(bytes, input)).toBe(true);
});

test("a wrong trailer size and wrong offsets, on which qpdf warns, are repaired", async () => {
  const input = Buffer.from(textPdf(3, { sizeError: -1 }).toString("latin1").replace("%---", "%"), "latin1");
  expect(qpdf(input, "--check").status).toBe(3);
  const { bytes, codes } = await compressed(input);
  expect(codes).toContain("repaired");
  expect(isSound(bytes)).toBe(true);
  expect(textOf(bytes)).toBe("Ledger page 1 Ledger page 2 Ledger page 3");
});

test("PDF/A-1 keeps its profile and plain metadata and gets no object streams; without the claim the profile goes", async () => {
  const claiming = (claim) =>
    pdfWith((pdf) => {
      pdf.page(line("Archive"));
      const xmp = pdf.stream(
        `<x:xmpmeta>${claim}${"<a>b</a>".repeat(40)}</x:xmpmeta>`,
        "/Type /Metadata /Subtype /XML",
      );
      return {
        catalog: `/Metadata ${xmp} /OutputIntents [<< /S /GTS_PDFA1 /DestOutputProfile ${pdf.stream("profile", "/N 3")} >>]`,
      };
    });
  const archived = (await compressed(claiming("<pdfaid:part>1</pdfaid:part>"))).bytes.toString("latin1");
  expect(archived).toMatch(/DestOutputProfile[\s\S]*pdfaid:part/);
  expect(archived).not.toContain("ObjStm");
  const plain = await compressed(claiming(""));
  expect(plain.codes).toContain("profile_removed");
  expect(structureOf(plain.bytes).catalog["/OutputIntents"]).toBeUndefined();
});

test("an editor's previews and font lists leave the metadata, and the title and the PDF/A claim stay", async () => {
  const kept = "<pdfaid:part>2</pdfaid:part><dc:title>Minutes</dc:title>";
  const input = pdfWith((pdf) => {
    pdf.page(line("Archive"));
    const xmp = `<xmp:Thumbnails>preview</xmp:Thumbnails>${kept}<xmpTPg:Fonts>Jagged</xmpTPg:Fonts>`;
    return { catalog: `/Metadata ${pdf.stream(xmp, "/Type /Metadata /Subtype /XML")}` };
  });
  const { bytes, codes } = await compressed(input);
  expect(codes).toContain("private_data_removed");
  expect(bytes.toString("latin1")).toMatch(new RegExp(`stream\\s+${kept}\\s*endstream`));
});

test("unused resources and thumbnails go, but content that is not understood keeps all that it might use", async () => {
  const withSpare = (content) =>
    pdfWith((pdf) =>
      pdf.page(
        content,
        `/XObject << /Spare ${pdf.image(photo(40))} >>`,
        `/MediaBox [0 0 99 99] /Thumb ${pdf.image(photo(30))}`,
      ),
    );
  expect(structureOf((await compressed(withSpare("0 0 9 9 re f"))).bytes).images).toEqual([]);
  expect(structureOf((await compressed(withSpare("0 0 9 9 re unheard f"))).bytes).images).toMatchObject([
    { "/Width": 40 },
  ]);
});

test("colour spaces stay indirect, since MuPDF confuses direct ones", async () => {
  const input = pdfWith((pdf) =>
    pdf.page("/C cs 1 sc 0 0 9 9 re f", "/ColorSpace << /C [/Indexed /DeviceRGB 1 <000000ff0000>] >>"),
  );
  expect(structureOf((await compressed(input)).bytes).dicts.filter((each) => each[0] === "/Indexed")).toHaveLength(1);
});

test("2,000 pages come back in order", async () => {
  const { bytes, pages } = await compressed(textPdf(2000));
  expect(pages).toBe(2000);
  expect(textOf(qpdf(bytes, "--pages", ".", "1,1234,2000", "--", "out").file)).toBe(
    "Ledger page 1 Ledger page 1234 Ledger page 2000",
  );
});

test("a form loses its default entries and pdfTeX's record of its source, and keeps the others", async () => {
  const input = pdfWith((pdf) => {
    const form = (Matrix) =>
      pdf.stream(
        "/G gs 0 0 50 50 re f",
        `/Subtype /Form /FormType 1 /BBox [0 0 99 99] /Matrix ${Matrix} /PTEX.FileName (figure.pdf) /Resources << /ExtGState << /G << /LW 2 >> >> >>`,
      );
    pdf.page("/A Do /B Do", `/XObject << /A ${form("[1 0 0 1 0 0]")} /B ${form("[1 0 0 1 90 0]")} >>`);
  });
  const { bytes } = await compressed(input);
  const [first, second] = structureOf(bytes).dicts.filter((dict) => dict["/Subtype"] === "/Form");
  expect(Object.keys(first)).toEqual(["/BBox", "/Length", "/Resources", "/Subtype"]);
  expect(second).toMatchObject({ "/Matrix": [1, 0, 0, 1, 90, 0], "/Resources": first["/Resources"] });
  expect(looksTheSame(bytes, input)).toBe(true);
});

test("thousands of tags get object streams of even size, apart from what it takes to draw a page", async () => {
  const input = pdfWith((pdf) => {
    const [tree, page] = [pdf.reserve(), pdf.page(line("Tagged"))];
    const tags = Array.from({ length: 13_000 }, (_, id) => pdf.add(`<< /S /P /P ${tree} /Pg ${page} /K ${id} >>`));
    pdf.set(tree, `<< /Type /StructTreeRoot /K [${tags.join(" ")}] >>`);
    return { catalog: `/StructTreeRoot ${tree}` };
  });
  const { bytes } = await compressed(input);
  const members = [...bytes.toString("latin1").matchAll(/\/ObjStm\/N (\d+)/g)].map(([, count]) => Number(count));
  const [forPages, ...forTags] = members;
  expect([isSound(bytes), forTags.length, forTags.reduce((sum, count) => sum + count)]).toEqual([true, 4, 13_000]);
  expect(forPages).toBeLessThan(10);
  expect(Math.max(...forTags) - Math.min(...forTags)).toBeLessThan(300);
});
