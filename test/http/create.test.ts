import { createHash, randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import { MB } from "../../lib/contract/ceilings.ts";
import { createdSchema, taskSchema } from "../../lib/contract/payloads.ts";
import { antivirusTestString, gradientPng, pdfOfSize, textPdf } from "../support/samples.ts";
import { expectRefusal, file, form, limits, PDF, testService } from "../support/service.ts";

const PNG = await gradientPng();
const raw = (body, type = "multipart/form-data; boundary=b") => ({ body, headers: { "content-type": type } });

describe("a task's round trip", () => {
  it("answers with the four fields, then describes and delivers the result", async () => {
    const service = testService();
    const {
      status,
      body: task,
      headers,
    } = await service.create({ operation: "image-to-webp", file: file(PNG, "chart.png") });
    expect(status).toBe(202);
    expect(createdSchema.strict().parse(task)).toEqual({
      taskId: task.taskId,
      status: "PENDING",
      pollUrl: `/api/v1/tasks/${task.taskId}`,
      accessToken: expect.stringMatching(new RegExp(`^${service.clock.now() + 3_600_000}\\.[\\w-]{43}$`)),
    });
    expect(headers.get("x-request-id")).toBeTruthy();
    expect((await service.status(task)).body).not.toHaveProperty("resultUrl");
    expectRefusal(await service.download(task), 404, "result_not_ready");

    await service.work();
    const [done, download] = [taskSchema.parse((await service.status(task)).body), await service.download(task)];
    expect(download.bytes.toString("latin1", 8, 12)).toBe("WEBP");
    expect(done).toMatchObject({
      status: "COMPLETED",
      createdAt: "2030-01-15T10:00:00.000Z",
      expiresAt: "2030-01-15T11:00:00.000Z",
      resultUrl: `${task.pollUrl}/download`,
      input: { name: "chart.png", mediaType: "image/png", bytes: PNG.length },
      result: { name: "chart.webp", bytes: download.bytes.length, width: 64, height: 48 },
    });
    expect(done.result.sha256).toBe(createHash("sha256").update(download.bytes).digest("hex"));
    expect(Object.fromEntries(download.headers)).toMatchObject({
      "content-type": "image/webp",
      "content-length": String(download.bytes.length),
      "content-disposition": "attachment; filename=\"chart.webp\"; filename*=UTF-8''chart.webp",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    });
  });

  it("takes a file of exactly 20 MB, and not one byte more", async () => {
    const [service, largest] = [testService(), await pdfOfSize(20 * MB)];
    expect((await service.create({ file: file(largest) })).status).toBe(202);
    expectRefusal(
      await service.create({ file: file(Buffer.concat([largest, Buffer.from("\n")])) }),
      413,
      "file_too_large",
      /20 MB/,
    );
  });

  it.each([
    ["-年度 Bericht; $(ä) 100%.PDF", "-年度 Bericht; $(ä) 100%.PDF", '"-__ Bericht_ $(a) 100_.pdf"'],
    ['say "hi".pdf', 'say "hi".pdf', '"say _hi_.pdf"'],
    ["../../etc/passwd", "passwd", '"passwd.pdf"'],
    ["Minutes 3.5", "Minutes 3.5", '"Minutes 3.5.pdf"'],
    ["a\u202eb\u0085.pdf", "ab.pdf", '"ab.pdf"'],
    [`${"x".repeat(500)}.pdf`, `${"x".repeat(196)}.pdf`, `"${"x".repeat(196)}.pdf"`],
  ])("keeps the name %j as text", async (sent, kept, fallback) => {
    const service = testService();
    const task = await service.completed({ file: file(PDF, sent) });
    const { input, result } = (await service.status(task)).body;
    const disposition = (await service.download(task)).headers.get("content-disposition");
    expect(input.name).toBe(kept);
    expect(disposition).toContain(`filename=${fallback};`);
    expect(decodeURIComponent(disposition.split("UTF-8''")[1])).toBe(result.name);
  });

  it("writes no name, token or key to the log", async () => {
    const service = testService();
    const { key, headers } = await service.newKey();
    const task = await service.completed({ file: file(PDF, "merger.pdf") }, headers);
    const log = service.logLines.join("\n");
    expect(log).toContain(task.taskId);
    for (const secret of [key, "merger", task.accessToken.split(".")[1]]) expect(log).not.toContain(secret);
  });
});

describe("an upload as people really send it", () => {
  it.each([
    ["no extension and a generic type", { file: file(PDF, "SCAN", "application/octet-stream") }],
    ["a byte-order mark first", { file: file(Buffer.concat([Buffer.from("\ufeff\r\n"), PDF])) }],
    ["mail headers first", { file: file(Buffer.concat([Buffer.from("From: a@example.com\r\n\r\n"), PDF])) }],
    ["one image type declared for another", { operation: "image-to-webp", file: file(PNG, "a.JPG", "image/jpg") }],
    ["values in any case and with space", { operation: " Compress-PDF ", compressionMode: " STRONG" }],
    ["empty options, even another operation's", { compressionMode: "", dpi: " " }],
  ])("is processed with %s", async (_trait, fields) => {
    const service = testService();
    expect((await service.status(await service.completed(fields))).body.status).toBe("COMPLETED");
  });

  it("may have its fields after the file, and is told which were ignored", async () => {
    const body = form([
      ["file", file(PDF)],
      ["operation", "compress-pdf"],
      ["compresionMode", "high"],
    ]);
    expect((await testService().call("POST", "/tasks", { body })).body.ignoredFields).toEqual(["compresionMode"]);
  });
});

describe("a create that is refused", async () => {
  const office = Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.alloc(2000)]);
  const webp = (bytes) => ({ operation: "image-to-webp", file: file(bytes, "a.png") });

  it.each([
    ["no operation", { operation: undefined }, 400, "invalid_operation", /compress-pdf.*image-to-webp/],
    ["an unknown operation", { operation: "ocr" }, 400, "invalid_operation", /convert-to-pdf.*"ocr"/],
    ["no file", { file: undefined }, 400, "missing_file", /file/],
    ["a path in place of the file", { file: "report.pdf" }, 400, "missing_file", /file=@/],
    ["the file under another name", { file: undefined, document: file(PDF) }, 400, "missing_file", /"document"/],
    ["an empty file", { file: file("") }, 400, "empty_file", /empty/],
    ["a file and an upload", { uploadId: "x" }, 400, "too_many_files", /not both/],
    ["a very long field", { pages: "1,".repeat(9000) }, 400, "invalid_field", /pages/],
    ["an image for a PDF operation", { file: file(PNG) }, 400, "wrong_file_type", /PNG.*compress-image/],
    ["a PDF for an image operation", webp(PDF), 400, "wrong_file_type", /PDF/],
    [
      "words under a PDF's type",
      { file: file("some words", "a.pdf", "application/pdf") },
      400,
      "unrecognised_file",
      /corrupt/,
    ],
    [
      "a virus in an attachment",
      { file: file(await textPdf({ attachment: antivirusTestString() })) },
      400,
      "malware",
      /malware/,
    ],
    ["a virus behind a picture", webp(Buffer.concat([PNG, antivirusTestString()])), 400, "malware", /malware/],
    ["an Office file", { file: file(office, "a.doc") }, 415, "unsupported_format", /Office/],
    [
      "PostScript that mentions %PDF-",
      { file: file("%!PS-Adobe-3.0\n% %PDF-1.7\n") },
      415,
      "unsupported_format",
      /PostScript/,
    ],
    ["a type that the bytes contradict", { file: file(PNG, "a.pdf", "application/pdf") }, 415, "type_mismatch", /PNG/],
    [
      "a PDF beyond repair",
      { file: file(Buffer.concat([Buffer.from("%PDF-1.7\n"), randomBytes(999)])) },
      422,
      "broken_pdf",
      /PDF/,
    ],
    ["an image that cannot be decoded", webp(PNG.subarray(0, 60)), 422, "broken_image", /./],
    ["a bad option", { compressionMode: "maximum" }, 422, "invalid_option", /balanced.*"maximum"/],
    ["another operation's option", { dpi: 72 }, 422, "unexpected_option", /dpi/],
  ])("for %s says so, and stores nothing", async (_trait, fields, status, reason, naming) => {
    const service = testService();
    expectRefusal(await service.create(fields), status, reason, naming);
    expect(service.storedFiles()).toEqual([]);
  });

  const part = 'Content-Disposition: form-data; name="file"; filename="a.pdf"';
  it.each([
    ["JSON", { json: { operation: "compress-pdf" } }, 415, "json_body"],
    ["a plain form", { body: new URLSearchParams({ operation: "compress-pdf" }) }, 400, "not_multipart"],
    ["nothing", {}, 400, "not_multipart"],
    ["no boundary", raw("x", "multipart/form-data"), 400, "malformed_body"],
    ["a body cut short", raw(`--b\r\n${part}\r\n\r\n%PDF-1.7`), 400, "malformed_body"],
    [
      "two files",
      {
        body: form([
          ["file", file(PDF)],
          ["file", file(PDF)],
        ]),
      },
      400,
      "too_many_files",
    ],
    [
      "a repeated field",
      {
        body: form([
          ["dpi", 72],
          ["dpi", 96],
        ]),
      },
      400,
      "repeated_field",
    ],
    ["hundreds of fields", { body: form(Array.from({ length: 200 }, (_, n) => [`f${n}`, n])) }, 400, "malformed_body"],
  ])("for a body of %s says so", async (_trait, request, status, reason) => {
    expectRefusal(await testService().call("POST", "/tasks", request), status, reason);
  });

  it("is answered only once a body of sane size has been read out", async () => {
    let left = 40;
    const body = new ReadableStream({
      pull: (stream) => (left-- > 0 ? stream.enqueue(Buffer.alloc(50_000)) : stream.close()),
    });
    const service = testService({ FILEMILL_LIMITS: limits({ maxFileBytes: 1024 }) });
    expectRefusal(await service.call("POST", "/tasks", raw(body)), 413, "file_too_large", /1 KB/);
    expect(left).toBeLessThan(0);
  });
});
