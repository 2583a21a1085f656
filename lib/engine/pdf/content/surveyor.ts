import { MB } from "../../../contract/ceilings.ts";
import { ifReadable, Unreadable } from "../file/faults.ts";
import { type Dict, isContainer, isDict, isStream, Stream, type Value } from "../file/objects.ts";
import { boxOf, type Page } from "../pages/pages.ts";
import { type FontChoice, FontSurvey, NO_FONT } from "./font-survey.ts";
import { isLayeredScan } from "./layered-scan.ts";
import { concat, largestScale, type Matrix, scaling, sides } from "./matrix.ts";
import { contentOf, forEachOperation, type InlineImage, isLargeImage } from "./operations.ts";
import { CUT_SHORT, describeParameters, distinct, type Outcome, Reading } from "./reading.ts";
import { isBorrowed, nestedScope, resourcesIn, type Scope, scopeOfPage, spaceNames } from "./scope.ts";
import type { Survey } from "./survey.ts";

const MAX_NESTING = 40;
const MAX_SAVED_STATES = 10_000;
/** Forms that draw each other many times over could otherwise take for ever. */
const MAX_BYTES_READ = 512 * MB;
const COST_OF_A_VISIT = 500;
const PAINTS = new Set("S s f F f* B B* b b* sh BMC BDC".split(" "));

interface State {
  matrix: Matrix;
  font: FontChoice;
  fontSize: number;
  /** A graphics state set so far uses transparency: alpha, a soft mask or a blend mode. */
  isBlended: boolean;
}

const stateAt = (scale: number): State => ({ matrix: scaling(scale), font: NO_FONT, fontSize: 1, isBlended: false });
/** Spelled out, since a spread is many times slower. */
const copyOf = ({ matrix, font, fontSize, isBlended }: State): State => ({ matrix, font, fontSize, isBlended });

/** Follows content through forms, patterns, soft masks, Type 3 glyphs and appearances, and fills in a `Survey`. */
export class Surveyor {
  private readonly fonts = new FontSurvey();
  readonly survey: Survey = {
    images: new Map(),
    inlined: new Map(),
    fonts: this.fonts.uses,
    contents: new Map(),
    resources: new Map(),
    names: new Map(),
    borrowed: new Set(),
    opaque: new Set(),
    traces: [],
    pagesRead: 0,
    illustrated: new Set(),
    novel: new Set(),
  };
  private readonly deadline: number;
  private readonly pageLimit: number;
  private readonly outcomes = new Map<string, Outcome>();
  private readonly combinations = new Set<number>();
  private readonly ids = new Map<Value | undefined, number>();
  private readonly descriptions = new Map<Dict, string>();
  private bytesLeft = MAX_BYTES_READ;
  private page = 0;

  constructor(deadline: number, pageLimit: number) {
    this.deadline = deadline;
    this.pageLimit = pageLimit;
  }

  readPage(page: Page, index: number): void {
    const { traces, illustrated, novel } = this.survey;
    this.page = index;
    if (!this.isOver()) this.survey.pagesRead = index + 1;
    const whole = new Reading(scopeOfPage(page));
    whole.mark(`${whole.include(this.read(page.dict, whole.scope, stateAt(page.unit)))}`);
    for (const [place, annotation] of page.dict.dicts("Annots").entries()) {
      const looks = [...(annotation.dict("AP")?.values() ?? [])].filter(isDict);
      for (const form of looks.flatMap((look) => (isStream(look) ? [look] : [...look.values()].filter(isStream)))) {
        whole.fact(`${place} ${this.readNested(form, whole, stateAt(page.unit * stretch(form, annotation)))}`);
      }
    }
    const { trace, combination, isCutShort, isIllustrated } = whole.finish();
    traces.push(isCutShort ? undefined : trace);
    if (isIllustrated) illustrated.add(index);
    if (isCutShort || !this.combinations.has(combination)) novel.add(index);
    this.combinations.add(combination);
  }

  borrows(patternOrFont: Dict): boolean {
    const user = new Reading({ own: [], outer: [], depth: 0 });
    if (patternOrFont instanceof Stream) this.readNested(patternOrFont, user, stateAt(1));
    else this.readGlyphs(patternOrFont, 1, user);
    return user.borrows;
  }

  /** Reads a form, a pattern or a glyph, and returns its trace. */
  private readNested(stream: Stream, parent: Reading, from: State, own = [stream.dict("Resources")]): number {
    const state = copyOf(from);
    state.matrix = concat(stream.numbers("Matrix"), from.matrix);
    const size = sides(state.matrix).map((side) => Math.ceil(Math.log2(side) * 32));
    const { fonts, type3 } = state.font;
    const glyphSize = type3.length > 0 ? state.fontSize : "";
    const way = `${this.idsOf([stream, ...own])} ${size} ${this.idsOf(fonts)} ${glyphSize} ${state.isBlended}`;
    return this.once(way, parent, () => this.read(stream, nestedScope(parent.scope, own), state));
  }

  /** Memoizes `read` by `way`, the key for how content is drawn, and by the outer resources if the content borrows. */
  private once(way: string, parent: Reading, read: () => Outcome): number {
    const { outcomes } = this;
    const anywhere = outcomes.get(way);
    if (anywhere) return parent.include(anywhere);
    const here = `${way} in ${this.idsOf(resourcesIn(parent.scope))}`;
    const known = outcomes.get(here);
    if (known) return parent.include(known);
    // A placeholder that ends the recursion if the content draws itself.
    outcomes.set(here, CUT_SHORT);
    const outcome = read();
    outcomes.set(outcome.borrows ? here : way, outcome);
    return parent.include(outcome);
  }

  private read(owner: Dict, scope: Scope, state: State): Outcome {
    const { contents, resources } = this.survey;
    const isCutShort = this.isOver() || this.bytesLeft < 0 || scope.depth > MAX_NESTING;
    const outcome = isCutShort ? undefined : ifReadable(() => this.interpret(owner, new Reading(scope), state));
    if (!outcome) {
      this.makeOpaque(owner, [owner.get("Contents"), ...state.font.fonts, ...resourcesIn(scope)]);
      return { ...CUT_SHORT, combination: this.idOf(owner), isCutShort };
    }
    const [first, ...others] = scope.own;
    const isOwn = others.length === 0 && (!(owner instanceof Stream) || owner.get("Resources") === first);
    const before = contents.get(owner) ?? { scale: 0, resources: first };
    contents.set(owner, {
      scale: Math.max(before.scale, largestScale(state.matrix)),
      resources: isOwn && before.resources === first ? first : undefined,
    });
    for (const each of resourcesIn(scope)) if (!resources.has(each)) resources.set(each, new Set());
    return outcome;
  }

  private isOver(): boolean {
    return this.page >= this.pageLimit || Date.now() > this.deadline;
  }

  private makeOpaque(owner: Dict, waiting: (Value | undefined)[]): void {
    const { opaque } = this.survey;
    while (waiting.length > 0) {
      const next = waiting.pop();
      if (!isContainer(next) || opaque.has(next)) continue;
      opaque.add(next);
      for (const child of next.values()) waiting.push(child);
    }
    opaque.add(owner);
  }

  private interpret(owner: Dict, reading: Reading, start: State): Outcome {
    const content = contentOf(owner);
    this.bytesLeft -= content.length + COST_OF_A_VISIT;
    const saved: State[] = [];
    const choices = new Map<Value | undefined, FontChoice>();
    let state = copyOf(start);
    let textScale = 1;
    forEachOperation(content, (operator, operands) => {
      if (PAINTS.has(operator)) reading.mark(operator);
      switch (operator) {
        case "q":
          if (saved.push(copyOf(state)) > MAX_SAVED_STATES) throw new Unreadable("too many saved states");
          return;
        case "Q":
          state = saved.pop() ?? state;
          return;
        case "cm":
          state.matrix = concat(operands, state.matrix);
          return;
        case "BT":
        case "Tm":
          textScale = largestScale(concat(operands, scaling(1)));
          return;
        case "Tf": {
          const name = operands[0];
          const choice = choices.get(name) ?? this.choiceOf(this.lookUp(reading, "Font", name));
          choices.set(name, choice);
          return setFont(state, choice, Number(operands[1]));
        }
        case "TJ":
          return this.show(operands[0] as Value[], state, textScale, reading);
        case "Tj":
        case "'":
        case '"':
          return this.show(operands, state, textScale, reading);
        case "gs":
          return this.setParameters(state, this.lookUp(reading, "ExtGState", operands[0]), reading);
        case "Do":
          return reading.mark(
            distinct(this.lookUp(reading, "XObject", operands[0]).map((object) => this.draw(object, state, reading))),
          );
        case "scn":
        case "SCN":
          for (const each of this.lookUp(reading, "Pattern", operands.at(-1))) this.usePattern(each, start, reading);
          return;
        case "cs":
        case "CS":
          return this.useSpace(operands[0], reading);
        case "sh":
          for (const shading of this.lookUp(reading, "Shading", operands[0])) this.useShading(shading, reading);
          return;
        case "BDC":
          this.lookUp(reading, "Properties", operands[1]);
          return;
        case "BI":
          return this.drawInline(operands as InlineImage, owner, reading);
      }
    });
    return reading.finish();
  }

  /** Every resource that some viewer may resolve the name to. */
  private lookUp(reading: Reading, category: string, name: Value | undefined): Value[] {
    if (typeof name !== "string") return [];
    const { names, resources, borrowed } = this.survey;
    const borrows = isBorrowed(reading.scope, category, name);
    const found: Value[] = [];
    for (const each of borrows ? resourcesIn(reading.scope) : reading.scope.own) {
      const entries = each?.dict(category);
      const value = entries?.get(name);
      if (entries && value !== undefined) {
        if (!names.get(entries)?.add(name)) names.set(entries, new Set([name]));
        reading.use(this.idOf(value));
        found.push(value);
      } else if (each) resources.set(each, (resources.get(each) ?? new Set<string>()).add(category));
    }
    if (borrows) {
      reading.borrows = true;
      reading.fact(`${category} ${name} is ${found.length > 0 ? "borrowed" : "missing"}`);
      borrowed.add(name);
    }
    return found;
  }

  private choiceOf(values: (Value | undefined)[]): FontChoice {
    return this.fonts.choiceOf(values.filter(isDict), this.page);
  }

  private setParameters(state: State, values: (Value | undefined)[], reading: Reading): void {
    const all = values.filter(isDict);
    for (const parameters of all) {
      const mask = parameters.dict("SMask")?.stream("G");
      if (!this.descriptions.has(parameters)) this.descriptions.set(parameters, describeParameters(parameters));
      reading.fact(`${this.descriptions.get(parameters)} ${mask && this.drawForm(mask, state, reading)}`);
    }
    state.isBlended ||= all.some(blends);
    const settings = all.map((parameters) => parameters.list("Font")).filter((setting) => setting.length > 0);
    if (settings.length === 0) return;
    const fonts = [...(settings.length < all.length ? state.font.fonts : []), ...settings.map(([font]) => font)];
    const size = Math.max(...settings.map(([, each]) => Math.abs(Number(each))));
    setFont(state, this.choiceOf([...new Set(fonts)]), size);
  }

  private show(items: Value[], { matrix, font, fontSize }: State, textScale: number, reading: Reading): void {
    for (const text of items) if (text instanceof Buffer) reading.text(text, font.trace);
    const hasNewCode = this.fonts.show(font, items, largestScale(matrix) * textScale * Math.abs(fontSize));
    if (hasNewCode) this.survey.novel.add(this.page);
    for (const each of font.type3) {
      const scale = largestScale(concat(each.numbers("FontMatrix"), matrix)) * textScale * fontSize;
      this.readGlyphs(each, 2 ** Math.ceil(Math.log2(Math.abs(scale))), reading);
    }
  }

  private readGlyphs(font: Dict, scale: number, parent: Reading): void {
    const trace = this.once(`glyphs ${this.idOf(font)} ${scale}`, parent, () => {
      const all = new Reading(parent.scope);
      for (const [name, glyph] of font.dict("CharProcs") ?? []) {
        if (!isStream(glyph)) continue;
        const own = [font.dict("Resources"), ...glyph.dicts("Resources")];
        all.fact(`${name} ${this.readNested(glyph, all, stateAt(scale), own)}`);
      }
      return all.finish();
    });
    parent.fact(`glyphs ${trace}`);
  }

  /** Returns the mark that the object leaves in the trace. */
  private draw(object: Value, state: State, reading: Reading): string {
    if (!isStream(object) || object.name("Subtype") === "PS") return "nothing";
    if (object.name("Subtype") === "Form") {
      const trace = this.drawForm(object, state, reading);
      return isLayeredScan(object) ? "image" : `form ${trace}`;
    }
    if (object.name("Subtype") !== "Image") throw new Unreadable("viewers differ on an object of no known kind");
    reading.isIllustrated = true;
    this.useSpace(object.get("ColorSpace"), reading);
    const [width, height] = sides(state.matrix);
    for (const image of [object, object.get("SMask"), object.get("Mask")].filter(isStream)) {
      const use = this.survey.images.get(image) ?? { width, height, page: this.page };
      this.survey.images.set(image, {
        ...use,
        width: Math.max(use.width, width),
        height: Math.max(use.height, height),
        ...(state.isBlended && { isBlended: true }),
      });
    }
    return "image";
  }

  private drawForm(form: Stream, state: State, reading: Reading): number {
    this.useSpace(form.dict("Group")?.get("CS"), reading);
    return this.readNested(form, reading, state);
  }

  /** An inline image leaves the same mark as an image XObject, because an edit may turn it into an XObject. */
  private drawInline(image: InlineImage, owner: Dict, reading: Reading): void {
    const [entries] = image;
    reading.mark("image");
    for (const key of ["CS", "ColorSpace"]) this.useSpace(entries.get(key), reading);
    if (!isLargeImage(image)) return;
    reading.isIllustrated = true;
    reading.use(this.idOf(owner));
    this.survey.inlined.set(owner, this.page);
  }

  /** A pattern is placed by the state in which its page or form began, not the current one. */
  private usePattern(pattern: Value, start: State, reading: Reading): void {
    if (isStream(pattern)) reading.fact(`pattern ${this.readNested(pattern, reading, start)}`);
    else if (isDict(pattern)) {
      this.useShading(pattern.get("Shading"), reading);
      this.setParameters(copyOf(start), [pattern.get("ExtGState")], reading);
    }
  }

  private useShading(shading: Value | undefined, reading: Reading): void {
    if (!isDict(shading)) return;
    reading.fact(`shading ${shading.number("ShadingType")}`);
    this.useSpace(shading.get("ColorSpace"), reading);
  }

  /** A named colour space may itself be based on another named colour space. */
  private useSpace(space: Value | undefined, reading: Reading): void {
    const names = new Set(spaceNames(space));
    for (const name of names) {
      for (const further of this.lookUp(reading, "ColorSpace", name).flatMap(spaceNames)) names.add(further);
    }
  }

  private idOf(value: Value | undefined): number {
    if (!this.ids.has(value)) this.ids.set(value, this.ids.size);
    return this.ids.get(value) ?? 0;
  }

  private idsOf(dicts: (Dict | undefined)[]): string {
    return dicts.map((dict) => this.idOf(dict)).join();
  }
}

export const blends = (parameters: Dict) =>
  (parameters.number("ca") ?? 1) < 1 ||
  parameters.dict("SMask") !== undefined ||
  parameters.list("BM").some((mode) => mode !== "Normal" && mode !== "Compatible");

/** A missing font leaves the state unchanged, because some viewers then keep the previous font. */
function setFont(state: State, choice: FontChoice, size: number): void {
  if (choice.fonts.length === 0) return;
  state.font = choice;
  state.fontSize = size;
}

/** How much an appearance is enlarged to fill its annotation's rectangle. */
function stretch(form: Stream, annotation: Dict): number {
  const [box, rectangle] = [boxOf(form.numbers("BBox")), boxOf(annotation.numbers("Rect"))];
  if (!box || !rectangle) return Infinity;
  const [a, b, c, d] = concat(form.numbers("Matrix"), scaling(1)).map(Math.abs) as unknown as Matrix;
  const [width, height] = [box[2] - box[0], box[3] - box[1]];
  const across = (rectangle[2] - rectangle[0]) / (a * width + c * height);
  return Math.max(across, (rectangle[3] - rectangle[1]) / (b * width + d * height));
}
