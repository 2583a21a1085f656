import { MINUTE } from "../clock.ts";
import type { Services } from "../services.ts";
import { isGone, type Task } from "./task.ts";
import { readTask, removeTask } from "./task-records.ts";

/** How long a create may take before others take it for crashed. */
export const CREATE_LEASE = MINUTE;

/**
 * Removes a draft, unless it has become a task: then gives that task. Whoever else acts on a draft does so by a
 * conditional write too, so it is accepted or abandoned, never both.
 */
export async function abandonDraft(taskId: string, services: Services): Promise<Task | "abandoned" | "missing"> {
  for (;;) {
    const found = await readTask(taskId, services);
    if (found?.value.status !== "DRAFT") return found?.value ?? "missing";
    if (await removeTask(found, services)) return "abandoned";
  }
}

/** The task, or the draft of a create that is still under way. A crashed create's draft is abandoned on sight. */
export async function recordedTask(taskId: string, services: Services): Promise<Task | undefined> {
  const task = (await readTask(taskId, services))?.value;
  const hasCrashed = task?.status === "DRAFT" && services.clock.now() >= task.createdAt + CREATE_LEASE;
  const fate = hasCrashed ? await abandonDraft(taskId, services) : task;
  return typeof fate === "object" ? fate : undefined;
}

/** The same, unless it has expired or been deleted. */
export async function standingTask(taskId: string, services: Services): Promise<Task | undefined> {
  const task = await recordedTask(taskId, services);
  return task && !isGone(task, services.clock.now()) ? task : undefined;
}
