import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { extractedText, rewrittenPdf } from "../../../lib/engine/programs/ghostscript.ts";
import { temporaryFolder } from "../../support/service.ts";

test.each([extractedText, rewrittenPdf])(
  "a Ghostscript that never ends is given up long before the deadline",
  async (ask) => {
    const gs = join(temporaryFolder(), "gs");
    writeFileSync(gs, "#!/bin/sh\nexec /bin/sleep 600\n", { mode: 0o755 });
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const began = Date.now();
    const answer = ask(Buffer.from("%PDF-1.4\n"), { programs: { gs }, deadline: began + 240_000 });
    vi.advanceTimersToNextTimer();
    expect([await answer, Math.round((Date.now() - began) / 1000)]).toEqual([undefined, 15]);
  },
);
