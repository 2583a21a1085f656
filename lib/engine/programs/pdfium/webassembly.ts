import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { init } from "@embedpdf/pdfium";
import type { Api, Library } from "./library.ts";

/** The part of Emscripten's runtime that is used here. The PDFium package leaves its types to another package. */
interface Runtime {
  wasmExports: Api & { __indirect_function_table: WebAssembly.Table };
}

/** From the WebAssembly Core Specification, 5.5.2. */
const SECTION = { types: 1, imports: 2, exports: 7 };

let compiled: Promise<WebAssembly.Module> | undefined;

/** A new instance each time, so that no run can corrupt the next, and its memory is freed with the instance. */
export async function startLibrary(): Promise<Library> {
  compiled ??= readFile(createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm")).then((bytes) =>
    WebAssembly.compile(bytes),
  );
  const module = await compiled;
  const ignore = () => {};
  const { pdfium } = await init({
    print: ignore,
    printErr: ignore,
    instantiateWasm: (imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) =>
      receive(new WebAssembly.Instance(module, imports)),
  });
  // The raw exports: the package's wrappers cost more than the calls that read a character.
  const { wasmExports: api } = pdfium as unknown as Runtime;
  api.PDFiumExt_Init();
  const library: Library = {
    api,
    pointerBytes: 4,
    isUsable: true,
    unlessCrashed(work) {
      try {
        return work();
      } catch (error) {
        library.isUsable = false;
        const isStackOverflow = error instanceof RangeError && error.message.includes("call stack");
        if (error instanceof WebAssembly.RuntimeError || isStackOverflow) return undefined;
        throw error;
      }
    },
    // WebAssembly hands over its integers as signed.
    view: (pointer, length) => new Uint8Array(api.memory.buffer, pointer >>> 0, length),
    // Not Emscripten's `addFunction`, which first lists the whole table, and takes longer than starting PDFium.
    callback(predicate, argumentCount) {
      const unsigned = (...values: number[]) => predicate(...values.map((value) => value >>> 0));
      return { pointer: api.__indirect_function_table.grow(1, asWasmFunction(unsigned, argumentCount)), release() {} };
    },
  };
  return library;
}

/** A table takes only WebAssembly functions. So this passes `predicate` through a module that exports its import. */
function asWasmFunction(predicate: (...values: number[]) => boolean, argumentCount: number) {
  const [INT, FUNCTION, NAME] = [0x7f, 0x60, [1, "f".charCodeAt(0)]];
  const sectionWithOne = (id: number, ...entry: number[]) => [id, 1 + entry.length, 1, ...entry];
  const module = Uint8Array.of(
    ...Buffer.from("\0asm\x01\0\0\0"),
    ...sectionWithOne(SECTION.types, FUNCTION, argumentCount, ...new Array(argumentCount).fill(INT), 1, INT),
    ...sectionWithOne(SECTION.imports, ...NAME, ...NAME, 0, 0),
    ...sectionWithOne(SECTION.exports, ...NAME, 0, 0),
  );
  return new WebAssembly.Instance(new WebAssembly.Module(module), { f: { f: predicate } }).exports.f;
}
