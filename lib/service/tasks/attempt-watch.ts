import { SECOND } from "../clock.ts";
import { bestEffort, type Services } from "../services.ts";
import { hasEnded, type Task } from "./task.ts";
import { readTask } from "./task-records.ts";

const LOOK_EVERY = 5 * SECOND;

/**
 * A signal that aborts when an attempt has become pointless, so that a deleted task gives its worker back. A deletion
 * in this process is heard at once; one in another is found by looking.
 */
export function watchAttempt({ taskId, attempt }: Task, services: Services, stop?: AbortSignal) {
  const { clock, endings } = services;
  const [pointless, closed] = [new AbortController(), new AbortController()];
  const abort = () => pointless.abort();
  endings.on(taskId, abort);
  stop?.addEventListener("abort", abort);
  if (stop?.aborted) abort();

  async function look(): Promise<void> {
    const task = (await readTask(taskId, services))?.value;
    if (!task || hasEnded(task) || task.attempt !== attempt) abort();
  }

  async function keepLooking(): Promise<void> {
    while (!pointless.signal.aborted) {
      await clock.sleep(LOOK_EVERY, closed.signal);
      if (closed.signal.aborted) return;
      await bestEffort("look at a running task", services, look);
    }
  }

  void keepLooking();
  return {
    signal: pointless.signal,
    close() {
      closed.abort();
      endings.off(taskId, abort);
      stop?.removeEventListener("abort", abort);
    },
  };
}
