// Calls the kernels in `assembly/` with ordinary typed arrays, which are copied into their memory and back.
import { MB } from "../../contract/ceilings.ts";
import { runEvents } from "../second-thread.ts";

/** WebAssembly memory never shrinks, so an instance that has grown beyond this is dropped when the run ends. */
const KEPT_BYTES = 16 * MB;
const ITEMS_IN_A_BAND = 32_768;

/** Which way an array is copied. `assembly/arrays.ts` explains the names. */
type Passing = "In" | "Out" | "InOut";
type Argument = number | boolean | ArrayBufferView;
type TypedArray = Uint8Array | Int16Array | Int32Array | Uint32Array | Float32Array;

/** Here every argument and result is a number: an array is its address in `memory`. */
export type Instance = Record<string, (...values: number[]) => number> & {
  /** Its `buffer` is replaced whenever it grows, so a view is good only until the next call. */
  memory: WebAssembly.Memory;
  allocate(bytes: number): number;
  freeAll(): void;
};

const bytesOf = (array: ArrayBufferView) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
const bytesAt = ({ memory }: Instance, address: number, length: number) =>
  new Uint8Array(memory.buffer, address >>> 0, length);

/** An array's size in bytes is stored just before it. */
const copyOfArray = ({ memory: { buffer } }: Instance, address: number) =>
  buffer.slice(address, address + new DataView(buffer).getUint32(address - 4, true));

function resultOf(instance: Instance, value: number, type: string) {
  if (type === "Bytes") return new Uint8Array(copyOfArray(instance, value >>> 0));
  if (type === "Ints") return new Int32Array(copyOfArray(instance, value >>> 0));
  return type === "bool" ? value !== 0 : value;
}

export function kernelsIn(base64: string) {
  let module: WebAssembly.Module | undefined;
  let shared: Instance | undefined;
  runEvents.on("ended", () => {
    if (shared && shared.memory.buffer.byteLength > KEPT_BYTES) shared = undefined;
  });

  function newInstance(): Instance {
    module ??= new WebAssembly.Module(Buffer.from(base64, "base64"));
    return new WebAssembly.Instance(module).exports as Instance;
  }

  function call(name: string, passings: Passing[], result: string, given: Argument[]) {
    shared ??= newInstance();
    const instance = shared;
    instance.freeAll();
    const values = given.map((argument, index) => {
      if (typeof argument !== "object") return Number(argument);
      const address = instance.allocate(argument.byteLength);
      const copy = bytesAt(instance, address, argument.byteLength);
      if (passings[index] === "Out") copy.fill(0);
      else copy.set(bytesOf(argument));
      return address;
    });
    const value = instance[name]!(...values);
    given.forEach((argument, index) => {
      if (typeof argument === "object" && passings[index] !== "In")
        bytesOf(argument).set(bytesAt(instance, values[index]!, argument.byteLength));
    });
    return resultOf(instance, value, result);
  }

  const kernel = <Signature>(name: string, passings: Passing[], result: string) =>
    ((...given: Argument[]) => call(name, passings, result, given)) as Signature;
  return { kernel, newInstance };
}

/** Cuts out one band from an array that holds the same number of values for each item. */
export type Band = <Values extends TypedArray>(array: Values) => Values;

/**
 * Divides `items`, such as pixels or rows, into bands for a kernel that treats each on its own. The copies then stay
 * small, and in the processor's cache.
 */
export function bandsOf(items: number, itemsInBand = ITEMS_IN_A_BAND): Band[] {
  return Array.from({ length: Math.ceil(items / itemsInBand) }, (_, index) => (array) => {
    const length = (array.length / items) * itemsInBand;
    return array.subarray(index * length, (index + 1) * length) as typeof array;
  });
}

/** How many rows of this many values make a band. */
export const rowsInBand = (rowLength: number) => Math.ceil((4 * ITEMS_IN_A_BAND) / rowLength);
