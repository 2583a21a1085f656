import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { OFFLINE } from "./offline.ts";
import { type DeployedFunction, REGION } from "./template.ts";

const RUNTIME = fileURLToPath(new URL("runtime.mjs", import.meta.url));

/** What all functions of one rehearsal share. */
export interface Host {
  /** The checkpoint's. */
  endpoint: string;
  scratch: string;
  assetFolder(objectKey: string): string;
  log(line: string): void;
}

/** One process of a function. It sees the template's variables, its own layers, and nothing of this machine's. */
export function startEnvironment(
  lambda: DeployedFunction,
  host: Host,
  folder = host.assetFolder(lambda.code),
  more = {},
) {
  const inLayers = (path: string) => lambda.layers.map((layer) => join(host.assetFolder(layer), path)).join(delimiter);
  const child = fork(RUNTIME, {
    cwd: folder,
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    env: {
      ...lambda.variables,
      ...OFFLINE,
      AWS_ACCESS_KEY_ID: lambda.name,
      AWS_ENDPOINT_URL: host.endpoint,
      AWS_REGION: REGION,
      AWS_LAMBDA_FUNCTION_NAME: lambda.name,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: lambda.memoryMb?.toString(),
      _HANDLER: lambda.handler,
      PATH: inLayers("bin"),
      NODE_PATH: inLayers("nodejs/node_modules"),
      TMPDIR: mkdtempSync(join(host.scratch, "tmp-")),
      ...more,
    },
  });
  for (const output of [child.stdout, child.stderr]) createInterface(output).on("line", host.log);
  child.on("error", () => {});
  const exited = new Promise<void>((resolve) => child.on("exit", () => resolve()));
  const ready = Promise.race([
    once(child, "message"),
    exited.then(() => Promise.reject(new Error(`${lambda.name} did not start.`))),
  ]);
  ready.catch(() => {});
  return {
    child,
    ready,
    exited,
    stop() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}

export type Environment = ReturnType<typeof startEnvironment>;
