// Compiles the engine's hot loops from AssemblyScript, and writes a module that calls each as a typed function.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL("../lib/engine/kernels", import.meta.url));
const assembly = join(folder, "assembly");
const target = join(folder, "compiled.ts");
const sources = readdirSync(assembly, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => join(assembly, name));

/** No garbage collector, since all memory is freed after each call, and no bounds checks within that memory. */
const OPTIONS = "-O3 --enable simd --runtime stub --uncheckedBehavior always --noAssert --use abort=".split(" ");
/** AS112 is about passing vectors to JavaScript, but is given for any function that one module exports to another. */
const QUIET = ["--disableWarning", "112"];
const TYPES = {
  i32: "number",
  usize: "number",
  f64: "number",
  bool: "boolean",
  void: "void",
  Bytes: "Uint8Array",
  Shorts: "Int16Array",
  Ints: "Int32Array",
  Words: "Uint32Array",
  Floats: "Float32Array",
  Doubles: "Float64Array",
};

async function compile() {
  const { main } = await import("assemblyscript/asc");
  /** @type {Uint8Array} */
  let binary = new Uint8Array();
  const args = ["index.ts", "--baseDir", assembly, "--outFile", "kernels.wasm", ...OPTIONS, ...QUIET];
  const { error, stderr } = await main(args, {
    writeFile(_, contents) {
      if (contents instanceof Uint8Array) binary = contents;
    },
  });
  if (error || String(stderr)) throw new Error(`The kernels do not compile cleanly.\n${stderr}`, { cause: error });
  return Buffer.from(binary);
}

/** @param {string} type */
function inTypeScript(type) {
  const known = Object.entries(TYPES).find(([name]) => name === type.replace(/^\w+<|>$/g, ""));
  if (!known) throw new Error(`A kernel cannot take or return ${type}.`);
  return known[1];
}

/** @param {string} name @param {string} source */
function binding(name, source) {
  const [found, ...others] = source.matchAll(new RegExp(`^export function ${name}\\(([^)]*)\\): (\\w+)`, "gm"));
  if (!found || others.length > 0) throw new Error(`Exactly one exported function must be named ${name}.`);
  const [, list = "", result = ""] = found;
  const parameters = [...list.matchAll(/(\w+): ([\w<>]+)/g)].map(([, key, type = ""]) => ({ key, type }));
  const typed = parameters.map(({ key, type }) => `${key}: ${inTypeScript(type)}`).join(", ");
  const passings = parameters.map(({ type }) => /^(\w+)</.exec(type)?.[1] ?? "In");
  const signature = `(${typed}) => ${inTypeScript(result)}`;
  return `export const ${name} = kernel<${signature}>("${name}", ${JSON.stringify(passings)}, "${result}");`;
}

/** @param {string} path */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const tools = ["build-kernels.mjs", "../package-lock.json"].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);
if (Math.max(...[...tools, ...sources].map(modified)) >= modified(target)) {
  const binary = await compile();
  const source = sources.map((path) => readFileSync(path, "utf8")).join("\n");
  const exported = WebAssembly.Module.exports(new WebAssembly.Module(binary)).filter(({ kind }) => kind === "function");
  const lines = [
    "// Written by bin/build-kernels.mjs. The functions are explained in assembly/.",
    'import { kernelsIn } from "./call.ts";',
    `export const { kernel, newInstance } = kernelsIn("${binary.toString("base64")}");`,
    ...exported.map(({ name }) => binding(name, source)),
  ];
  writeFileSync(target, `${lines.join("\n")}\n`);
}
