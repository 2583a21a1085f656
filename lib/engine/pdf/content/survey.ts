import { crc32 } from "node:zlib";
import { MB } from "../../../contract/ceilings.ts";
import { ifReadable, Unreadable } from "../faults.ts";
import { type Container, type Dict, isDict, isStream, reachable, Stream, type Value } from "../file/objects.ts";
import { boxOf, type Page } from "../pages.ts";
import { concat, largestScale, type Matrix, scaling, sides } from "./matrix.ts";
import { contentOf, forEachOperation, isLargeImage } from "./operations.ts";

const MAX_NESTING = 40;
const MAX_SAVED_STATES = 10_000;
/** Forms that draw each other many times over could otherwise take for ever. */
const MAX_BYTES_READ = 512 * MB;
const COST_OF_A_VISIT = 500;
const PAINTS = new Set("S s f F f* B B* b b* sh Do BMC BDC".split(" "));

/** What the pages draw, and how large. `page` is the index of the first page to use the thing. */
export interface Survey {
  /** In points, at the largest that each is drawn. */
  images: Map<Stream, { width: number; height: number; page: number }>;
  /** The pages and forms whose content holds a large inline image, each with its page. */
  inlined: Map<Dict, number>;
  /** Codes are bytes, or pairs of bytes in a font with identity codes. */
  fonts: Map<Dict, { codes: Set<number>; page: number }>;
  /** Pages, forms, patterns and glyphs whose content was understood. `scale` is their largest, in points per unit. */
  contents: Map<Dict, { scale: number; resources: Set<Dict | undefined> }>;
  /** The names looked up in each of the dictionaries within a `Resources`. */
  names: Map<Dict, Set<string>>;
  /** Everything within reach of content that was not understood. */
  opaque: Set<Container>;
  /** For each page, a checksum of the text that it shows and the marks that it makes, in order. */
  traces: number[];
  /** The indices of the pages that may draw an image. */
  illustrated: Set<number>;
}

interface State {
  matrix: Matrix;
  font?: Dict;
  fontSize: number;
}

/** Each two bytes of this font's text are a CID. */
export const hasIdentityCodes = (font: Dict) => font.name("Encoding")?.startsWith("Identity-") === true;

export function surveyPages(pages: Page[], deadline: number): Survey {
  const surveyor = new Surveyor(deadline);
  for (const [index, page] of pages.entries()) surveyor.readPage(page, index);
  return surveyor.survey;
}

class Surveyor {
  readonly survey: Survey = {
    images: new Map(),
    inlined: new Map(),
    fonts: new Map(),
    contents: new Map(),
    names: new Map(),
    opaque: new Set(),
    traces: [],
    illustrated: new Set(),
  };
  private readonly deadline: number;
  private readonly visits = new Map<Dict, Set<string>>();
  private readonly ids = new Map<Dict | undefined, number>();
  private bytesLeft = MAX_BYTES_READ;
  private page = 0;

  constructor(deadline: number) {
    this.deadline = deadline;
  }

  readPage(page: Page, index: number): void {
    this.page = index;
    const start = { matrix: scaling(page.unit), fontSize: 1 };
    this.survey.traces.push(this.read(page.dict, [page.resources], start));
    for (const annotation of page.dict.dicts("Annots")) {
      const looks = [...(annotation.dict("AP")?.values() ?? [])].filter(isDict);
      for (const form of looks.flatMap((look) => (isStream(look) ? [look] : [...look.values()].filter(isStream)))) {
        this.readNested(form, [page.resources], { ...start, matrix: scaling(page.unit * stretch(form, annotation)) });
      }
    }
  }

  /** A form, a pattern or a glyph. Each is read again only when it is drawn in a way that it has not been. */
  private readNested(stream: Stream, outer: Scope, from: State, resources = stream.dict("Resources")): void {
    const state = { ...from, matrix: concat(stream.numbers("Matrix"), from.matrix) };
    const size = sides(state.matrix).map((side) => Math.ceil(Math.log2(side) * 32));
    const way = `${size} ${this.idOf(state.font)} ${this.idOf(resources ?? outer[0])}`;
    const ways = this.visits.get(stream) ?? new Set();
    if (ways.has(way)) return;
    if (outer.length > MAX_NESTING) throw new Unreadable("forms are nested too deep");
    this.visits.set(stream, ways.add(way));
    this.read(stream, [resources ?? outer[0], ...outer], state);
  }

  private read(owner: Dict, scope: Scope, state: State): number {
    const { contents, opaque } = this.survey;
    const trace = ifReadable(() => this.interpret(owner, scope, state));
    if (trace === undefined) {
      const within = [owner.get("Contents"), state.font, ...scope].filter((each) => !opaque.has(each as Dict));
      for (const container of reachable(within as Value[])) opaque.add(container);
      opaque.add(owner);
      return 0;
    }
    const use = contents.get(owner) ?? { scale: 0, resources: new Set() };
    use.scale = Math.max(use.scale, largestScale(state.matrix));
    use.resources.add(scope[0]);
    contents.set(owner, use);
    return trace;
  }

  private interpret(owner: Dict, scope: Scope, start: State): number {
    if (this.bytesLeft < 0 || Date.now() > this.deadline) throw new Unreadable("out of time");
    const content = contentOf(owner);
    this.bytesLeft -= content.length + COST_OF_A_VISIT;
    const saved: State[] = [];
    let state = start;
    let textMatrix = scaling(1);
    let trace = 1;
    forEachOperation(content, (operator, operands) => {
      const [first] = operands;
      if (PAINTS.has(operator)) trace = crc32(operator, trace);
      switch (operator) {
        case "q":
          if (saved.push(state) > MAX_SAVED_STATES) throw new Unreadable("too many saved states");
          return;
        case "Q":
          state = saved.pop() ?? state;
          return;
        case "cm":
          state = { ...state, matrix: concat(operands, state.matrix) };
          return;
        case "BT":
        case "Tm":
          textMatrix = concat(operands, scaling(1));
          return;
        case "Tf":
          state = this.withFont(state, this.lookUp(scope, "Font", first), operands[1]);
          return;
        case "Tj":
        case "TJ":
        case "'":
        case '"':
          for (const text of operands.flat()) {
            if (text instanceof Buffer) trace = this.show(text, state.font, trace);
          }
          if (state.font?.name("Subtype") === "Type3") this.readGlyphs(state, textMatrix, scope);
          return;
        case "gs":
          state = this.withParameters(state, this.lookUp(scope, "ExtGState", first), scope);
          return;
        case "Do":
          return this.draw(this.lookUp(scope, "XObject", first), scope, state);
        case "scn":
        case "SCN":
          return this.usePattern(this.lookUp(scope, "Pattern", operands.at(-1)), scope, start);
        case "cs":
        case "CS":
        case "sh":
          this.lookUp(scope, operator === "sh" ? "Shading" : "ColorSpace", first);
          return;
        case "BI":
          // An image leaves the same trace whether it is inline or an object.
          trace = crc32("Do", trace);
          if (isLargeImage(operands)) {
            this.survey.inlined.set(owner, this.page);
            this.survey.illustrated.add(this.page);
          }
          for (const value of isDict(first) ? [...first.values()].flat() : []) this.lookUp(scope, "ColorSpace", value);
      }
    });
    return trace;
  }

  /** A name that a form's own resources lack is sought further out, as some viewers do. */
  private lookUp(scope: Scope, category: string, name: Value | undefined): Dict | undefined {
    if (typeof name !== "string") return undefined;
    for (const resources of scope) {
      const entries = resources?.dict(category);
      if (!entries?.has(name)) continue;
      this.survey.names.set(entries, (this.survey.names.get(entries) ?? new Set<string>()).add(name));
      return entries.dict(name);
    }
    return undefined;
  }

  private withFont(state: State, font: Value | undefined, size: Value | undefined): State {
    if (!isDict(font)) return state;
    if (!this.survey.fonts.has(font)) this.survey.fonts.set(font, { codes: new Set(), page: this.page });
    return { ...state, font, fontSize: Number(size) };
  }

  private withParameters(state: State, parameters: Dict | undefined, scope: Scope): State {
    const mask = parameters?.dict("SMask")?.stream("G");
    if (mask) this.readNested(mask, scope, state);
    const [font, size] = parameters?.array("Font") ?? [];
    return this.withFont(state, font, size);
  }

  private show(text: Buffer, font: Dict | undefined, trace: number): number {
    const codes = font && this.survey.fonts.get(font)?.codes;
    const isWide = font !== undefined && hasIdentityCodes(font);
    let sum = trace;
    for (let at = 0; at < text.length; at += isWide ? 2 : 1) {
      const code = isWide ? (text[at] ?? 0) * 256 + (text[at + 1] ?? 0) : (text[at] ?? 0);
      codes?.add(code);
      sum = (Math.imul(sum, 31) + code) >>> 0;
    }
    return sum;
  }

  private readGlyphs({ font, fontSize, matrix }: State, textMatrix: Matrix, scope: Scope): void {
    if (!font) return;
    const scale = largestScale(concat(font.numbers("FontMatrix"), matrix)) * largestScale(textMatrix) * fontSize;
    const rounded = 2 ** Math.ceil(Math.log2(Math.abs(scale)));
    const way = `${rounded} ${this.idOf(font.dict("Resources") ?? scope[0])}`;
    const ways = this.visits.get(font) ?? new Set();
    if (ways.has(way)) return;
    this.visits.set(font, ways.add(way));
    for (const glyph of font.dict("CharProcs")?.values() ?? []) {
      if (isStream(glyph))
        this.readNested(glyph, scope, { matrix: scaling(rounded), fontSize: 1 }, font.dict("Resources"));
    }
  }

  private draw(object: Dict | undefined, scope: Scope, state: State): void {
    if (!(object instanceof Stream)) return;
    if (object.name("Subtype") === "Image" || object.dict("Resources")?.has("XObject"))
      this.survey.illustrated.add(this.page);
    if (object.name("Subtype") === "Form") this.readNested(object, scope, state);
    if (object.name("Subtype") !== "Image") return;
    this.lookUp(scope, "ColorSpace", object.get("ColorSpace"));
    const [width, height] = sides(state.matrix);
    for (const image of [object, object.get("SMask"), object.get("Mask")].filter(isStream)) {
      const use = this.survey.images.get(image) ?? { width, height, page: this.page };
      this.survey.images.set(image, {
        ...use,
        width: Math.max(use.width, width),
        height: Math.max(use.height, height),
      });
    }
  }

  /** A pattern is placed by the state in which its page or form began, not the current one. */
  private usePattern(pattern: Dict | undefined, scope: Scope, start: State): void {
    if (pattern?.dict("Resources")?.has("XObject")) this.survey.illustrated.add(this.page);
    if (pattern instanceof Stream) this.readNested(pattern, scope, start);
    else this.withParameters(start, pattern?.dict("ExtGState"), scope);
  }

  private idOf(dict: Dict | undefined): number {
    if (!this.ids.has(dict)) this.ids.set(dict, this.ids.size);
    return this.ids.get(dict) ?? 0;
  }
}

/** The resources in force, innermost first. */
type Scope = (Dict | undefined)[];

/** How much an appearance is enlarged to fill its annotation's rectangle. */
function stretch(form: Stream, annotation: Dict): number {
  const [box, rectangle] = [boxOf(form.numbers("BBox")), boxOf(annotation.numbers("Rect"))];
  if (!box || !rectangle) return Infinity;
  const [a, b, c, d] = concat(form.numbers("Matrix"), scaling(1)).map(Math.abs) as unknown as Matrix;
  const [width, height] = [box[2] - box[0], box[3] - box[1]];
  const across = (rectangle[2] - rectangle[0]) / (a * width + c * height);
  return Math.max(across, (rectangle[3] - rectangle[1]) / (b * width + d * height));
}
