import { join } from "node:path";
import { makeWholeFolder, pinnedFolder } from "../cache.ts";
import { fetchPackages, type Installer } from "../conda.ts";
import manifest from "./manifest.json" with { type: "json" };

export const pinnedProgramsFolder = () => pinnedFolder("programs", manifest);

/** Has `installer` fetch the pinned Ghostscript, qpdf and PDFium, and leaves `bin` and `lib` in `folder`. */
export function fetchPrograms(installer: Installer, folder: string): void {
  makeWholeFolder(folder, (filled, scratch) =>
    fetchPackages(manifest, installer, { prefix: join(scratch, "prefix"), folder: filled }),
  );
}
