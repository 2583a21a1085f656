import { ServiceError } from "../../contract/errors.ts";
import { SECOND } from "../clock.ts";
import { perInstance } from "../instance-memory.ts";
import type { Services } from "../services.ts";

const POLLS_A_SECOND = 50;

const recentPolls = perInstance(() => ({ second: 0, counts: new Map<string, number>() }));

/** Counted in memory: a stored count would cost more than the poll that it guards. */
export function countPoll(taskId: string, services: Services): void {
  const polls = recentPolls(services);
  const second = Math.floor(services.clock.now() / SECOND);
  if (polls.second !== second) Object.assign(polls, { second, counts: new Map() });
  const count = (polls.counts.get(taskId) ?? 0) + 1;
  polls.counts.set(taskId, count);
  if (count <= POLLS_A_SECOND) return;
  const message = `A task may be polled ${POLLS_A_SECOND} times a second. Poll every second, or add ?wait=20.`;
  throw new ServiceError("poll_limit", message, { retryAfterSeconds: 1 });
}
