import { createLogUpdate } from "log-update";
import type { Watch } from "../processors.ts";
import { printable } from "../terminal.ts";

type Step = Parameters<NonNullable<Watch["onProgress"]>>[0];

const BAR_WIDTH = 24;

function bar(share: number): string {
  const filled = Math.round(share * BAR_WIDTH);
  return "█".repeat(filled) + "░".repeat(BAR_WIDTH - filled);
}

/** For work whose end is unknown: a block that moves. */
function pulse(): string {
  const at = Math.floor(Date.now() / 100) % BAR_WIDTH;
  return `${"░".repeat(at)}███`.padEnd(BAR_WIDTH, "░").slice(0, BAR_WIDTH);
}

function line(name: string, step: Step): string {
  const label = step.phase === "retrying" ? `waiting ${Math.ceil(step.seconds)} s` : step.phase;
  return `${"total" in step ? bar(step.loaded / step.total) : pulse()} ${label.padEnd(13)} ${printable(name)}`;
}

/** A bar for each file under way and one for them all, where `stream` is a terminal. */
export function progressDisplay(total: number, stream: NodeJS.WriteStream | undefined) {
  const underWay = new Map<string, Step>();
  let finished = 0;
  const redraw = stream?.isTTY ? createLogUpdate(stream, { showCursor: true }) : undefined;
  const draw = () => {
    const lines = [...underWay].map(([name, step]) => line(name, step));
    if (total > 1) lines.push(`${bar(finished / total)} ${finished} of ${total}`);
    redraw?.(lines.map((each) => each.slice(0, (stream?.columns || 80) - 1)).join("\n"));
  };
  const timer = redraw && setInterval(draw, 100);
  return {
    update: (name: string, step: Step) => void underWay.set(name, step),
    finish(name: string) {
      underWay.delete(name);
      finished++;
    },
    close() {
      clearInterval(timer);
      redraw?.clear();
    },
  };
}
