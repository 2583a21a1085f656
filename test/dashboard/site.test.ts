import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LOCAL_DOOR } from "../../lib/cli/local-server.ts";
import { MB } from "../../lib/contract/ceilings.ts";
import { expectRefusal, testService } from "../support/service.ts";
import { visitorOf } from "./visitor.ts";

const ORIGIN = "http://filemill.test";
const GZIP = { headers: { "accept-encoding": "gzip, deflate, br" } };
const manifest = JSON.parse(readFileSync(join(LOCAL_DOOR.siteFolder, "manifest.json"), "utf8"));
const linksIn = (html) => [...html.matchAll(/(?:href|src)="([^"]+)"/g)].map(([, link]) => link);

test.each([
  ["", "/"],
  ["/api", "/api"],
  ["/api", "/api/"],
])("with the pages at %j, %s and all that it links to load in under 150 KB", async (sitePath, path) => {
  const service = testService({}, { door: { ...LOCAL_DOOR, sitePath } });
  const page = await service.call("GET", ORIGIN + path, GZIP);
  expect(page.headers.get("cache-control")).toBe("no-cache");
  const links = linksIn(gunzipSync(page.bytes).toString());
  expect(links).toContain(`${sitePath}/assets/${manifest.script}`);
  const assets = await Promise.all(links.map((link) => service.call("GET", ORIGIN + link, GZIP)));
  for (const { status, headers } of assets) {
    expect([status, headers.get("cache-control")]).toEqual([200, "public, max-age=31536000, immutable"]);
  }
  expect([page, ...assets].reduce((sum, { bytes }) => sum + bytes.length, 0)).toBeLessThan(150_000);
  expect(await visitorOf(service, { site: ORIGIN + sitePath }).who()).toEqual({ operator: false });
  expect((await service.call("GET", "/health")).status).toBe(200);
});

test("every asset is served, expanded for a client without gzip, within what a Lambda can answer", async () => {
  const { call } = testService();
  for (const name of manifest.files) {
    const { status, headers, bytes } = await call("GET", `${ORIGIN}/assets/${name}`);
    expect([name, status, headers.get("content-encoding")]).toEqual([name, 200, null]);
    expect(bytes.equals(gunzipSync(readFileSync(join(LOCAL_DOOR.siteFolder, `${name}.gz`))))).toBe(true);
    expect(bytes.length).toBeLessThan(4 * MB);
  }
});

test("a name that the build did not list is 404, and is not cached", async () => {
  const { call } = testService();
  for (const name of ["manifest.json", "main-OLD.js", "..%2Ffilemill.js", `${manifest.script}.gz`]) {
    const answer = await call("GET", `${ORIGIN}/assets/${name}`);
    expectRefusal(answer, 404, "unknown_route");
    expect(answer.headers.get("cache-control")).toBe("no-store");
  }
});

test("the content security policy admits the service and its upload bucket, and nothing else", async () => {
  const door = { ...LOCAL_DOOR, uploadOrigin: "https://uploads.example.com" };
  const { headers } = await testService({}, { door }).call("GET", ORIGIN);
  expect(headers.get("content-security-policy").split("; ")).toEqual([
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "worker-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self' https://uploads.example.com",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ]);
});
