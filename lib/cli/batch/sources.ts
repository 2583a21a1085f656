import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";

export interface Source {
  path: string;
  /** Where it goes under an output folder. */
  relativePath: string;
  /** Found in a folder, and not named by the user. */
  wasFound: boolean;
  /** Why the folder at `path` could not be read. */
  error?: unknown;
}

export const isFolder = (path: string) =>
  stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

/** The named files, and all that are in the named folders, but for hidden ones and those in `outputFolder`. */
export async function findSources(inputs: string[], outputFolder?: string): Promise<Source[]> {
  async function walk(folder: string, under: string): Promise<Source[]> {
    const found: Source[] = [];
    try {
      const entries = await readdir(folder, { withFileTypes: true });
      for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
        const [path, relativePath] = [join(folder, entry.name), join(under, entry.name)];
        if (entry.name.startsWith(".") || (outputFolder && resolve(path) === resolve(outputFolder))) continue;
        if (entry.isDirectory()) found.push(...(await walk(path, relativePath)));
        // A link to a folder is not followed: it may lead in a circle.
        else if (entry.isFile() || (entry.isSymbolicLink() && !(await isFolder(path))))
          found.push({ path, relativePath, wasFound: true });
      }
    } catch (error) {
      found.push({ path: folder, relativePath: under, wasFound: false, error });
    }
    return found;
  }

  const sources = new Map<string, Source>();
  for (const path of inputs) {
    const name = basename(resolve(path));
    const some = (await isFolder(path))
      ? await walk(path, inputs.length > 1 ? name : "")
      : [{ path, relativePath: name, wasFound: false }];
    for (const source of some) if (!sources.has(resolve(source.path))) sources.set(resolve(source.path), source);
  }
  return [...sources.values()];
}
