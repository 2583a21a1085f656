import { ServiceError } from "../../contract/errors.ts";
import { counted } from "../../contract/wording.ts";
import { DAY } from "../clock.ts";
import type { Services } from "../services.ts";
import { standingTask } from "../tasks/drafts.ts";
import { hasEnded, type Task } from "../tasks/task.ts";

const slotsKey = (callerId: string) => ({ partition: `slots#${callerId}`, sort: "slots" });

/** The task's record must exist first: a slot that names no running task counts as leaked. */
export async function takeSlot(task: Task, capacity: number, services: Services): Promise<void> {
  const join = () =>
    services.records.join(slotsKey(task.callerId), task.taskId, { capacity, purgeAt: task.expiresAt + DAY });
  if (await join()) return;
  await slotsInUse(task.callerId, services);
  if (await join()) return;
  const message = `The limit of ${counted(capacity, "concurrent task")} is reached. Wait for one to end.`;
  throw new ServiceError("too_many_tasks", message, { retryAfterSeconds: 1 });
}

export async function freeSlot(task: Task, { records }: Services): Promise<void> {
  if (task.holdsSlot) await records.leave(slotsKey(task.callerId), task.taskId);
}

/** Counts the caller's running tasks, and frees the slots of any that ended without giving theirs back. */
export async function slotsInUse(callerId: string, services: Services): Promise<number> {
  const isHeld = async (taskId: string) => {
    const task = await standingTask(taskId, services);
    if (task && !hasEnded(task)) return true;
    await services.records.leave(slotsKey(callerId), taskId);
    return false;
  };
  const held = await Promise.all((await services.records.members(slotsKey(callerId))).map(isHeld));
  return held.filter(Boolean).length;
}
