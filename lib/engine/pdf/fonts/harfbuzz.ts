import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { MB } from "../../../contract/ceilings.ts";
import { unoptimisedModule } from "../../unoptimised-module.ts";
import { Unreadable } from "../file/faults.ts";

// From hb-subset.h.
const FLAGS = { noHinting: 0x1, retainGids: 0x2, desubroutinize: 0x4, notdefOutline: 0x40, noLayoutClosure: 0x200 };
const NAME_ID_SET = 4;
const WRITABLE = 2;
const FAMILY_AND_POSTSCRIPT_NAMES = [1, 6];

type Call = (...values: number[]) => number;
type Library = { memory: WebAssembly.Memory } & Record<
  | "_initialize"
  | "malloc"
  | "free"
  | `hb_blob_${"create" | "get_length" | "get_data" | "destroy"}`
  | `hb_face_${"create" | "reference_blob" | "destroy"}`
  | `hb_set_${"add" | "clear" | "invert"}`
  | `hb_subset_${"or_fail" | "input_create_or_fail" | "input_glyph_set" | "input_set" | "input_set_flags" | "input_destroy"}`,
  Call
>;

/** WebAssembly memory never shrinks, so an instance that a large font has grown past this is discarded. */
const MAX_KEPT_MEMORY = 96 * MB;

let compiled: WebAssembly.Module | undefined;
let spare: Library | undefined;

/**
 * One of HarfBuzz's functions is so large that optimising it takes longer than subsetting hundreds of fonts. To prevent
 * that, call this before the second thread gets work.
 */
export function compileHarfBuzz(): WebAssembly.Module {
  compiled ??= unoptimisedModule(
    readFileSync(createRequire(import.meta.url).resolve("harfbuzzjs/dist/harfbuzz-subset.wasm")),
  );
  return compiled;
}

function instantiate(): Library {
  const hb = new WebAssembly.Instance(compileHarfBuzz()).exports as Library;
  hb._initialize();
  return hb;
}

export interface Subsetting {
  /** Undefined keeps them all. */
  glyphs: Set<number> | undefined;
  keepIds: boolean;
  keepHints: boolean;
}

/** Subsets a TrueType or OpenType font. A failure discards the instance, so a bad font cannot affect the next. */
export function subsetWithHarfBuzz(font: Buffer, subsetting: Subsetting): Buffer {
  const hb = spare ?? instantiate();
  spare = undefined;
  try {
    const result = subset(hb, font, subsetting);
    if (hb.memory.buffer.byteLength <= MAX_KEPT_MEMORY) spare = hb;
    return result;
  } catch (error) {
    throw error instanceof WebAssembly.RuntimeError ? new Unreadable("HarfBuzz stopped", { cause: error }) : error;
  }
}

function subset(hb: Library, font: Buffer, { glyphs, keepIds, keepHints }: Subsetting): Buffer {
  const address = hb.malloc(font.length);
  if (!address) throw new Unreadable("the font is too large");
  new Uint8Array(hb.memory.buffer).set(font, address);
  const source = hb.hb_blob_create(address, font.length, WRITABLE, 0, 0);
  const face = hb.hb_face_create(source, 0);

  const input = hb.hb_subset_input_create_or_fail();
  const always = FLAGS.notdefOutline | FLAGS.noLayoutClosure | (glyphs ? FLAGS.desubroutinize : 0);
  hb.hb_subset_input_set_flags(input, always | (keepIds ? FLAGS.retainGids : 0) | (keepHints ? 0 : FLAGS.noHinting));
  const wanted = hb.hb_subset_input_glyph_set(input);
  if (!glyphs) hb.hb_set_invert(wanted);
  for (const glyph of glyphs ?? []) hb.hb_set_add(wanted, glyph);
  const names = hb.hb_subset_input_set(input, NAME_ID_SET);
  hb.hb_set_clear(names);
  for (const id of FAMILY_AND_POSTSCRIPT_NAMES) hb.hb_set_add(names, id);

  const result = hb.hb_subset_or_fail(face, input);
  const blob = result && hb.hb_face_reference_blob(result);
  const length = blob && hb.hb_blob_get_length(blob);
  if (!length) throw new Unreadable("HarfBuzz refused the font");
  const start = hb.hb_blob_get_data(blob, 0);
  const bytes = Buffer.from(new Uint8Array(hb.memory.buffer, start, length));

  hb.hb_subset_input_destroy(input);
  for (const each of [result, face]) hb.hb_face_destroy(each);
  for (const each of [blob, source]) hb.hb_blob_destroy(each);
  hb.free(address);
  return bytes;
}
