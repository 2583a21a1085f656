import { MB } from "../contract/ceilings.ts";
import { ServiceError } from "../contract/errors.ts";

/** What all the files in one process's hands may add up to. Strangers stop short, so they cannot crowd out key holders. */
export const BODY_MEMORY = { keyHolder: 640 * MB, stranger: 448 * MB };

let held = 0;

/** `hold` counts bytes as they arrive. They stay counted until `work` ends, since until then they stay in memory. */
export async function withBodyMemory<T>(
  sender: keyof typeof BODY_MEMORY,
  work: (hold: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  let own = 0;
  const hold = (bytes: number) => {
    if (held + bytes > BODY_MEMORY[sender]) {
      throw new ServiceError("busy", "Too many uploads are under way. Try again shortly.", { retryAfterSeconds: 5 });
    }
    held += bytes;
    own += bytes;
  };
  try {
    return await work(hold);
  } finally {
    held -= own;
  }
}
