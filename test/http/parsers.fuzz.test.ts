// Any input may be refused, but only with the project's own error.
import fc from "fast-check";
import { expect, it } from "vitest";
import { ServiceError } from "../../lib/contract/errors.ts";
import { OPERATION_NAMES, OPERATIONS } from "../../lib/contract/operations.ts";
import { parsePageRanges, selectPages } from "../../lib/contract/page-ranges.ts";
import { OPTION_NAMES, parseOrder } from "../../lib/contract/parse-order.ts";
import { detectFormat } from "../../lib/engine/detect.ts";
import { screenBytes } from "../../lib/engine/screen.ts";
import { attachment } from "../../lib/http/content-disposition.ts";
import { readForm } from "../../lib/http/multipart.ts";
import { networkOf } from "../../lib/service/callers.ts";
import { cleanName } from "../../lib/service/tasks/submission.ts";
import { accessTokenFor, isTokenFor } from "../../lib/service/tasks/tokens.ts";
import { gradientPng } from "../support/samples.ts";
import { file, form, PDF, testService } from "../support/service.ts";

const holds = (arbitrary, property) => fc.assert(fc.asyncProperty(arbitrary, property), { seed: 1, numRuns: 400 });
const anyText = fc.oneof(fc.string(), fc.string({ unit: "binary" }));

async function unlessRefused(work) {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ServiceError && error.status < 500)) throw error;
  }
}

/** The bytes with a few runs cut out or overwritten. */
const mutationsOf = (bytes, reach = bytes.length) =>
  fc
    .array(fc.tuple(fc.nat(reach), fc.nat(12), fc.uint8Array({ maxLength: 6 })), { minLength: 1, maxLength: 4 })
    .map((edits) =>
      edits.reduce(
        (mutant, [at, cut, insert]) => Buffer.concat([mutant.subarray(0, at), insert, mutant.subarray(at + cut)]),
        bytes,
      ),
    );

function requestOf(bytes, type, chunkBytes) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, n) =>
    bytes.subarray(n * chunkBytes, (n + 1) * chunkBytes),
  );
  const body = new ReadableStream({
    pull: (stream) => (chunks.length ? stream.enqueue(chunks.shift()) : stream.close()),
  });
  return new Request("http://filemill.test", {
    method: "POST",
    body,
    duplex: "half",
    headers: { "content-type": type },
  });
}

it("multipart: any file comes through whole, however the body is split", () =>
  holds(
    fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300, size: "max" }), fc.integer({ min: 7, max: 400 })),
    async ([bytes, chunkBytes]) => {
      const encoded = new Response(form({ operation: "é", file: file(bytes) }));
      const type = encoded.headers.get("content-type");
      const read = await readForm(requestOf(Buffer.from(await encoded.arrayBuffer()), type, chunkBytes), 300);
      expect([read.fields.get("operation"), new Uint8Array(read.file.bytes)]).toEqual(["é", bytes]);
    },
  ));

it("multipart: a damaged body", () => {
  const disposition = "Content-Disposition: form-data; name=";
  const parts = [
    `${disposition}"operation"\r\nContent-Type: text/plain; charset=utf-8\r\n\r\ncompress-pdf`,
    `${disposition}"file"; filename*=utf-8''a%20b.pdf\r\n\r\n%PDF-`,
  ];
  const body = Buffer.from(`${parts.map((part) => `--b\r\n${part}\r\n`).join("")}--b--\r\n`);
  return holds(fc.tuple(mutationsOf(body), fc.integer({ min: 5, max: 300 })), async ([mutant, chunkBytes]) => {
    const read = await unlessRefused(() =>
      readForm(requestOf(mutant, "multipart/form-data; boundary=b", chunkBytes), 100),
    );
    expect(read?.file?.bytes.length ?? 0).toBeLessThanOrEqual(100);
  });
});

it("options: what is accepted is valid", () => {
  const value = fc.oneof(anyText, fc.nat(700).map(String), fc.constantFrom("on", "JPG", "a4", "1-3", "high"));
  const fields = fc.dictionary(fc.constantFrom(...OPTION_NAMES, "__proto__", "constructor"), value, { maxKeys: 2 });
  return holds(fc.tuple(fc.constantFrom(...OPERATION_NAMES), fields), async ([operation, given]) => {
    const order = await unlessRefused(() => parseOrder(new Map(Object.entries({ ...given, operation }))));
    if (order) expect(OPERATIONS[operation].options.strict().parse(order.options)).toEqual(order.options);
  });
});

it("page ranges: what is selected is in the document, in order", () =>
  holds(fc.string({ unit: fc.constantFrom(..."0123,,-- "), maxLength: 6 }), async (text) => {
    const pages = parsePageRanges(text) && (await unlessRefused(() => selectPages(text, 30)));
    if (pages)
      expect(pages.length > 0 && pages.every((page, at) => page > (pages[at - 1] ?? 0) && page <= 30)).toBe(true);
  }));

it("tokens: no changed one passes", async () => {
  const { services } = testService();
  const token = await accessTokenFor("task", 1_900_000_000_000, services);
  await holds(mutationsOf(Buffer.from(token)), async (mutant) => {
    expect(await isTokenFor("task", String(mutant), services)).toBe(String(mutant) === token);
  });
});

it("names: any becomes a header that gives it back", () =>
  holds(anyText, async (text) => {
    const header = attachment(cleanName(text));
    expect(header).toMatch(/^attachment; filename="[ !#-[\]-~]*"; filename\*=UTF-8''[\w%.!~-]+$/);
    expect(decodeURIComponent(header.split("''").at(-1))).toBe(cleanName(text));
  }));

it("addresses: any text is a network or none", () =>
  holds(fc.oneof(anyText, fc.ipV4Extended(), fc.ipV6()), async (hop) => {
    expect(networkOf([hop], 0) ?? "none").toMatch(/^(none|[\d.]+|[\da-f:]+\/64)$/);
  }));

it("type detection and the screen: a damaged start", async () =>
  holds(fc.oneof(mutationsOf(PDF, 20), mutationsOf(await gradientPng(8, 8), 60)), async (mutant) => {
    await unlessRefused(() => screenBytes(mutant));
    expect([undefined, "png"]).toContain(await unlessRefused(() => detectFormat(mutant, "compress-image")));
  }));
