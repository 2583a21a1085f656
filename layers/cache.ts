import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "./ghostscript/fetch.ts";

const KEPT_UNUSED_MILLISECONDS = 7 * 86_400_000;

/** A folder that `fill` makes once for each `recipe`. It appears whole or not at all. */
export function cachedFolder(name: string, recipe: unknown, fill: (folder: string) => void): string {
  const root = join(cacheFolder(), "assets");
  const folder = join(
    root,
    `${name}-${createHash("sha256").update(JSON.stringify(recipe)).digest("hex").slice(0, 16)}`,
  );
  if (!existsSync(folder)) {
    mkdirSync(root, { recursive: true });
    removeUnused(root);
    const staging = mkdtempSync(`${folder}-staging-`);
    try {
      mkdirSync(join(staging, name));
      fill(join(staging, name));
      // Another process may have got there first.
      if (!existsSync(folder)) renameSync(join(staging, name), folder);
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }
  utimesSync(folder, new Date(), new Date());
  return folder;
}

function removeUnused(root: string): void {
  for (const name of readdirSync(root)) {
    const usedAt = statSync(join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > KEPT_UNUSED_MILLISECONDS) rmSync(join(root, name), { recursive: true, force: true });
  }
}
