import { PassThrough } from "node:stream";
import { expect, it, onTestFinished, vi } from "vitest";
import { readStoredFile } from "../../lib/service/stored-files.ts";

it.each([
  ["ends early", (stream) => stream.end("half")],
  ["breaks", (stream) => stream.destroy(new Error("ECONNRESET"))],
  ["stalls", () => vi.advanceTimersByTime(15_000)],
])("takes a body that %s for unavailable storage", async (_fault, strike) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const stream = new PassThrough();
  const reading = readStoredFile({ open: async () => ({ bytes: 8, stream }) }, "inputs/a", 8);
  setImmediate(strike, stream);
  await expect(reading).rejects.toMatchObject({ reason: "storage_unavailable" });
});
