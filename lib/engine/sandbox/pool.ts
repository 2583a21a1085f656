import { type Sandbox, type SandboxSetup, startSandbox } from "./sandbox.ts";

/** Up to `size` sandboxes, started on demand and kept warm. Borrowers beyond that wait their turn. */
export function sandboxPool(size: number, setup: SandboxSetup) {
  const all = new Set<Sandbox>();
  const idle: Sandbox[] = [];
  const waiting: (() => void)[] = [];
  let lent = 0;
  let closed = false;

  function start(): Sandbox {
    if (closed) throw new Error("The engine was stopped.");
    const sandbox = startSandbox(setup);
    all.add(sandbox);
    return sandbox;
  }

  function discard(sandbox: Sandbox) {
    void sandbox.end().then(() => all.delete(sandbox));
  }

  function nextFit(): Sandbox {
    for (let sandbox = idle.pop(); sandbox; sandbox = idle.pop()) {
      if (sandbox.isFit()) return sandbox;
      discard(sandbox);
    }
    return start();
  }

  return {
    async borrow<T>(use: (sandbox: Sandbox) => Promise<T>): Promise<T> {
      if (lent < size) lent++;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      let sandbox: Sandbox | undefined;
      try {
        sandbox = nextFit();
        return await use(sandbox);
      } finally {
        if (sandbox?.isFit()) idle.push(sandbox);
        else if (sandbox) discard(sandbox);
        const next = waiting.shift();
        if (next) next();
        else lent--;
      }
    },

    /** Starts one ahead of need. */
    warm() {
      if (size > 0 && all.size === 0) idle.push(start());
    },

    async close() {
      closed = true;
      await Promise.all([...all].map((sandbox) => sandbox.end()));
    },
  };
}
