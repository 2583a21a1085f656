import type { Operation } from "../../contract/operations.ts";
import type { History, TaskStatus } from "../../contract/payloads.ts";
import { DAY, sortable } from "../clock.ts";
import { cursorAt, positionOf } from "../paging.ts";
import type { Services } from "../services.ts";
import { pastPayload, taskPayload } from "./payloads.ts";
import { isGone, type PastTask, type Task } from "./task.ts";
import { historyPosition, listHistory } from "./task-records.ts";

export interface HistoryQuery {
  cursor?: string;
  limit: number;
  status?: TaskStatus;
  operation?: Operation;
}

/** A filter looks at no more tasks than this for one page, which may so come back short, with a cursor. */
const MAX_SCANNED = 2000;
const SCAN_BATCH = 250;

/** Newest first. */
export async function readHistory(accountId: string, query: HistoryQuery, services: Services): Promise<History> {
  const { limit, status, operation } = query;
  const now = services.clock.now();
  const after = sortable(now - services.settings.historyDays * DAY);
  const batchSize = status || operation ? SCAN_BATCH : limit + 1;
  const payloadOf = (task: Task | PastTask) =>
    "past" in task || isGone(task, now) ? pastPayload(task) : taskPayload(task);

  const tasks: History["tasks"] = [];
  let before = positionOf(query.cursor);
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += batchSize) {
    if (before !== undefined && before <= after) return { tasks, nextCursor: null };
    const batch = await listHistory(accountId, { after, before, descending: true, limit: batchSize }, services);
    for (const task of batch) {
      const matches = (!status || task.status === status) && (!operation || task.order.operation === operation);
      if (matches && tasks.length === limit) return { tasks, nextCursor: cursorAt(before ?? "") };
      if (matches) tasks.push(payloadOf(task));
      before = historyPosition(task);
    }
    if (batch.length < batchSize) return { tasks, nextCursor: null };
  }
  return { tasks, nextCursor: cursorAt(before ?? "") };
}
