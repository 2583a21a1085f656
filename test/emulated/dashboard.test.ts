import { afterAll, beforeAll, expect, test } from "vitest";
import { MB } from "../../lib/contract/ceilings.ts";
import { button, expectText, row, useChromium } from "../browser/chromium.ts";
import { choose, download, firstJourney, signInAsOperator } from "../browser/steps.ts";
import { pdfOfSize } from "../support/samples.ts";
import { type Rehearsal, startRehearsal } from "./rehearsal/rehearsal.ts";

const openPage = useChromium();
let gateway: Rehearsal;
beforeAll(async () => {
  gateway = await startRehearsal();
});
afterAll(() => gateway?.stop());

test("behind API Gateway, an invitation leads to a key, a task and revocation, and the operator sees it", async () => {
  const page = await openPage();
  await firstJourney(page, gateway);
  await signInAsOperator(page, { ...gateway, site: `${gateway.origin}/api` });
  await expectText(row(page, "journey@example.com")).toContain("Active Default 1 0");
  await expectText(page.getByRole("region", { name: "Queue" })).toContain("Idle");
  expect(gateway.uses.filter(({ allowed }) => !allowed)).toEqual([]);
});

test("the front page sends a large PDF straight to the bucket, and draws it", async () => {
  const page = await openPage(`${gateway.origin}/api`);
  const posts = [];
  page.on(
    "request",
    (request) => request.method() === "POST" && posts.push(request.url().startsWith(`${gateway.origin}/`)),
  );
  await choose(page, ["large.pdf", await pdfOfSize(5 * MB)]);
  await button(page, "Compress PDF").click();
  await page.getByRole("img", { name: /^After · PDF/ }).waitFor();
  expect(posts).toEqual([true, false, true]);
  expect((await download(page)).bytes.subarray(0, 5).toString()).toBe("%PDF-");
});
