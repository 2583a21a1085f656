import { execFileSync } from "node:child_process";
import { buildSync } from "esbuild";
import { expect, it } from "vitest";
import { ONLY_DYNAMIC_TIERING } from "../../../lib/engine/unoptimised-module.ts";
import { packagePath } from "../../../lib/package-path.ts";

/** A module whose function `f` does nothing. Its custom section's name keeps V8 from sharing code with another. */
const moduleNamed = (letter: string) =>
  `Buffer.from("0061736d0100000001040160000003020100070501016600000a040102000b000201${letter}", "hex")`;

it.runIf(process.versions.node.startsWith("20."))("one module stays unoptimised, and later ones are optimised", () => {
  const contents = `
    import { unoptimisedModule } from "./lib/engine/unoptimised-module.ts";
    const modules = [unoptimisedModule(${moduleNamed("61")}), new WebAssembly.Module(${moduleNamed("62")})];
    const functions = modules.map((module) => new WebAssembly.Instance(module).exports.f);
    const isOptimised = new Function("f", "return !%IsLiftoffFunction(f)");
    do for (const f of functions) f();
    while (!functions.some(isOptimised));
    console.log(JSON.stringify(functions.map(isOptimised)));`;
  const stdin = { contents, resolveDir: packagePath(".") };
  const [{ text }] = buildSync({ stdin, bundle: true, platform: "node", write: false }).outputFiles;
  const flags = [ONLY_DYNAMIC_TIERING, "--allow-natives-syntax", "--wasm-tiering-budget=1000"];
  const printed = execFileSync(process.execPath, flags, { input: text, encoding: "utf8", timeout: 30_000 });
  expect(JSON.parse(printed)).toEqual([false, true]);
});
