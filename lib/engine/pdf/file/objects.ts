import { type Bytes, inMemory } from "../../bytes.ts";
import { keepCompiledFor } from "../../keep-compiled.ts";

/**
 * A PDF as a graph of plain values. A name is a `string`, a PDF string is a `Buffer`, and a reference is the object
 * itself: object numbers exist only while a file is read or written.
 */
export type Value = null | boolean | number | string | Buffer | Value[] | Dict | Ref;

export class Ref {
  readonly number: number;
  constructor(number: number) {
    this.number = number;
  }
}

export class Dict extends Map<string, Value> {
  /** Written as an indirect object. Readers require references in many places, so what was indirect stays so. */
  indirect = false;
  #lastWalk = 0;

  /** True on the first visit of traversal `walk`. A mark is far cheaper than a Set of a million dictionaries. */
  isNewTo(walk: number): boolean {
    const isNew = this.#lastWalk !== walk;
    this.#lastWalk = walk;
    return isNew;
  }

  dict(key: string): Dict | undefined {
    const value = this.get(key);
    return value instanceof Dict ? value : undefined;
  }

  stream(key: string): Stream | undefined {
    const value = this.get(key);
    return value instanceof Stream ? value : undefined;
  }

  array(key: string): Value[] | undefined {
    const value = this.get(key);
    return Array.isArray(value) ? value : undefined;
  }

  /** For entries that hold one value or an array of them. */
  list(key: string): Value[] {
    const value = this.get(key) ?? [];
    return Array.isArray(value) ? value : [value];
  }

  dicts(key: string): Dict[] {
    return this.list(key).filter(isDict);
  }

  name(key: string): string | undefined {
    const value = this.get(key);
    return typeof value === "string" ? value : undefined;
  }

  number(key: string): number | undefined {
    const value = this.get(key);
    return typeof value === "number" ? value : undefined;
  }

  numbers(key: string): number[] | undefined {
    const value = this.array(key);
    return value?.every(isNumber) ? value : undefined;
  }

  bytes(key: string): Buffer | undefined {
    const value = this.get(key);
    return value instanceof Buffer ? value : undefined;
  }

  /** Sets each entry, and deletes those given as undefined. */
  assign(entries: Entries): this {
    for (const key of Object.keys(entries)) {
      const value = entries[key];
      if (value === undefined) this.delete(key);
      else this.set(key, value);
    }
    return this;
  }
}

const NO_BYTES = Buffer.alloc(0);

export class Stream extends Dict {
  override indirect = true;
  /** Decrypted, but still encoded by the stream's filters. There is no `Length` entry: use `stored.length`. */
  stored: Bytes = NO_BYTES;

  /** The stored bytes in memory. In a large file, each use reads them again. */
  get data(): Buffer {
    return inMemory(this.stored);
  }

  /** Replaces the data together with the entries that say how it is encoded. */
  store(data: Bytes, filter?: Value, parameters?: Value): this {
    this.stored = data;
    return this.assign({ Filter: filter, DecodeParms: parameters, DL: undefined });
  }
}

export type Entries = Record<string, Value | undefined>;
export type Container = Dict | Value[];

export const dictOf = (entries: Entries) => new Dict().assign(entries);
export const streamOf = (data: Bytes, entries: Entries = {}) => new Stream().store(data).assign(entries);

export const isDict = (value: unknown): value is Dict => value instanceof Dict;
export const isStream = (value: unknown): value is Stream => value instanceof Stream;
export const isNumber = (value: unknown): value is number => typeof value === "number";
export const isContainer = (value: unknown): value is Container =>
  typeof value === "object" && (value instanceof Dict || Array.isArray(value));

const SPACE_FAMILIES = new Set<Value | undefined>("ICCBased Indexed Separation DeviceN CalRGB CalGray Lab".split(" "));
export const isColourSpace = (value: Value) => Array.isArray(value) && value.length > 1 && SPACE_FAMILIES.has(value[0]);

let walks = 0;

/** Every dictionary and array that `root` leads to, each once, depth first and in the order written. */
export const reachable = (root: Container): Container[] => walkFrom(root, isContainer);

/** The dictionaries among them, in half the time: most arrays are short lists of numbers, which need no visit. */
export const dictsUnder = (root: Container): Dict[] => walkFrom(root, mayLeadOn).filter(isDict);
export const streamsUnder = (root: Container): Stream[] => walkFrom(root, mayLeadOn).filter(isStream);

/** A long array counts as leading on, so that it is read once however many objects share it. */
const mayLeadOn = (value: unknown): value is Container =>
  Array.isArray(value) ? value.length > 8 || value.some(isContainer) : value instanceof Dict;

function walkFrom(root: Container, isVisited: (value: unknown) => value is Container): Container[] {
  const walk = ++walks;
  const arrays = new Set<Container>();
  const found: Container[] = [];
  const waiting = [root];
  const children: Container[] = [];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const isNew = Array.isArray(next) ? arrays.size < arrays.add(next).size : next.isNewTo(walk);
    if (!isNew) continue;
    found.push(next);
    if (Array.isArray(next)) {
      for (let at = next.length - 1; at >= 0; at--) if (isVisited(next[at])) waiting.push(next[at] as Container);
      continue;
    }
    for (const child of next.values()) if (isVisited(child)) children.push(child);
    for (let child = children.pop(); child; child = children.pop()) waiting.push(child);
  }
  return found;
}

/** Puts `change(child)` in place of each of the container's children. */
export function mapChildren(container: Container, change: (child: Value) => Value): void {
  if (Array.isArray(container)) {
    for (let index = 0; index < container.length; index++) container[index] = change(container[index] ?? null);
    return;
  }
  for (const [key, child] of container) {
    const changed = change(child);
    if (changed === null) container.delete(key);
    else if (changed !== child) container.set(key, changed);
  }
}

keepCompiledFor(() => new Ref(0));
keepCompiledFor(() => new Dict());
keepCompiledFor(() => new Stream());
