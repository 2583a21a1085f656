import { spawn } from "node:child_process";

/**
 * Each line of input lists the process groups to end. The input closes when the parent dies, however that happens.
 * The pause lets a sandbox that is not stuck clean up first. One that is stuck may have started a program that is not
 * listed yet, so it is frozen while its children are looked up, which only Linux allows.
 */
const SCRIPT = `
trap '' HUP INT TERM
while read -r line; do groups=$line; done
command -p sleep 1
for group in $groups; do
  kill -s STOP -- "-$group" || continue
  children=
  read -r children < "/proc/$group/task/$group/children"
  for each in $group $children; do kill -s KILL -- "-$each"; done
done
command -p rm -rf -- "$1"*
`;

/**
 * Starts a small watchdog process. If this process dies, the watchdog kills the guarded process groups and removes all
 * paths with this prefix.
 */
export function startWatchdog(prefix: string) {
  const watchdog = spawn("/bin/sh", ["-c", SCRIPT, "filemill-watchdog", prefix], {
    // A session of its own, out of reach of a signal to this process's group.
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.unref();
  // Without a shell there is no watchdog, and only a sandbox that is not stuck cleans up.
  for (const emitter of [watchdog, watchdog.stdin]) emitter?.on("error", () => {});
  return {
    guard: (groups: number[]) => void watchdog.stdin?.write(`${groups.join(" ")}\n`),
    dismiss: () => void watchdog.kill("SIGKILL"),
  };
}
