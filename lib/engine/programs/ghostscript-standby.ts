// A sandbox that has had pages drawn will likely be asked again. So when it is idle, it starts the next run's
// Ghostscript ahead of time. No Ghostscript ever serves two runs.
import { GhostscriptDrawer } from "./ghostscript-drawer.ts";

let standby: GhostscriptDrawer | undefined;
/** The program, if the latest run took a drawer. */
let lastTaken: string | undefined;

/** A drawer that has drawn nothing yet. The caller must end it. */
export function takeDrawer(gs: string): GhostscriptDrawer {
  const ready = standby?.gs === gs && !standby.hasExited ? standby : undefined;
  if (!ready) void standby?.end();
  [standby, lastTaken] = [undefined, gs];
  return ready ?? new GhostscriptDrawer(gs);
}

/** Call between runs. Ends a standby that the runs since the last call had no use for. */
export function renewStandby(): void {
  void standby?.end();
  standby = lastTaken ? new GhostscriptDrawer(lastTaken) : undefined;
  lastTaken = undefined;
}
