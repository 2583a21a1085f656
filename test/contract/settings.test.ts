import { expect, it } from "vitest";
import { readLocalSettings } from "../../lib/contract/settings.ts";

it("needs no setting, and takes an empty one as absent", () => {
  expect(readLocalSettings({ PORT: "", FILEMILL_CLAMD: " " })).toMatchObject({
    ...{ port: 3000, host: "127.0.0.1", dataDir: ".filemill", anonymous: true, trustedProxies: 0 },
    ...{ taskSeconds: 3600, maxQueued: 1000, maxQueueSeconds: 300, limits: { key: { window: 60, concurrent: 5 } } },
  });
});

it.each([
  ["PORT", "http", /^PORT must be a whole number from 0 to 65535/],
  ["FILEMILL_TASK_SECONDS", "0", /^FILEMILL_TASK_SECONDS must be a whole number from 1/],
  ["FILEMILL_ANONYMOUS", "perhaps", /^FILEMILL_ANONYMOUS must be true or false/],
  ["FILEMILL_LIMITS", "generous", /^FILEMILL_LIMITS.* must be reference, tiers or open/],
  ["FILEMILL_LIMITS", "{key:", /^FILEMILL_LIMITS must be .*JSON/],
  ["FILEMILL_LIMITS", '{"key":{"daily":"many"}}', /^FILEMILL_LIMITS\.key\.daily must be a whole number/],
  ["FILEMILL_LIMITS", '{"key":{"dayly":5}}', /^FILEMILL_LIMITS\.key has no "dayly"/],
  ["FILEMILL_CLAMD", "localhost", /^FILEMILL_CLAMD must be host:port/],
  ["FILEMILL_PUBLIC_URL", "files.example.com", /^FILEMILL_PUBLIC_URL must be an http/],
])("names %s when it is %j", (variable, value, message) => {
  expect(() => readLocalSettings({ [variable]: value })).toThrow(message);
});
