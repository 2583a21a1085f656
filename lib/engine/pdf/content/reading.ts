import { crc32 } from "node:zlib";
import { keepCompiledFor } from "../../keep-compiled.ts";
import { type Dict, isContainer } from "../file/objects.ts";
import { spell } from "../file/syntax.ts";
import type { Scope } from "./scope.ts";

/** What a page, form, pattern or glyph draws, with everything nested in it. */
export interface Outcome {
  /** A checksum of the text, the painting operators and the named resources. No faithful edit changes it. */
  trace: number;
  /** A checksum of the identities of the resources that it uses. Comparable within one document only. */
  combination: number;
  /** The content may use outer resources, so it must be read again wherever those differ. */
  borrows: boolean;
  /** A limit or a cycle stopped the reading, so `trace` is meaningless. */
  isCutShort: boolean;
  isIllustrated: boolean;
}

export const CUT_SHORT: Outcome = { trace: 0, combination: 0, borrows: true, isCutShort: true, isIllustrated: true };

/** Gathers the outcome of one piece of content while it is read. */
export class Reading {
  readonly scope: Scope;
  borrows = false;
  isIllustrated = false;
  private isCutShort = false;
  private marks = 1;
  /** Sets, so that repeats do not count: an edit may drop a redundant setting. */
  private readonly facts = new Set<string>();
  private readonly resources = new Set<number>();

  constructor(scope: Scope) {
    this.scope = scope;
  }

  mark(what: string): void {
    let marks = mixed(this.marks, what.length);
    for (let at = 0; at < what.length; at++) marks = mixed(marks, what.charCodeAt(at));
    this.marks = marks;
  }

  /** Byte by byte, because an edit may join strings. */
  text(bytes: Buffer, font: number): void {
    let { marks } = this;
    for (let at = 0; at < bytes.length; at++) marks = mixed(marks, (bytes[at] ?? 0) + font);
    this.marks = marks;
  }

  fact(what: string): void {
    this.facts.add(what);
  }

  use(id: number): void {
    this.resources.add(id);
  }

  /** Returns the nested content's trace. */
  include(nested: Outcome): number {
    this.borrows ||= nested.borrows;
    this.isCutShort ||= nested.isCutShort;
    this.isIllustrated ||= nested.isIllustrated;
    this.use(nested.combination);
    return nested.trace;
  }

  finish(): Outcome {
    return {
      trace: crc32([...this.facts].sort().join(), this.marks >>> 0),
      combination: crc32([...this.resources].sort().join()),
      borrows: this.borrows,
      isCutShort: this.isCutShort,
      isIllustrated: this.isIllustrated,
    };
  }
}

/** One step of a 32-bit checksum. A call of `crc32` for each operator would cost more than reading it. */
function mixed(checksum: number, value: number): number {
  const product = Math.imul(checksum ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Joins the values without duplicates, because an edit may merge equal objects. */
export const distinct = (values: unknown[]) => [...new Set(values)].join();

/** The properties of a font that survive subsetting and conversion. */
export function describeFont(font: Dict): string {
  const descriptor = (font.dicts("DescendantFonts")[0] ?? font).dict("FontDescriptor");
  const isEmbedded = [...(descriptor?.keys() ?? [])].some((key) => key.startsWith("FontFile"));
  return `${font.name("Subtype")} ${font.name("BaseFont")?.replace(/^[A-Z]{6}\+/, "")} ${isEmbedded}`;
}

/** The numbers, names and flags of an ExtGState. */
export const describeParameters = (parameters: Dict) =>
  [...parameters]
    .flatMap(([key, value]) => (isContainer(value) ? [] : [`${key} ${spell(value)}`]))
    .sort()
    .join();

keepCompiledFor(() => new Reading({ own: [], outer: [], depth: 0 }));
