import { rewrittenPdf } from "../../programs/ghostscript.ts";
import type { WorkContext } from "../../work-context.ts";
import { filtersOf } from "../file/filters.ts";
import { type Dict, dictsUnder } from "../file/objects.ts";
import { examinePdf, type OpenPdf } from "../pages/open.ts";
import type { Candidate } from "./candidate.ts";
import { FEATURES } from "./proof/inventory.ts";
import { standardsOf } from "./structure/standards.ts";

/** Ghostscript is tried only if this share of the file is fonts and content that `editInPlace` could not shrink. */
const UNSHRUNK_SHARE = 0.3;
const LEAST_UNSHRUNK_BYTES = 20_000;
const STANDARD_FONT = /^(Times-|Helvetica|Courier|Symbol$|ZapfDingbats$)/;

/** Ghostscript writes a new document: it may help only with fonts and vectors, and drops much else. */
export function suitsGhostscript({ bytes, unshrunkBytes }: Candidate): boolean {
  if (unshrunkBytes < Math.max(LEAST_UNSHRUNK_BYTES, bytes.length * UNSHRUNK_SHARE)) return false;
  const { document, pages = [] } = examinePdf(bytes) ?? {};
  if (!document || document.encryption || standardsOf(document).claimsAny) return false;
  const hasFeatures = FEATURES.some((key) => document.catalog.has(key));
  const dicts = dictsUnder(document.catalog);
  // Ghostscript would embed a substitute for a font that is not embedded.
  const hasBareFont = dicts.some(isBareFont);
  // Ghostscript misreads some kinds of JPEG 2000, and its own drawing of the result would not show that.
  const hasJpeg2000 = dicts.some((dict) => filtersOf(dict).includes("JPXDecode"));
  return !hasFeatures && !hasBareFont && !hasJpeg2000 && pages.every(({ dict }) => dict.dicts("Annots").length === 0);
}

function isBareFont(dict: Dict): boolean {
  if (!dict.has("BaseFont") || dict.has("DescendantFonts")) return false;
  const isEmbedded = [...(dict.dict("FontDescriptor")?.keys() ?? [])].some((key) => key.startsWith("FontFile"));
  return !isEmbedded && !STANDARD_FONT.test(dict.name("BaseFont") ?? "");
}

/** The candidate as Ghostscript writes it, with the candidate's own metadata. */
export async function redistilled({ bytes }: Candidate, context: WorkContext): Promise<OpenPdf | undefined> {
  const written = await rewrittenPdf(bytes, context);
  const [before, after] = [examinePdf(bytes), written && examinePdf(written)];
  if (!before || !after || after.repaired) return undefined;
  const { catalog, trailer } = before.document;
  after.document.trailer.assign({ Info: trailer.get("Info"), ID: trailer.get("ID") });
  after.document.catalog.assign(Object.fromEntries([...catalog].filter(([key]) => key !== "Pages")));
  if (!catalog.has("Metadata")) after.document.catalog.delete("Metadata");
  return after;
}
