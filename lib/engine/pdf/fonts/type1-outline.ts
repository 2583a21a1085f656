import { keepCompiledFor } from "../../keep-compiled.ts";
import { Unreadable } from "../file/faults.ts";
import { STANDARD_ENCODING } from "./glyph-names.ts";
import type { Type1Program } from "./type1-program.ts";

const MAX_DEPTH = 12;
const MAX_STEPS = 20_000;

export interface Stem {
  isVertical: boolean;
  edge: number;
  width: number;
}

/** Points are absolute, as x and y in turn. `hints` are the stems in force from this segment on. */
export interface Segment {
  kind: "move" | "line" | "curve";
  points: number[];
  hints?: Stem[];
}

export interface Outline {
  width: number;
  segments: Segment[];
}

/** Runs a glyph's Type 1 charstring. An accented glyph gets the outlines of both its parts. */
export function outlineOf(name: string, font: Type1Program): Outline {
  return new Pen(font, 0, 0, true).draw(name);
}

class Pen {
  private readonly font: Type1Program;
  private readonly mayCompose: boolean;
  private readonly outline: Outline = { width: 0, segments: [] };
  private stack: number[] = [];
  private results: number[] = [];
  private hints: Stem[] | undefined;
  private flex: number[] | undefined;
  private origin: [x: number, y: number];
  private x = 0;
  private y = 0;
  private isOpen = false;
  private isDone = false;
  private steps = 0;

  constructor(font: Type1Program, x: number, y: number, mayCompose: boolean) {
    this.font = font;
    this.origin = [x, y];
    this.mayCompose = mayCompose;
  }

  draw(name: string | undefined): Outline {
    this.run(this.font.glyphs.get(name ?? ""), 0);
    return this.outline;
  }

  private run(code: Buffer | undefined, depth: number): void {
    if (!code || depth > MAX_DEPTH) throw new Unreadable("a missing or endless charstring");
    for (let at = 0; at < code.length && !this.isDone; ) {
      if (++this.steps > MAX_STEPS) throw new Unreadable("an endless charstring");
      const byte = code.readUInt8(at++);
      if (byte === 255) {
        this.stack.push(code.readInt32BE(at));
        at += 4;
      } else if (byte >= 251) this.stack.push(-(byte - 251) * 256 - code.readUInt8(at++) - 108);
      else if (byte >= 247) this.stack.push((byte - 247) * 256 + code.readUInt8(at++) + 108);
      else if (byte >= 32) this.stack.push(byte - 139);
      else if (byte === 11) return;
      else if (byte === 10) this.run(this.font.subroutines.get(this.pop()), depth + 1);
      else this.execute(byte === 12 ? ESCAPED[code.readUInt8(at++)] : COMMANDS[byte]);
    }
  }

  private execute(command: string | undefined): void {
    if (command === "div") {
      const divisor = this.pop();
      this.stack.push(this.pop() / divisor);
    } else if (command === "pop") this.stack.push(this.results.pop() ?? 0);
    else if (command === "callothersubr") this.callOther(this.pop(), this.pop());
    else {
      this.paint(command, this.stack);
      this.stack = [];
    }
  }

  private paint(command: string | undefined, operands: number[]): unknown {
    const { 0: a = 0, 1: b = 0, 2: c = 0, 3: d = 0, 4: e = 0, 5: f = 0 } = operands;
    switch (command) {
      case "hsbw":
        return this.begin(a, 0, b);
      case "sbw":
        return this.begin(a, b, c);
      case "rmoveto":
        return this.move(a, b);
      case "hmoveto":
        return this.move(a, 0);
      case "vmoveto":
        return this.move(0, a);
      case "rlineto":
        return this.extend(a, b);
      case "hlineto":
        return this.extend(a, 0);
      case "vlineto":
        return this.extend(0, a);
      case "rrcurveto":
        return this.extend(a, b, c, d, e, f);
      case "vhcurveto":
        return this.extend(0, a, b, c, d, 0);
      case "hvcurveto":
        return this.extend(a, 0, b, c, 0, d);
      case "hstem":
      case "hstem3":
        return this.addStems(false, operands);
      case "vstem":
      case "vstem3":
        return this.addStems(true, operands);
      case "seac":
        return this.compose(this.origin[0] - a + b, c, d, e);
      case "closepath":
        return this.move(0, 0);
      case "endchar":
        this.isDone = true;
        return;
      case "dotsection":
      case "setcurrentpoint":
        return;
      default:
        throw new Unreadable("an unknown charstring command");
    }
  }

  private begin(x: number, y: number, width: number): void {
    this.origin = [this.origin[0] + x, this.origin[1] + y];
    [this.x, this.y] = this.origin;
    this.outline.width = width;
  }

  private move(dx: number, dy: number): void {
    this.x += dx;
    this.y += dy;
    if (this.flex) this.flex.push(this.x, this.y);
    else this.isOpen = false;
  }

  private extend(...steps: number[]): void {
    this.open();
    const points: number[] = [];
    for (let at = 0; at < steps.length; at += 2) {
      this.x += steps[at] ?? 0;
      this.y += steps[at + 1] ?? 0;
      points.push(this.x, this.y);
    }
    this.add(points.length === 2 ? "line" : "curve", points);
  }

  private open(): void {
    if (!this.isOpen) this.add("move", [this.x, this.y]);
    this.isOpen = true;
  }

  private add(kind: Segment["kind"], points: number[]): void {
    this.outline.segments.push({ kind, points, hints: this.hints });
    this.hints = undefined;
  }

  private addStems(isVertical: boolean, pairs: number[]): void {
    this.hints ??= [];
    for (let index = 0; index + 1 < pairs.length; index += 2) {
      const edge = (pairs[index] ?? 0) + this.origin[isVertical ? 0 : 1];
      this.hints.push({ isVertical, edge, width: pairs[index + 1] ?? 0 });
    }
  }

  private callOther(which: number, count: number): void {
    const [END_FLEX, START_FLEX, FLEX_POINT, REPLACE_HINTS, ...COUNTER_CONTROL] = [0, 1, 2, 3, 12, 13];
    if (!(count >= 0 && count <= this.stack.length)) throw new Unreadable("too few operands");
    this.results = this.stack.splice(this.stack.length - count);
    if (which === START_FLEX) {
      this.open();
      this.flex = [];
    } else if (which === END_FLEX && this.flex?.length === 14) {
      // The first point is only a reference.
      this.add("curve", this.flex.slice(2, 8));
      this.add("curve", this.flex.slice(8));
      this.flex = undefined;
    } else if (which === REPLACE_HINTS) this.hints = [];
    else if (which !== FLEX_POINT && !COUNTER_CONTROL.includes(which)) throw new Unreadable("an unknown subroutine");
  }

  private compose(x: number, y: number, base: number, accent: number): void {
    if (!this.mayCompose) throw new Unreadable("an accent on an accent");
    const part = (code: number, dx: number, dy: number) =>
      new Pen(this.font, dx, dy, false).draw(STANDARD_ENCODING.get(code)).segments;
    this.outline.segments = [...part(base, 0, 0), ...part(accent, x, y)];
    this.isDone = true;
  }

  private pop(): number {
    const value = this.stack.pop();
    if (value === undefined) throw new Unreadable("too few operands");
    return value;
  }
}

keepCompiledFor(() => new Pen({} as Type1Program, 0, 0, false));

const numbered = (list: string): Record<number, string> =>
  Object.fromEntries(list.split(/\s+/).map((entry) => entry.split(":")));

const COMMANDS = numbered(`1:hstem 3:vstem 4:vmoveto 5:rlineto 6:hlineto 7:vlineto 8:rrcurveto 9:closepath 13:hsbw
  14:endchar 21:rmoveto 22:hmoveto 30:vhcurveto 31:hvcurveto`);
const ESCAPED = numbered(
  "0:dotsection 1:vstem3 2:hstem3 6:seac 7:sbw 12:div 16:callothersubr 17:pop 33:setcurrentpoint",
);
