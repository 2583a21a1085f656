// Work in batches must give what one run gives.
import { readdirSync, writeFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { MB } from "../../../lib/contract/ceilings.ts";
import { ServiceError } from "../../../lib/contract/errors.ts";
import { packPages } from "../../../lib/engine/pdf/content/packed-pages.ts";
import { examinePdf } from "../../../lib/engine/pdf/pages/open.ts";
import { readBatch } from "../../../lib/engine/pdf/searchable/reading-batches.ts";
import { newPathIn, pack, unpack } from "../../../lib/engine/pipeline/packed.ts";
import { rangesOf } from "../../../lib/engine/pipeline/parts.ts";
import { divider, runPart } from "../../../lib/engine/pipeline/run-part.ts";
import { runWhole } from "../../../lib/engine/pipeline/run-whole.ts";
import {
  barePage,
  CARRIERS,
  resourcesOf,
  setRootResources,
  swatch,
  withLetterhead,
} from "../../fixtures/pdf/borrowing.ts";
import { pdfWith, textPdf } from "../../fixtures/pdf/document.ts";
import { locked } from "../../fixtures/pdf/locked.ts";
import { photo } from "../../fixtures/pdf/pictures.ts";
import { looksTheSame, textOf } from "../../fixtures/pdf/readers.ts";
import { barsPage, readBars, searchable } from "../../fixtures/pdf/scans.ts";
import { inProcessEngine, jobIn, stepOf } from "../../support/engine.ts";
import { temporaryFolder } from "../../support/service.ts";

const DRAW = stepOf("convert-pdf", { dpi: 36 });
/** Two of these small pages make a batch, and a step does three itself. */
const SHORT_BATCHES = { batchSeconds: 0.04 };

async function ran(steps, files, changes = {}, more = {}) {
  const job = { ...(await jobIn(temporaryFolder(), steps, files)), ...more };
  const performPart = vi.fn(changes.performPart ?? runPart);
  const progress = [];
  const onProgress = (each) => progress.push(each);
  const results = await runWhole(inProcessEngine({ ...changes, performPart }), job, { onProgress }, 2);
  // A ZIP holds the time at which it was made.
  const { path: _path, sha256: _sha256, ...download } = results.download;
  const left = readdirSync(job.folder).length - files.length;
  return {
    parts: performPart.mock.calls.length,
    progress,
    left,
    outcome: [download, results.files],
  };
}

describe("drawing in batches", () => {
  it("gives the same pictures, with a password, between other steps, and leaves no file behind", async () => {
    const steps = [stepOf("select-pages", { pages: "7-1" }), DRAW, stepOf("inspect")].map((step) => ({
      ...step,
      keep: step === DRAW,
    }));
    const run = (changes) => ran(steps, [["a.pdf", locked(textPdf(7), "sesame")]], changes, { passwords: ["sesame"] });
    const [whole, batched] = [await run({}), await run(SHORT_BATCHES)];
    expect([whole.parts, batched.parts, batched.left]).toEqual([0, 4, 1]);
    expect(batched.outcome).toEqual(whole.outcome);
    const counted = batched.progress.filter(({ step, total }) => step === 1 && total === 7).map(({ done }) => done);
    expect([counted.length, counted.at(-1), counted]).toEqual([5, 7, counted.toSorted()]);
  });

  it("keeps the order of files of which some are short, and puts short ones into one batch", async () => {
    const files = [2, 6, 1, 1, 1, 1].map((pages, at) => [`${at}.pdf`, textPdf(pages)]);
    const handover = await inProcessEngine(SHORT_BATCHES).run(await jobIn(temporaryFolder(), [DRAW], files));
    expect(handover.batches.map(({ pages }) => pages)).toEqual([2, 2, 2, 2, 1]);
    expect((await ran([DRAW], files, SHORT_BATCHES)).outcome).toEqual((await ran([DRAW], files)).outcome);
  });

  it("holds the pictures to the job's own limit", async () => {
    const failure = { reason: "result_too_large", message: expect.stringContaining("at page 1.") };
    await expect(ran([DRAW], [["a.pdf", textPdf(5)]], SHORT_BATCHES, { maxResultBytes: 9 })).rejects.toMatchObject(
      failure,
    );
  });

  it("names the step and the file of a batch's fault, and starts no further batch", async () => {
    const performPart = vi.fn().mockRejectedValue(new ServiceError("broken_pdf", "Damaged.", { field: "file" }));
    const files = [1, 9].map((pages, at) => [`${at}.pdf`, textPdf(pages)]);
    const failure = { reason: "broken_pdf", message: 'steps[0] (convert-pdf), on "1.pdf": Damaged.' };
    await expect(ran([DRAW], files, { ...SHORT_BATCHES, performPart })).rejects.toMatchObject(failure);
    // Two batches start together, and the first fault may stop the other before it reaches its part.
    expect(performPart.mock.calls.length).toBeOneOf([1, 2]);
  });

  it("rejects, with no uncaught error, when a batch is aborted just before it takes a file", async () => {
    const folder = temporaryFolder();
    const file = { path: newPathIn(folder), bytes: 4 };
    writeFileSync(file.path, "part");
    const aborted = new AbortController();
    const { take } = await unpack(await pack({}, [file], newPathIn(folder)), folder, aborted.signal);
    aborted.abort();
    await expect(take(file.bytes)).rejects.toMatchObject({ name: "AbortError" });
  });
});

it("reading in batches gives the same file, and still leaves out what a field says", async () => {
  const field = "/Annots [<< /Subtype /Widget /FT /Tx /T (a) /V (paid) /Rect [95 150 150 180] >>]";
  const input = pdfWith(
    (pdf) => void [barsPage(pdf), barsPage(pdf, { entries: field }), barsPage(pdf, { entries: "/Rotate 90" })],
  );
  const terms = { read: readBars, replaceText: false, deadline: Infinity };
  const inBatches = async ({ cut }) =>
    [
      [0, 1],
      [1, 3],
    ].map(([from, until]) => ({ from, until, read: () => readBatch(cut(from, until), terms) }));
  const [whole, batched] = [await searchable(input), await searchable(input, {}, { read: null, inBatches })];
  expect(batched).toEqual(whole);
  expect(whole.codes).toEqual(["pages_turned"]);
  expect(textOf(whole.bytes)).toMatch(/^Invoice paid Invoice (paid )?Invoice paid$/);
});

describe("a batch's pages", () => {
  const packed = (bytes, from, until) => {
    const { pages, document } = examinePdf(bytes);
    return [packPages(pages.slice(from, until), document.catalog), pages];
  };

  it("do not carry the pictures of the other pages that share their resources", () => {
    const input = pdfWith((pdf) => {
      const pictures = [0, 1, 2, 3].map((at) => ["XObject", `I${at}`, pdf.image(photo(100, 3, at + 1))]);
      for (const [, name] of pictures) barePage(pdf, `216 0 0 216 0 0 cm /${name} Do`, "");
      setRootResources(pdf, resourcesOf(pictures));
    });
    const [first, pages] = packed(input, 0, 1);
    expect([looksTheSame(first, input), first.length < input.length / 3]).toEqual([true, true]);
    expect([...pages[0].resources.dict("XObject").keys()]).toEqual(["I0", "I1", "I2", "I3"]);
  });

  it.each([...Object.keys(CARRIERS), "appearance"])("keep a picture that a %s borrows from the page", (kind) => {
    const entriesOf = (pdf) => [["XObject", "Logo", swatch(pdf, 200, 0, 0)]];
    const input = withLetterhead({ kind, pages: 1, content: "q 60 0 0 60 20 20 cm /Logo Do Q", entriesOf });
    const [page] = examinePdf(packed(input, 0, 1)[0]).pages;
    expect(page.resources.dict("XObject").has("Logo")).toBe(true);
  });
});

it("covers every page once, in at most about 200 ranges", () => {
  const ranges = rangesOf(Array(2000).fill(4), 10);
  expect([ranges.length, ranges[0][0], ranges.at(-1)[1]]).toEqual([200, 0, 2000]);
  expect(ranges.slice(1).map(([from]) => from)).toEqual(ranges.slice(0, -1).map(([, until]) => until));
});

it("cuts fewer parts where each would repeat something large", async () => {
  const folder = temporaryFolder();
  const { inBatches, outcome } = divider({ ownSeconds: 0, batchSeconds: 1, maxCutBytes: 5 * MB }, folder);
  const font = Buffer.alloc(MB);
  await expect(inBatches({ seconds: Array(16).fill(1), cut: () => font })).rejects.toThrow("in batches");
  expect([outcome.parts.length, readdirSync(folder).length]).toEqual([4, 4]);
});
