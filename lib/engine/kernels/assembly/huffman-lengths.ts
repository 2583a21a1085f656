import { Bytes, Ints, unset, zeros } from "./arrays";

/**
 * Optimal Huffman code lengths of at most `maxBits`, by package-merge. Only `symbols` get a code, and there must be two
 * or more. Of two symbols with the same count, the one listed earlier never gets the shorter code.
 */
export function huffmanLengths(counts: Ints, symbols: Ints, maxBits: i32): Bytes {
  const rising = byRisingCount(symbols, counts);
  const leaves = rising.length;
  // Each row merges the leaves with the pairs of the row below, by rising weight. Only `isLeaf` is kept per row.
  const rowLength = 2 * leaves;
  const isLeaf = unset<bool>(maxBits * rowLength);
  const weights = unset<i64>(rowLength);
  const pairs = unset<i64>(leaves);
  for (let row = 0, pairCount = 0; row < maxBits; row++) {
    const count = leaves + pairCount;
    for (let at = 0, leaf = 0, pair = 0; at < count; at++) {
      const takesLeaf = pair === pairCount || (leaf < leaves && counts[rising[leaf]] <= pairs[pair]);
      weights[at] = takesLeaf ? i64(counts[rising[leaf++]]) : pairs[pair++];
      isLeaf[row * rowLength + at] = takesLeaf;
    }
    pairCount = count >> 1;
    for (let pair = 0; pair < pairCount; pair++) pairs[pair] = weights[2 * pair] + weights[2 * pair + 1];
  }

  const lengths = zeros<u8>(counts.length);
  for (let row = maxBits - 1, taken = 2 * leaves - 2; row >= 0; row--) {
    // Each leaf taken from a row adds a bit to its symbol, and each pair takes two more from the row below.
    let leafCount = 0;
    for (let at = 0; at < taken; at++) if (isLeaf[row * rowLength + at]) leafCount++;
    for (let leaf = 0; leaf < leafCount; leaf++) lengths[rising[leaf]]++;
    taken = 2 * (taken - leafCount);
  }
  return lengths;
}

/** An insertion sort, which keeps the order of equal counts. */
function byRisingCount(symbols: Ints, counts: Ints): Ints {
  const sorted = unset<i32>(symbols.length);
  for (let next = 0; next < symbols.length; next++) {
    const symbol = symbols[next];
    let at = next;
    for (; at > 0 && counts[sorted[at - 1]] > counts[symbol]; at--) sorted[at] = sorted[at - 1];
    sorted[at] = symbol;
  }
  return sorted;
}
