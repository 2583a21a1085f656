// Assembles small loops into WebAssembly, which is the only way for Node to run SIMD instructions without an add-on.
// Each function returns the bytes of one expression or statement. Opcodes: WebAssembly Core Specification 2.0, 5.4.

export type Code = number[];

/** As an expression, a variable is its value. */
export type Variable = Code & { set(value: Code): Code };

const TYPE = { int: 0x7f, vector: 0x7b, function: 0x60, none: 0x40 };
const END = 0x0b;
export const PAGE_BYTES = 65_536;
export const VECTOR_BYTES = 16;

/** LEB128, for a number that is not negative. Where it is read as signed, bit 6 of the last byte is the sign. */
const leb = (value: number, limit = 128): Code =>
  value < limit ? [value] : [(value & 127) | 128, ...leb(value >>> 7, limit)];
const list = (items: Code[]): Code => [...leb(items.length), ...items.flat()];
const sized = (bytes: Code): Code => [...leb(bytes.length), ...bytes];
const text = (name: string) => sized([...Buffer.from(name)]);
const simd = (opcode: number): Code => [0xfd, ...leb(opcode)];

/** Applies an instruction from left to right: `add(a, b, c)` is (a + b) + c. */
const chained =
  (instruction: Code) =>
  (first: Code, ...rest: Code[]): Code => [...first, ...rest.flatMap((next) => [...next, ...instruction])];
const loading =
  (instruction: Code) =>
  (address: Code, offset = 0): Code => [...address, ...instruction, 0, ...leb(offset)];
const applying =
  (opcode: number) =>
  (vector: Code): Code => [...vector, ...simd(opcode)];
const shifting =
  (opcode: number) =>
  (vector: Code, bits: number): Code => [...vector, ...int.of(bits), ...simd(opcode)];
const constant = ({ buffer }: ArrayBufferView): Code => [...simd(0x0c), ...new Uint8Array(buffer)];

/** 32-bit integers, which are also the addresses. */
export const int = {
  of: (value: number): Code => [0x41, ...leb(value, 64)],
  add: chained([0x6a]),
  multiply: chained([0x6c]),
  shiftLeft: (value: Code, bits: number): Code => [...value, ...int.of(bits), 0x74],
  shiftRight: (value: Code, bits: number): Code => [...value, ...int.of(bits), 0x76],
  loadByte: loading([0x2d]),
};

/** Vectors of any kind. */
export const vector = {
  load: loading(simd(0x00)),
  store: (address: Code, offset: number, value: Code): Code => [...address, ...value, ...simd(0x0b), 0, ...leb(offset)],
  not: applying(0x4d),
  and: chained(simd(0x4e)),
  or: chained(simd(0x50)),
  /** For each byte of the result, its place among the 32 bytes of the two vectors. */
  shuffle: (first: Code, second: Code, placeOf: (byte: number) => number): Code => [
    ...first,
    ...second,
    ...simd(0x0d),
    ...Array.from({ length: VECTOR_BYTES }, (_, byte) => placeOf(byte)),
  ],
};

/** Vectors of 16 unsigned bytes. */
export const bytes = {
  min: chained(simd(0x77)),
  max: chained(simd(0x79)),
  /** Clamps eight shorts to the first eight bytes. */
  fromShorts: (shorts: Code): Code => [...shorts, ...constant(new Int16Array(8)), ...simd(0x66)],
};

/** Vectors of eight 16-bit integers. */
export const shorts = {
  of: (valueAt: (lane: number) => number) => constant(Int16Array.from({ length: 8 }, (_, lane) => valueAt(lane))),
  all: (value: number): Code => shorts.of(() => value),
  /** Loads eight bytes, one to a lane. */
  loadBytes: loading(simd(0x02)),
  /** Clamps four integers to the first four lanes. */
  fromInts: (ints: Code): Code => [...ints, ...constant(new Int32Array(4)), ...simd(0x85)],
  add: chained(simd(0x8e)),
  subtract: chained(simd(0x91)),
  multiply: chained(simd(0x95)),
  max: chained(simd(0x98)),
  abs: applying(0x80),
  shiftRight: shifting(0x8c),
  shiftRightUnsigned: shifting(0x8d),
};

/** Vectors of four 32-bit integers. */
export const ints = {
  add: chained(simd(0xae)),
  lane: (vector: Code, lane: number): Code => [...vector, ...simd(0x1b), lane],
  /** The first or the last four of eight unsigned shorts. */
  fromLowShorts: applying(0xa9),
  fromHighShorts: applying(0xaa),
  /** Multiplies two vectors of shorts, and adds each pair of neighbouring products. */
  dot: chained(simd(0xba)),
  /** Rounds four floats, with ties going to the even number. */
  fromFloats: (floats: Code): Code => [...floats, ...simd(0x6a), ...simd(0xf8)],
};

/** Vectors of four 32-bit floats. */
export const floats = {
  of: (...lanes: [number, number, number, number]) => constant(Float32Array.from(lanes)),
  all: (value: number): Code => floats.of(value, value, value, value),
  fromInts: applying(0xfa),
  /** Loads one float into each of the first lanes. The other lanes are zero. */
  gather: ([first, ...rest]: Code[], offset: number): Code => [
    ...rest.toReversed().flat(),
    ...loading(simd(0x5c))(first!, offset),
    ...rest.flatMap((_, index) => [...simd(0x56), 0, ...leb(offset), index + 1]),
  ],
  /** The vector's lanes in another order. */
  pick: (floats: Variable, lanes: number[]) =>
    vector.shuffle(floats, floats, (byte) => 4 * lanes[byte >> 2]! + (byte & 3)),
  add: chained(simd(0xe4)),
  subtract: chained(simd(0xe5)),
  multiply: chained(simd(0xe6)),
  divide: chained(simd(0xe7)),
  max: chained(simd(0xeb)),
  abs: applying(0xe0),
  sqrt: applying(0xe3),
};

/** Rounds and clamps four floats to the first four bytes. */
export const floatsToBytes = (value: Code) => bytes.fromShorts(shorts.fromInts(ints.fromFloats(value)));

/** Addresses, each with the number of bytes by which it advances after every turn of a loop. */
export type Pointers = [Variable, number][];

/** Runs `body` `count` times, and at least once. */
export function repeat(count: Variable, pointers: Pointers, body: Code[]): Code {
  const [LOOP, SUBTRACT, GREATER, BRANCH_IF] = [0x03, 0x6b, 0x4a, 0x0d];
  const advance = pointers.flatMap(([pointer, bytes]) => pointer.set(int.add(pointer, int.of(bytes))));
  const countDown = count.set([...count, ...int.of(1), SUBTRACT]);
  return [
    LOOP,
    TYPE.none,
    ...body.flat(),
    ...advance,
    ...countDown,
    ...count,
    ...int.of(0),
    GREATER,
    BRANCH_IF,
    0,
    END,
  ];
}

export interface Kernel<Parameter extends string> {
  parameters: Parameter[];
  code: Code;
}

/** A function of integers that returns nothing. Its local vectors start at zero. */
export function kernel<Parameter extends string, Vector extends string>(
  parameters: Parameter[],
  vectors: Vector[],
  statements: (variables: Record<Parameter | Vector, Variable>) => Code[],
): Kernel<NoInfer<Parameter>> {
  const variable = (index: number) => Object.assign([0x20, index], { set: (value: Code) => [...value, 0x21, index] });
  const variables = Object.fromEntries([...parameters, ...vectors].map((name, index) => [name, variable(index)]));
  const body = statements(variables as Record<Parameter | Vector, Variable>).flat();
  return { parameters, code: sized([...list([[vectors.length, TYPE.vector]]), ...body, END]) };
}

/** A module that exports each kernel by its name, and imports its memory as `env.memory`. */
export function assemble(kernels: Record<string, Kernel<string>>): WebAssembly.Module {
  const all = Object.values(kernels);
  const section = (id: number, items: Code[]) => [id, ...sized(list(items))];
  const signatures = all.map(({ parameters }) => [TYPE.function, ...list(parameters.map(() => [TYPE.int])), 0]);
  const memoryImport = [...text("env"), ...text("memory"), 2, 0, 0];
  const signatureIndices = all.map((_, index) => [index]);
  const exports = Object.keys(kernels).map((name, index) => [...text(name), 0, index]);
  const bodies = all.map(({ code }) => code);
  return new WebAssembly.Module(
    Uint8Array.from([
      ...Buffer.from("\0asm\x01\0\0\0"),
      ...section(1, signatures),
      ...section(2, [memoryImport]),
      ...section(3, signatureIndices),
      ...section(7, exports),
      ...section(10, bodies),
    ]),
  );
}
