// A sandbox that has had pages drawn will likely be asked again. So when it is idle, it starts the next run's
// Ghostscript ahead of time. No Ghostscript ever serves two runs.
import { GhostscriptDrawer } from "./ghostscript-drawer.ts";

let standby: GhostscriptDrawer | undefined;
/** Ghostscript's path, if any run has taken a drawer since the sandbox was last idle. */
let gsUsedSinceIdle: string | undefined;

/** A drawer that has drawn nothing yet. The caller must end it. */
export function takeDrawer(gs: string): GhostscriptDrawer {
  gsUsedSinceIdle = gs;
  if (standby?.gs !== gs || standby.hasEnded) return new GhostscriptDrawer(gs);
  const ready = standby;
  standby = undefined;
  return ready;
}

/** Call when idle. Ends a standby that no run took. If this fails, the next run starts its own Ghostscript. */
export async function renewStandby(): Promise<void> {
  const [untaken, gs] = [standby, gsUsedSinceIdle];
  [standby, gsUsedSinceIdle] = [undefined, undefined];
  try {
    if (gs) standby = new GhostscriptDrawer(gs);
  } finally {
    await untaken?.end();
  }
}
