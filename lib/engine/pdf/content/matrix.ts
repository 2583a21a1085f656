/** The linear part of a transformation. Sizes and precision do not depend on the translation. */
export type Matrix = readonly [a: number, b: number, c: number, d: number];

export const scaling = (factor: number): Matrix => [factor, 0, 0, factor];

/** `first`, given as a PDF matrix, and then `second`. */
export function concat(first: readonly unknown[] | undefined, second: Matrix): Matrix {
  if (first?.length !== 6) return second;
  const [a, b, c, d] = first as Matrix;
  const [e, f, g, h] = second;
  return [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
}

/** The drawn lengths of the unit square's sides; infinite if they are not known. */
export const sides = ([a, b, c, d]: Matrix) => [known(Math.hypot(a, b)), known(Math.hypot(c, d))] as const;

export const largestScale = (matrix: Matrix) => Math.max(...sides(matrix));

const known = (length: number) => (Number.isNaN(length) ? Infinity : length);
