import { expect, it } from "vitest";
import { pdfOfSize } from "../support/samples.ts";
import { expectRefusal, file } from "../support/service.ts";
import { rehearse } from "./caller.ts";
import { describeDoor, expectAllWithinRights } from "./door.ts";

const rehearsal = await rehearse();
const { call, create } = rehearsal;

describeDoor(rehearsal, "/api");

it("takes in one request as much as its health says, and no file of 5 MB", async () => {
  const { maxDirectBytes } = (await call("GET", "/health")).body;
  expect((await create({ file: file(await pdfOfSize(maxDirectBytes)) })).status).toBe(202);
  expect((await create({ file: file(await pdfOfSize(5 * 1024 * 1024)) })).status).toBe(413);
});

it("streams a download's refusal as JSON too", async () => {
  const { body: task } = await create();
  expectRefusal(await call("GET", `${task.pollUrl}/download`), 403, "missing_token");
});

it("answers a preflight, and a route that it does not have", async () => {
  const asking = { origin: "https://app.example.com", "access-control-request-method": "POST" };
  expect((await call("OPTIONS", "/tasks", { headers: asking })).headers.get("access-control-allow-headers")).toContain(
    "X-API-Key",
  );
  expectRefusal(await call("PUT", "/tasks/a/b/c"), 404, "unknown_route");
});

it("made no call that the template does not allow", () => {
  expectAllWithinRights(rehearsal, ["create-task", "get-task", "download", "site", "pdf-worker", "image-worker"]);
  const upload = { caller: "site", action: "s3:PutObject", resource: expect.stringContaining("/uploads/") };
  expect(rehearsal.uses).toContainEqual(expect.objectContaining(upload));
});
