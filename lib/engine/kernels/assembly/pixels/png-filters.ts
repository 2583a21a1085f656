import { addressOf, Bytes, Doubles, Out, unset } from "../arrays";

// PNG's filter types.
const LEFT = 1;
const ABOVE = 2;
const AVERAGE = 3;
const PAETH = 4;

/**
 * Filters `rows`, which follow the row `above`, and leads each with the number of its filter. A `filter` that PNG does
 * not have picks, for each row, the one that leaves the smallest differences.
 */
export function filterRows(rows: Bytes, above: Bytes, pixelBytes: i32, filter: i32, to: Out<Bytes>): void {
  const rowBytes = above.length;
  const bits = unset<f64>(256);
  for (let byte = 0; byte < 256; byte++) bits[byte] = f32(Math.log2(1 + 2 * min(byte, 256 - byte)));
  const costs = unset<f64>(PAETH + 1);
  let upper = addressOf(above, 0);
  for (let from = 0, at = 0; from < rows.length; from += rowBytes, at += rowBytes + 1) {
    const row = addressOf(rows, from);
    const type = filter > PAETH ? smoothestFilter(row, upper, rowBytes, pixelBytes, bits, costs) : filter;
    to[at] = u8(type);
    for (let x = 0; x < min(pixelBytes, rowBytes); x++)
      to[at + 1 + x] = u8(rows[from + x] - predicted(type, 0, load<u8>(upper + x), 0));
    for (let x = pixelBytes; x < rowBytes; x++) {
      const guess = predicted(
        type,
        load<u8>(row + x - pixelBytes),
        load<u8>(upper + x),
        load<u8>(upper + x - pixelBytes),
      );
      to[at + 1 + x] = u8(rows[from + x] - guess);
    }
    upper = row;
  }
}

function predicted(type: i32, left: i32, above: i32, corner: i32): i32 {
  if (type === LEFT) return left;
  if (type === ABOVE) return above;
  if (type === AVERAGE) return (left + above) >> 1;
  return type === PAETH ? paeth(left, above, corner) : 0;
}

function paeth(left: i32, above: i32, corner: i32): i32 {
  const toLeft = abs(above - corner);
  const toAbove = abs(left - corner);
  const toCorner = abs(left + above - 2 * corner);
  return select(left, select(above, corner, toAbove <= toCorner), toLeft <= min(toAbove, toCorner));
}

/** `bits` estimates what a filtered byte takes, by its value. `costs` is room to work in. */
function smoothestFilter(row: usize, upper: usize, rowBytes: i32, back: i32, bits: Doubles, costs: Doubles): i32 {
  costs.fill(0);
  // A stride of five is coprime to every pixel size, so all channels are sampled.
  for (let x = back; x < rowBytes; x += 5) {
    const value = i32(load<u8>(row + x));
    const left = i32(load<u8>(row + x - back));
    const above = i32(load<u8>(upper + x));
    costs[0] += bits[value];
    costs[LEFT] += bits[(value - left) & 255];
    costs[ABOVE] += bits[(value - above) & 255];
    costs[AVERAGE] += bits[(value - ((left + above) >> 1)) & 255];
    costs[PAETH] += bits[(value - paeth(left, above, load<u8>(upper + x - back))) & 255];
  }
  let best = 0;
  for (let type = 1; type <= PAETH; type++) if (costs[type] < costs[best]) best = type;
  return best;
}
