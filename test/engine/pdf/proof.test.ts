import { expect, test } from "vitest";
import { Candidates } from "../../../lib/engine/pdf/candidates.ts";
import { fidelityAt, LEVELS } from "../../../lib/engine/pdf/fidelity.ts";
import { examinePdf } from "../../../lib/engine/pdf/open.ts";
import { line, pdfWith } from "../../fixtures/pdf/document.ts";
import { photo } from "../../fixtures/pdf/pictures.ts";
import { workbench } from "../../support/workbench.ts";

const report = ({ text = "Total 100", decode = "", catalog = "/Lang (en)", turn = 0 } = {}) =>
  pdfWith((pdf) => {
    const image = pdf.image(photo(90, 1), `/ColorSpace /DeviceGray /BitsPerComponent 8 ${decode}`);
    pdf.page(
      `${line(text)} 140 0 0 140 0 0 cm /I Do`,
      `/XObject << /I ${image} >>`,
      `/MediaBox [0 0 216 216] /Rotate ${turn}`,
    );
    return { catalog };
  });

test.each([
  ["is faithful", {}, true],
  ["changes a digit", { text: "Total 700" }, false],
  ["shows a negative", { decode: "/Decode [1 0]" }, false],
  ["drops the language", { catalog: "" }, false],
  ["turns the page", { turn: 90 }, false],
])("a candidate that %s", async (_, fault, passes) => {
  const candidates = new Candidates(examinePdf(report()), workbench());
  const candidate = {
    bytes: report(fault),
    fidelity: fidelityAt(LEVELS.strong),
    changes: [{ kind: "image_resampled" }],
  };
  const chosen = await candidates.provedOrSafer(candidate);
  expect(chosen === candidate).toBe(passes);
  expect(chosen.bytes.length).toBeGreaterThan(0);
  expect(candidates.setbacks.withheld.length > 0).toBe(!passes);
});
