import { beforeEach, describe } from "vitest";
import { systemClock } from "../../lib/service/clock.ts";
import { describePorts } from "../contract/ports.ts";
import { file, form, testService } from "../support/service.ts";

describe("the local adapters", () => {
  let service: ReturnType<typeof testService>;
  beforeEach(() => {
    service = testService({}, { clock: systemClock });
  });

  describePorts(() => ({
    ...service.storage,
    async drainQueue() {
      const taskIds = [];
      for (let delivery = service.storage.queue.receive(); delivery; delivery = service.storage.queue.receive()) {
        taskIds.push(delivery.taskId);
        delivery.acknowledge();
      }
      return taskIds;
    },
    postUpload: async ({ url, fields }, bytes) =>
      (await service.call("POST", url, { body: form({ ...fields, file: file(bytes) }) })).status,
  }));
});
