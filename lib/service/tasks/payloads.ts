import { FORMATS, resultName } from "../../contract/formats.ts";
import type { Created, TaskPayload, TaskStatus } from "../../contract/payloads.ts";
import { API_PREFIX } from "../../contract/version.ts";
import { isoTime } from "../clock.ts";
import type { Services } from "../services.ts";
import type { PastTask, Task } from "./task.ts";
import { accessTokenFor } from "./tokens.ts";

const pollUrlOf = (taskId: string) => `${API_PREFIX}/tasks/${taskId}`;
const shownStatus = (status: Task["status"]): TaskStatus => (status === "DRAFT" ? "PENDING" : status);

export async function createdPayload(
  task: Task,
  { isReplay, ignoredFields }: { isReplay: boolean; ignoredFields: string[] },
  services: Services,
): Promise<Created> {
  return {
    taskId: task.taskId,
    status: isReplay ? shownStatus(task.status) : "PENDING",
    pollUrl: pollUrlOf(task.taskId),
    accessToken: await accessTokenFor(task.taskId, task.expiresAt, services),
    idempotentReplay: isReplay || undefined,
    ignoredFields: ignoredFields.length > 0 ? ignoredFields : undefined,
  };
}

/** What stays true of a task after its files are gone. */
export function pastPayload(task: Task | PastTask): TaskPayload {
  const { taskId, status, order, input, result, failure, createdAt, expiresAt, startedAt, endedAt } = task;
  return {
    taskId,
    status: shownStatus(status),
    operation: order.operation,
    createdAt: isoTime(createdAt),
    expiresAt: isoTime(expiresAt),
    startedAt: startedAt ? isoTime(startedAt) : undefined,
    endedAt: endedAt ? isoTime(endedAt) : undefined,
    input: { mediaType: FORMATS[input.format].mediaType, bytes: input.bytes },
    result: result && { mediaType: FORMATS[result.format].mediaType, bytes: result.bytes, notes: [] },
    errorMessage: failure?.message,
    errorReason: failure?.reason,
  };
}

export function taskPayload(task: Task): TaskPayload {
  const { input, result, ...rest } = pastPayload(task);
  const named = { ...rest, input: { name: task.input.name, ...input } };
  if (!task.result || !result) return named;
  const { format, sha256, pages, width, height, notes } = task.result;
  return {
    ...named,
    resultUrl: `${pollUrlOf(task.taskId)}/download`,
    result: { name: resultName(task.input.name, format), ...result, sha256, pages, width, height, notes },
  };
}
