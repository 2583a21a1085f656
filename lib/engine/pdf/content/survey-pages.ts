import { keepCompiledFor } from "../../keep-compiled.ts";
import type { Dict } from "../file/objects.ts";
import type { Page } from "../pages/pages.ts";
import type { Survey } from "./survey.ts";
import { Surveyor } from "./surveyor.ts";

/** Pages after the deadline, or after the first `pageLimit` pages, are not read, and go into `Survey.opaque`. */
export function surveyPages(pages: Page[], deadline: number, pageLimit = Infinity): Survey {
  const surveyor = new Surveyor(deadline, pageLimit);
  for (const [index, page] of pages.entries()) surveyor.readPage(page, index);
  return surveyor.survey;
}

/** Whether a tiling pattern or a Type 3 font may draw with resources of the content that uses it. */
export const borrowsResources = (patternOrFont: Dict) => new Surveyor(Infinity, Infinity).borrows(patternOrFont);

keepCompiledFor(() => new Surveyor(0, 0));
