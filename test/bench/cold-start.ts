// Each Lambda bundle's size, and its start as a multiple of a bare Node's in the same run. Needs Linux on x86-64.
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MB } from "../../lib/contract/ceilings.ts";
import { buildFunctionsIfStale } from "../../lib/stack/code/build.ts";
import { startEnvironment } from "../emulated/rehearsal/environment.ts";
import { serveOnLoopback } from "../emulated/rehearsal/loopback.ts";
import { synthesise } from "../emulated/rehearsal/template.ts";

const ROUNDS = 7;

await buildFunctionsIfStale();
const scratch = mkdtempSync(join(tmpdir(), "filemill-bench-"));
const deployment = synthesise({}, join(scratch, "cdk.out"));
const functions = deployment.functions();
// Starting calls no service, so one that refuses everything will do.
const refusing = await serveOnLoopback(0, async (_incoming, outgoing) => outgoing.writeHead(403).end());
const host = { endpoint: refusing.origin, scratch, assetFolder: deployment.assetFolder, log: console.error };

/** Processor time, which other work on the machine disturbs far less than it does the clock. */
async function millisecondsToStart(lambda, folder?: string): Promise<number> {
  const environment = startEnvironment(lambda, host, folder, { AWS_LAMBDA_HTTP_ENDPOINT: "127.0.0.1:0" });
  const [{ cpuUsage }] = await environment.ready;
  await environment.stop();
  return (cpuUsage.user + cpuUsage.system) / 1000;
}

function megabytesIn(asset: string, isCounted = (_name: string) => true): number {
  const folder = deployment.assetFolder(asset);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter(isCounted)
    .map((name) => statSync(join(folder, name)));
  return files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0) / MB;
}

writeFileSync(join(scratch, "bare.mjs"), "export const handler = () => {};");
const bare = { ...functions[0], name: "bare", handler: "bare.handler" };
// The fastest of each, taken in turns: other work on the machine only ever adds time.
const fastest: Record<string, number> = {};
for (let round = 0; round < ROUNDS; round++) {
  for (const lambda of [bare, ...functions]) {
    const took = await millisecondsToStart(lambda, lambda === bare ? scratch : undefined);
    fastest[lambda.name] = Math.min(took, fastest[lambda.name] ?? took);
  }
}

console.log(`Node ${process.versions.node}; a bare start took ${fastest.bare.toFixed(0)} ms.\n`);
console.log(
  "| Function | Own modules, MB | Whole bundle, MB | Layers, MB | Start, in bare starts |\n|---|--:|--:|--:|--:|",
);
for (const { name, code, layers } of functions) {
  const own = megabytesIn(code, (file) => /^[^/]+\.mjs$/.test(file));
  const layered = layers.reduce((sum, layer) => sum + megabytesIn(layer), 0);
  const figures = [own, megabytesIn(code), layered, fastest[name] / fastest.bare].map((figure) => figure.toFixed(1));
  console.log(`| ${name} | ${figures.join(" | ")} |`);
}
await refusing.stop();
rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
