import { ServiceError } from "../../contract/errors.ts";
import { type Sandbox, type SandboxSetup, startSandbox } from "./sandbox.ts";

const RETRY_AFTER_SECONDS = 5;
/**
 * Wait this long before judging an idle sandbox's memory. It frees its last file only after it has answered, and a warm
 * sandbox is much faster than a new process.
 */
const SECONDS_TO_SHRINK = 0.3;

interface PoolTimes {
  /** A borrower whose turn has not come by then is refused as `busy`. */
  maxWaitSeconds?: number;
  /** A sandbox that has had no work for this long is ended, which gives its memory back. */
  maxIdleSeconds?: number;
}

/** Up to `size` sandboxes, started on demand and kept warm. Borrowers beyond that wait their turn. */
export function sandboxPool(size: number, setup: SandboxSetup, { maxWaitSeconds, maxIdleSeconds }: PoolTimes = {}) {
  const all = new Set<Sandbox>();
  const idle = new Set<Sandbox>();
  const waiting = new Set<() => void>();
  const idleTimers = new WeakMap<Sandbox, NodeJS.Timeout>();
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

  function keepIdle(sandbox: Sandbox) {
    idle.add(sandbox);
    const end = () => idle.delete(sandbox) && discard(sandbox);
    const after = (seconds: number, act: () => void) =>
      idleTimers.set(sandbox, setTimeout(act, seconds * 1000).unref());
    const settle = () => {
      if (!sandbox.isFit()) end();
      else if (maxIdleSeconds !== undefined) after(maxIdleSeconds, end);
    };
    after(SECONDS_TO_SHRINK, settle);
  }

  /** The oldest comes first, since it has compiled the most code. */
  function nextFit(): Sandbox {
    for (const sandbox of all) {
      if (!idle.delete(sandbox)) continue;
      clearTimeout(idleTimers.get(sandbox));
      if (sandbox.isFit()) return sandbox;
      discard(sandbox);
    }
    return start();
  }

  const turn = () =>
    new Promise<void>((resolve, reject) => {
      const take = () => {
        waiting.delete(take);
        clearTimeout(timer);
        resolve();
      };
      const giveUp = () => {
        waiting.delete(take);
        const message = "Too many files are being checked. Try again shortly.";
        reject(new ServiceError("busy", message, { retryAfterSeconds: RETRY_AFTER_SECONDS }));
      };
      const timer = maxWaitSeconds === undefined ? undefined : setTimeout(giveUp, maxWaitSeconds * 1000);
      waiting.add(take);
    });

  return {
    /**
     * `use` asks for a sandbox before each assignment. It gets a new process if the last was killed or grew too large.
     */
    async borrow<T>(use: (sandbox: () => Sandbox) => Promise<T>): Promise<T> {
      if (lent < size) lent++;
      else await turn();
      let held: Sandbox | undefined;
      const giveBack = () => {
        if (held) keepIdle(held);
        held = undefined;
      };
      try {
        return await use(() => {
          giveBack();
          held = nextFit();
          return held;
        });
      } finally {
        giveBack();
        const [next] = waiting;
        if (next) next();
        else lent--;
      }
    },

    /** Starts a sandbox before it is needed. */
    warm() {
      if (size > 0 && all.size === 0) keepIdle(start());
    },

    async close() {
      closed = true;
      await Promise.all([...all].map((sandbox) => sandbox.end()));
    },
  };
}
