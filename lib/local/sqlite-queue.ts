import { EventEmitter } from "node:events";
import { SECOND } from "../service/clock.ts";
import type { Clock, Queue } from "../service/ports.ts";
import { type Sqlite, statements } from "./database.ts";

export interface Delivery {
  taskId: string;
  acknowledge(): void;
  retryAfter(seconds: number): void;
}

export interface LocalQueue extends Queue {
  /** The oldest message that is due and not in a worker's hands. */
  receive(): Delivery | undefined;
  events: EventEmitter<{ sent: [] }>;
}

/** Both lanes in one line. Who holds a message, and until when, is kept in memory: after a restart all are due. */
export function sqliteQueue(database: Sqlite, clock: Clock): LocalQueue {
  const { run, rows } = statements(database);
  const hiddenUntil = new Map<number, number>();
  const events = new EventEmitter<{ sent: [] }>().setMaxListeners(0);
  return {
    events,
    async send(_lane, taskId) {
      run("INSERT INTO messages (task_id) VALUES (?)", taskId);
      events.emit("sent");
    },
    receive() {
      const oldest = rows<{ id: number; task_id: string }>(
        "SELECT * FROM messages ORDER BY id LIMIT ?",
        hiddenUntil.size + 1,
      );
      const message = oldest.find(({ id }) => (hiddenUntil.get(id) ?? 0) <= clock.now());
      if (!message) return undefined;
      const { id, task_id: taskId } = message;
      hiddenUntil.set(id, Number.POSITIVE_INFINITY);
      return {
        taskId,
        acknowledge() {
          run("DELETE FROM messages WHERE id = ?", id);
          hiddenUntil.delete(id);
        },
        retryAfter: (seconds) => void hiddenUntil.set(id, clock.now() + seconds * SECOND),
      };
    },
  };
}
