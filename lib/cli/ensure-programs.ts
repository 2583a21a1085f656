import { existsSync } from "node:fs";
import { findInstaller, pinnedBuildsRunHere } from "../../layers/conda.ts";
import { fetchPrograms, pinnedProgramsFolder } from "../../layers/ghostscript/fetch.ts";
import { locatePrograms, type Programs } from "../engine/programs/locate.ts";

export const INSTALL_COMMAND =
  process.platform === "darwin" ? "brew install ghostscript qpdf" : "sudo apt-get install ghostscript qpdf";

/** The pinned programs, fetched on first use; failing that, Ghostscript and qpdf on the search path; or none. */
export function ensurePrograms(report: (line: string) => void = console.error): Programs {
  const folder = pinnedProgramsFolder();
  const runsHere = pinnedBuildsRunHere();
  const installer = runsHere && !existsSync(folder) && findInstaller();
  if (installer) {
    report(`Fetching Ghostscript, qpdf and PDFium with ${installer}, once…`);
    try {
      fetchPrograms(installer, folder);
    } catch (error) {
      report((error as Error).message);
    }
  }

  const programs = locatePrograms(runsHere ? folder : undefined);
  if (!programs.gs || !programs.qpdf) {
    const missing = [!programs.gs && "Ghostscript", !programs.qpdf && "qpdf"].filter(Boolean).join(" and ");
    report(`Without ${missing}, the PDF operations are limited. To install: ${INSTALL_COMMAND}`);
  }
  return programs;
}
