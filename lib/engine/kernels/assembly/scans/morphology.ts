// The greatest and the least values in squares of a plane.
import { addressOf, Bytes, unset } from "../arrays";
import { Plane } from "./plane";

/** The greatest value within `radius` of each place. */
export function dilated(plane: Plane, radius: i32): Plane {
  return plane.holding(extremesWithin(plane.data, plane.width, radius, true));
}

/** The least value within `radius` of each place. */
export function eroded(plane: Plane, radius: i32): Plane {
  return plane.holding(extremesWithin(plane.data, plane.width, radius, false));
}

export function extremesWithin(values: Bytes, width: i32, radius: i32, isGreatest: bool): Bytes {
  const plane = new Plane(values, width);
  const result = unset<u8>(values.length);
  const spare = unset<u8>(width + 2 * radius);
  for (let y = 0; y < plane.height; y++)
    extremesInRow(plane, y, radius, isGreatest, spare, addressOf(result, y * width));
  return result;
}

/** One row of `extremesWithin`. `spare` must have room for the row and twice the radius. */
export function extremesInRow(plane: Plane, y: i32, radius: i32, isGreatest: bool, spare: Bytes, to: usize): void {
  const width = plane.width;
  const top = max(0, y - radius);
  // The extremes down each column, with the first and the last repeated on their sides.
  const inner = addressOf(spare, radius);
  combine(
    addressOf(plane.data, top * width),
    width,
    min(plane.height - 1, y + radius) - top + 1,
    inner,
    width,
    isGreatest,
  );
  memory.fill(inner - radius, spare[radius], radius);
  memory.fill(inner + width, spare[radius + width - 1], radius);
  combine(inner - radius, 1, 2 * radius + 1, to, width, isGreatest);
}

/** Fills `cells` with the extreme of each square of `side` pixels. */
export function extremesOfCells(plane: Plane, side: i32, isGreatest: bool, cells: Bytes): void {
  const width = plane.width;
  const columns = unset<u8>(width + side);
  const start = addressOf(columns, 0);
  for (let top = 0, cell = 0; top < plane.height; top += side) {
    combine(addressOf(plane.data, top * width), width, min(side, plane.height - top), start, width, isGreatest);
    memory.fill(start + width, columns[width - 1], side);
    combine(start, 1, side, start, width, isGreatest);
    for (let left = 0; left < width; left += side) cells[cell++] = columns[left];
  }
}

/** For `length` places from `from` on, the extreme of `count` values that are `step` apart. */
function combine(from: usize, step: i32, count: i32, to: usize, length: i32, isGreatest: bool): void {
  for (let x = 0; x < length; x += 16) {
    let extreme = v128.load(from + x);
    for (let index = 1; index < count; index++) {
      const next = v128.load(from + x + index * step);
      extreme = isGreatest ? i8x16.max_u(extreme, next) : i8x16.min_u(extreme, next);
    }
    v128.store(to + x, extreme);
  }
}
