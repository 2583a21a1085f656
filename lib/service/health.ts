import { SECOND } from "./clock.ts";
import { remembered } from "./instance-memory.ts";
import { signingSecret } from "./secrets.ts";
import { requireRoomInQueue } from "./tasks/backlog.ts";

/** Rejects with the 503 that a create would meet now. */
export const requireHealthy = remembered(SECOND, async (services) => {
  await Promise.all([
    requireRoomInQueue(services),
    signingSecret(services),
    services.files.probe(),
    services.scanner?.probe?.(),
  ]);
});
