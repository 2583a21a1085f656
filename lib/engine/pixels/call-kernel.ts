// Runs the kernels of `simd.ts` on ordinary typed arrays. The arrays are copied through one small WebAssembly memory,
// which stays in the processor's cache, so that costs far less than a loop over them in JavaScript.
import { assemble, type Kernel, PAGE_BYTES } from "./simd.ts";

/** Zeros after each input, and room after each output. A kernel may overrun an array by this many bytes. */
const MARGIN = 64;
const ITEMS_IN_A_BAND = 16_384;

type Argument = number | ArrayBufferView;

let memory: WebAssembly.Memory | undefined;
let heap = new Uint8Array();

const bytesOf = (array: ArrayBufferView) =>
  array instanceof Uint8Array ? array : new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/**
 * The kernel as a function, assembled at its first call. An array reaches the kernel as an address, and those named in
 * `outputs` are filled from there afterwards. The memory never shrinks, so pass a few rows at a time.
 */
export function callable<Name extends string>(build: () => Kernel<Name>, outputs: NoInfer<Name>[]) {
  let loaded: ReturnType<typeof load<Name>> | undefined;
  return (given: Record<Name, Argument>): void => {
    loaded ??= load(build());
    const { parameters, run } = loaded;
    let end = 0;
    const values = parameters.map((name) => {
      const argument: Argument = given[name];
      if (typeof argument === "number") return argument;
      const address = end;
      end += argument.byteLength + MARGIN;
      if (end > heap.length) grow(end);
      if (outputs.includes(name)) return address;
      heap.set(bytesOf(argument), address);
      heap.fill(0, end - MARGIN, end);
      return address;
    });
    run(...values);
    for (const name of outputs) {
      const [output, address] = [bytesOf(given[name] as ArrayBufferView), values[parameters.indexOf(name)]!];
      output.set(heap.subarray(address, address + output.length));
    }
  };
}

/**
 * For a kernel that treats each item on its own, and `itemsInATurn` of them in each of its `count` turns. The function
 * takes the number of items, and arrays of any length that each hold that many.
 */
export function itemwise<Name extends string>(
  build: () => Kernel<Name | "count">,
  outputs: NoInfer<Name>[],
  itemsInATurn: number,
) {
  const call = callable(build, outputs);
  return (items: number, arrays: Record<Exclude<Name, "count">, ArrayBufferView>): void => {
    const entries = Object.entries<ArrayBufferView>(arrays).map(([name, array]) => [name, bytesOf(array)] as const);
    for (let first = 0; first < items; first += ITEMS_IN_A_BAND) {
      const end = Math.min(items, first + ITEMS_IN_A_BAND);
      const band: Record<string, Argument> = { count: Math.ceil((end - first) / itemsInATurn) };
      for (const [name, bytes] of entries)
        band[name] = bytes.subarray((bytes.length / items) * first, (bytes.length / items) * end);
      call(band as Record<Name | "count", Argument>);
    }
  };
}

/** For a kernel that is unrolled for some small numbers, such as a square's side: one `callable` for each set of them. */
export function variants<Name extends string, Numbers extends number[]>(
  build: (...numbers: Numbers) => Kernel<Name>,
  outputs: NoInfer<Name>[],
) {
  const known = new Map<string, ReturnType<typeof callable<Name>>>();
  return (...numbers: Numbers) => {
    const call = known.get(numbers.join()) ?? callable(() => build(...numbers), outputs);
    known.set(numbers.join(), call);
    return call;
  };
}

function load<Name extends string>(kernel: Kernel<Name>) {
  memory ??= new WebAssembly.Memory({ initial: 0 });
  const { exports } = new WebAssembly.Instance(assemble({ run: kernel }), { env: { memory } });
  return { parameters: kernel.parameters, run: exports.run as (...values: number[]) => void };
}

function grow(size: number): void {
  memory?.grow(Math.ceil((size - heap.length) / PAGE_BYTES));
  if (memory) heap = new Uint8Array(memory.buffer);
}
