import { readFileSync } from "node:fs";

/** On Linux. Undefined if there is no such process. */
function stateOf(pid) {
  try {
    return /^State:\s+(\w)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  } catch {
    return undefined;
  }
}

/** A process that has ended, and that nobody has waited for yet, does not count. */
export const isRunning = (pid): boolean => !["Z", undefined].includes(stateOf(pid));

/** As one that waits for input is. */
export const isAsleep = (pid) => stateOf(pid) === "S";

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);

/** All that the process started, and all that those did. */
export function descendantsOf(pid) {
  try {
    const nameOf = (child) => readFileSync(`/proc/${child}/comm`, "utf8").trim();
    return childrenOf(pid).flatMap((child) => [{ pid: Number(child), name: nameOf(child) }, ...descendantsOf(child)]);
  } catch {
    return [];
  }
}

/** In MB, of the process and all that it started. */
export function residentMb(pid) {
  try {
    const own = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
    return childrenOf(pid).reduce((sum, child) => sum + residentMb(child), own);
  } catch {
    return 0;
  }
}
