import { SECOND } from "../service/clock.ts";
import type { Services } from "../service/services.ts";
import { sweep } from "../service/tasks/sweep.ts";
import { processTask } from "../service/tasks/worker.ts";
import type { LocalQueue } from "./sqlite-queue.ts";

const SWEEP_EVERY = 3 * SECOND;
const LOOK_FOR_RETRIES_EVERY = SECOND / 2;
const RETRY_SECONDS = 3;

/** Takes one message after another until `stop`. */
export async function work(queue: LocalQueue, services: Services, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    let delivery: ReturnType<LocalQueue["receive"]>;
    try {
      delivery = queue.receive();
      if (!delivery) {
        await nextMessage(queue, stop);
        continue;
      }
      const disposition = await processTask(delivery.taskId, services, stop);
      if (disposition.done) delivery.acknowledge();
      else delivery.retryAfter(disposition.retryAfterSeconds);
    } catch (error) {
      services.log.error("Delivery failed", { taskId: delivery?.taskId, error });
      if (delivery) delivery.retryAfter(RETRY_SECONDS);
      else await nextMessage(queue, stop);
    }
  }
}

/** The service's sweep goes first: it turns expired tasks into history, which the purge would otherwise take. */
export async function keepSweeping(purge: (now: number) => void, services: Services, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    try {
      await sweep(services);
      purge(services.clock.now());
    } catch (error) {
      services.log.error("Sweep failed", { error });
    }
    await pause(SWEEP_EVERY, stop);
  }
}

const nextMessage = (queue: LocalQueue, stop: AbortSignal) => pause(LOOK_FOR_RETRIES_EVERY, stop, queue.events);

function pause(milliseconds: number, stop: AbortSignal, events?: LocalQueue["events"]): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      stop.removeEventListener("abort", wake);
      events?.off("sent", wake);
      resolve();
    };
    const timer = setTimeout(wake, stop.aborted ? 0 : milliseconds);
    stop.addEventListener("abort", wake);
    events?.on("sent", wake);
  });
}
