// Arrays are not checked for bounds. A kernel's arguments, and the arrays made here, are followed by a margin, so that
// SIMD code may overrun their end a little. Those from `slice` and `concat` have none.

export type Bytes = StaticArray<u8>;
export type Shorts = StaticArray<i16>;
export type Ints = StaticArray<i32>;
export type Words = StaticArray<u32>;
export type Floats = StaticArray<f32>;
export type Doubles = StaticArray<f64>;

/** A kernel's parameter that starts as zeros, and is copied to the caller's array afterwards. */
export type Out<T> = T;
/** A kernel's parameter that is copied from the caller's array, and back. */
export type InOut<T> = T;

/** In bytes. The margin starts as zeros, so a sum that overruns its input is still right. */
const MARGIN = 64;

/** An array that holds whatever was in its memory before. */
export function unset<T>(length: i32): StaticArray<T> {
  const bytes = length * sizeof<T>();
  const address = __new(bytes + MARGIN, idof<StaticArray<T>>());
  memory.fill(address + bytes, 0, MARGIN);
  return cut(changetype<StaticArray<T>>(address), length);
}

export function zeros<T>(length: i32): StaticArray<T> {
  return cleared(unset<T>(length));
}

export function cleared<T>(array: StaticArray<T>): StaticArray<T> {
  memory.fill(addressOf(array, 0), 0, array.length * sizeof<T>());
  return array;
}

/** Shortens the array in place, by changing the size that is stored just before it. */
export function cut<T>(array: StaticArray<T>, length: i32): StaticArray<T> {
  store<u32>(changetype<usize>(array) - 4, length * sizeof<T>());
  return array;
}

/** A copy with room for as many values again. */
export function doubled<T>(array: StaticArray<T>): StaticArray<T> {
  const copy = unset<T>(2 * array.length);
  memory.copy(addressOf(copy, 0), addressOf(array, 0), array.length * sizeof<T>());
  return copy;
}

export function addressOf<T>(array: StaticArray<T>, index: i32): usize {
  return changetype<usize>(array) + index * sizeof<T>();
}

/** Rounds as a `Uint8ClampedArray` does. */
export function toByte(value: f64): u8 {
  return u8(min(255, max(0, i32(nearest(value)))));
}

/** Rounds and clamps four floats to the bytes of a word. */
export function toBytes(values: v128): i32 {
  const whole = i32x4.trunc_sat_f32x4_s(f32x4.nearest(values));
  const shorts = i16x8.narrow_i32x4_s(whole, whole);
  return i32x4.extract_lane(i8x16.narrow_i16x8_u(shorts, shorts), 0);
}

/** A list of integers that grows as needed. */
export class IntList {
  values: Ints = unset<i32>(256);
  length: i32 = 0;

  push(value: i32): void {
    if (this.length === this.values.length) this.values = doubled(this.values);
    this.values[this.length++] = value;
  }

  finish(): Ints {
    return cut(this.values, this.length);
  }
}

export function allocate(bytes: i32): usize {
  return changetype<usize>(unset<u8>(bytes));
}

/** Called before each kernel. So no module may allocate as it loads, or keep an array between calls. */
export function freeAll(): void {
  heap.reset();
}
