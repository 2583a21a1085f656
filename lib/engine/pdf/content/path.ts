import type { Value } from "../file/objects.ts";

export type Operation = [operator: string, operands: Value[]];

interface Box {
  left: number;
  bottom: number;
  right: number;
  top: number;
}

/** Splits a path before each `m` and `re`. */
export function subpathsOf(path: Operation[]): Operation[][] {
  const subpaths: Operation[][] = [];
  for (let start = 0, end = 1; start < path.length; start = end++) {
    while (end < path.length && path[end]?.[0] !== "m" && path[end]?.[0] !== "re") end++;
    subpaths.push(path.slice(start, end));
  }
  return subpaths;
}

/** The box around a path's points, control points included. */
export function boxOfPath(path: Operation[]): Box {
  let left = Infinity;
  let bottom = Infinity;
  let right = -Infinity;
  let top = -Infinity;
  for (const { 0: operator, 1: operands } of path) {
    for (let index = 0; index < operands.length; index += 2) {
      const isSize = operator === "re" && index === 2;
      const x = (operands[index] as number) + (isSize ? (operands[0] as number) : 0);
      const y = (operands[index + 1] as number) + (isSize ? (operands[1] as number) : 0);
      left = Math.min(left, x);
      right = Math.max(right, x);
      bottom = Math.min(bottom, y);
      top = Math.max(top, y);
    }
  }
  return { left, bottom, right, top };
}

/** The same subpath in fewer operands. A stroke's dashes begin at its first point, so only a fill's may be changed. */
export function shortened(subpath: Operation[], isStroked: boolean): Operation[] {
  const rectangle = isStroked ? undefined : asRectangle(subpath);
  if (rectangle) return [rectangle];
  return subpath.map((operation, index) => {
    const { 0: operator, 1: numbers } = operation;
    if (operator !== "c") return operation;
    if (numbers[2] === numbers[4] && numbers[3] === numbers[5]) return ["y", numbers.slice(0, 4)];
    const before = subpath[index - 1];
    const startsAtControl =
      before?.[0] !== "re" && before?.[1].at(-2) === numbers[0] && before?.[1].at(-1) === numbers[1];
    return startsAtControl ? ["v", numbers.slice(2)] : operation;
  });
}

/** The `re` with the same corners and direction, if the subpath is a closed, upright rectangle. */
function asRectangle(subpath: Operation[]): Operation | undefined {
  if (subpath.length < 5 || subpath.length > 6) return undefined;
  let names = "";
  for (const operation of subpath) names += operation[0];
  if (names !== "mlllh" && names !== "mllll" && names !== "mllllh") return undefined;
  const points = subpath.map(([, numbers]) => numbers as [x: number, y: number]).filter(({ length }) => length > 0);
  const [start, second, , , end = start] = points;
  if (!start || !second || !end || end[0] !== start[0] || end[1] !== start[1]) return undefined;
  // `re` draws its first side horizontally.
  const first = start[1] === second[1] ? 0 : 1;
  const [a = start, b = start, c = start, d = start] = [0, 1, 2, 3].map((corner) => points[(first + corner) % 4]);
  const isUpright = a[1] === b[1] && b[0] === c[0] && c[1] === d[1] && d[0] === a[0];
  if (!isUpright || a[0] === c[0] || a[1] === c[1]) return undefined;
  return ["re", [a[0], a[1], tidy(c[0] - a[0]), tidy(c[1] - a[1])]];
}

/** Removes the floating-point error that sums of decimals leave. */
export const tidy = (value: number) => Math.round(value * 1e9) / 1e9;
