import type { Value } from "../file/objects.ts";
import { largestScale, type Matrix, scaling } from "./matrix.ts";
import { type Operation, rounder, tidy } from "./rounding.ts";

const roundBaseline = rounder(1e-5);

/**
 * Respells the positioning within one text object. Short relative moves repeat, where absolute matrices do not.
 * Each rounding error is carried into the next move, so errors never add up.
 */
export class TextPlacement {
  private matrix = scaling(1);
  /** Where the written line starts, in user space. Undefined after a move by the leading, which is not followed. */
  private written: [x: number, y: number] | undefined = [0, 0];
  /** How far the true start of the line is from the written one, in text space. */
  private lag: [x: number, y: number] = [0, 0];
  /** The spacing owed within the line, in thousandths of text space. */
  private owed = 0;

  /** `step` is the grid in user space, here and below. */
  setMatrix(operands: number[], step: number): Operation {
    const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = operands;
    const matrix: Matrix = [a, b, c, d];
    const isSame = matrix.every((entry, index) => entry === this.matrix[index]);
    this.lag = [0, 0];
    this.owed = 0;
    if (this.written && isSame && b === 0 && c === 0 && a * d !== 0) {
      const isFirst = this.written[0] === 0 && this.written[1] === 0 && a === 1 && d === 1;
      if (step > 0 || isFirst) return this.move((x - this.written[0]) / a, (y - this.written[1]) / d, step);
    }
    this.matrix = matrix;
    this.written = [b === 0 ? rounder(step)(x) : x, y];
    return ["Tm", [...matrix, ...this.written]];
  }

  move(x: number, y: number, step: number): Operation {
    const round = rounder(step / largestScale(this.matrix));
    const [wantedX, wantedY] = [tidy(x + this.lag[0]), tidy(y + this.lag[1])];
    // Viewers snap a baseline to whole pixels, so the least change may move a whole line by one.
    const [dx, dy] = [round(wantedX), step > 0 ? roundBaseline(wantedY) : wantedY];
    this.lag = [wantedX - dx, wantedY - dy];
    this.moved(dx, dy);
    return ["Td", [dx, dy]];
  }

  /** A move that is written as it stands. */
  moved(x: number, y: number): void {
    const [a, b, c, d] = this.matrix;
    this.written &&= [this.written[0] + a * x + c * y, this.written[1] + b * x + d * y];
    this.owed = 0;
  }

  movedByLeading(): void {
    this.written = undefined;
    this.owed = 0;
  }

  /** Drops the adjustments that are too small to see, and joins the strings between them. */
  show(items: Value[], fontSize: number, step: number): Operation {
    const unit = fontSize === 0 ? 0 : (1000 * step) / (largestScale(this.matrix) * Math.abs(fontSize));
    const slack = Number.isFinite(unit) ? Math.min(unit, 20) : 0;
    const round = rounder(slack);
    const written: Value[] = [];
    let run: Buffer[] = [];
    const endRun = () => {
      if (run.length > 0) written.push(run.length === 1 ? (run[0] ?? null) : Buffer.concat(run));
      run = [];
    };
    for (const item of items) {
      if (item instanceof Buffer) {
        run.push(item);
        continue;
      }
      const given = item as number;
      const wanted = slack > 0 ? given + this.owed / fontSize : given;
      // The given number is kept where it will do: the same pair of letters then has the same number each time.
      const near = Math.abs(wanted - round(given)) <= slack / 2 ? round(given) : round(wanted);
      const adjustment = Math.abs(wanted) <= slack / 2 ? 0 : near;
      if (slack > 0) this.owed = (wanted - adjustment) * fontSize;
      if (adjustment === 0) continue;
      endRun();
      written.push(adjustment);
    }
    endRun();
    return written.length === 1 && written[0] instanceof Buffer ? ["Tj", written] : ["TJ", [written]];
  }
}
