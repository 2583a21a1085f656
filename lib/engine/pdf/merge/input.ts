import type { Note } from "../../../contract/notes.ts";
import { type Dict, dictsUnder } from "../file/objects.ts";
import type { OpenPdf } from "../pages/open.ts";
import { ownPages } from "./page-tree.ts";

/** One of the files being merged. Its objects are edited in place, and become the result's. */
export interface Input extends Pick<OpenPdf, "document" | "pages"> {
  title: string;
  catalog: Dict;
  /** How many of the result's pages come before this file's. */
  offset: number;
  /** Every dictionary in the file. */
  dicts: Dict[];
  /** The dictionaries that have an `S` entry, by its value: "GoTo" gives the go-to actions. */
  actions: Map<string, Dict[]>;
  notes: Note[];
}

export function inputOf(pdf: OpenPdf, title: string, offset: number): Input {
  const { document } = pdf;
  const { catalog } = document;
  const pages = ownPages(catalog, pdf.pages);
  const dicts = dictsUnder([catalog, ...pages.map(({ dict }) => dict)]);
  const actions = new Map<string, Dict[]>();
  for (const dict of dicts) {
    const type = dict.name("S");
    if (type && !actions.get(type)?.push(dict)) actions.set(type, [dict]);
  }
  return { title, document, catalog, pages, offset, dicts, actions, notes: [] };
}

export const actionsOf = ({ actions }: Input, ...types: string[]) => types.flatMap((type) => actions.get(type) ?? []);

export const addNote = ({ notes }: Input, code: string, message: string) => void notes.push({ code, message });
