import fc from "fast-check";
import { expect, test } from "vitest";
import { huffmanLengths } from "../../../lib/engine/kernels/compiled.ts";

/** By trying every length for every symbol. `room` is what Kraft's inequality leaves, in codes of `maxBits`. */
function fewestBits([count, ...rest], maxBits, room = 2 ** maxBits) {
  if (room < 0) return Infinity;
  if (count === undefined) return 0;
  const costWith = (bits) => count * bits + fewestBits(rest, maxBits, room - 2 ** (maxBits - bits));
  return Math.min(...Array.from({ length: maxBits }, (_, index) => costWith(index + 1)));
}

test("the lengths make a complete code, and no code within the limit takes fewer bits", () => {
  const count = fc.oneof(fc.nat(3), fc.nat(100_000));
  const property = fc.property(fc.array(count, { minLength: 2, maxLength: 7 }), fc.nat(1), (counts, spare) => {
    const maxBits = 3 + spare;
    const lengths = [...huffmanLengths(Int32Array.from(counts), Int32Array.from(counts.keys()), maxBits)];
    expect(Math.max(...lengths)).toBeLessThanOrEqual(maxBits);
    expect(lengths.reduce((sum, bits) => sum + 2 ** -bits, 0)).toBe(1);
    expect(lengths.reduce((sum, bits, symbol) => sum + bits * counts[symbol], 0)).toBe(fewestBits(counts, maxBits));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
