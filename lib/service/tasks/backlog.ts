import type { QueueReport } from "../../contract/dashboard.ts";
import { ServiceError } from "../../contract/errors.ts";
import { counted } from "../../contract/wording.ts";
import { SECOND, sortable } from "../clock.ts";
import { readDocument, reviseDocument } from "../documents.ts";
import { perInstance, remembered } from "../instance-memory.ts";
import { bestEffort, type Services } from "../services.ts";
import { isGone } from "./task.ts";
import { listStage } from "./task-records.ts";

const ACTIVITY_KEY = { partition: "workers", sort: "activity" };

const MAX_RUNNING_COUNTED = 1000;

interface Activity {
  at: number;
}

interface Backlog {
  /** Counted up to the queue's limit. */
  waiting: number;
  oldestWaitingSince?: number;
  /** A task has waited too long, and none has started or ended meanwhile. */
  stalled: boolean;
}

const readBacklog = remembered(2 * SECOND, async (services): Promise<Backlog> => {
  const { settings, clock, records } = services;
  const now = clock.now();
  // Tasks that have expired in the queue wait for the sweep, and no longer for a worker.
  const after = sortable(now - settings.taskSeconds * SECOND + 1);
  const waiting = await listStage("waiting", { after, limit: settings.maxQueued }, services);
  const oldestWaitingSince = waiting[0]?.createdAt;
  const isLongAgo = (time: number) => now - time >= settings.maxQueueSeconds * SECOND;
  const stalled =
    isLongAgo(oldestWaitingSince ?? now) &&
    isLongAgo((await readDocument<Activity>(records, ACTIVITY_KEY))?.value.at ?? 0);
  return { waiting: waiting.length, oldestWaitingSince, stalled };
});

/** For the operator's page. */
export async function queueReport(services: Services): Promise<QueueReport> {
  const [{ waiting, oldestWaitingSince, stalled }, running] = await Promise.all([
    readBacklog(services),
    listStage("running", { limit: MAX_RUNNING_COUNTED }, services),
  ]);
  const now = services.clock.now();
  return {
    waiting,
    capacity: services.settings.maxQueued,
    running: running.filter((task) => !isGone(task, now)).length,
    longestWaitSeconds: oldestWaitingSince && Math.max(0, Math.round((now - oldestWaitingSince) / SECOND)),
    stalled,
  };
}

export async function requireRoomInQueue(services: Services): Promise<void> {
  const { maxQueued, maxQueueSeconds } = services.settings;
  const { waiting, stalled } = await readBacklog(services);
  if (stalled) {
    const message = `The workers are offline: no task has started for ${counted(maxQueueSeconds, "second")}.`;
    throw new ServiceError("worker_offline", message, { retryAfterSeconds: 30 });
  }
  if (waiting >= maxQueued) {
    const message = `The queue is full, with ${counted(waiting, "task")} waiting. Try again shortly.`;
    throw new ServiceError("queue_full", message, { retryAfterSeconds: 10 });
  }
}

const lastNoted = perInstance(() => ({ at: 0 }));

/** A task has started or ended. Written seldom, since all workers share the record. */
export async function noteWorkerActivity(services: Services): Promise<void> {
  const at = services.clock.now();
  const interval = (services.settings.maxQueueSeconds * SECOND) / 20;
  if (at - lastNoted(services).at < interval) return;
  lastNoted(services).at = at;
  const note = (kept: Activity | undefined) => (kept && at - kept.at < interval ? undefined : { at });
  await bestEffort("note the workers' activity", services, () => reviseDocument(services.records, ACTIVITY_KEY, note));
}
