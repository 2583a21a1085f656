import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { installInDocker } from "../../layers/docker.ts";
import { fetchPrograms } from "../../layers/ghostscript/fetch.ts";
import { ghostscriptLayerFolder } from "../../layers/ghostscript/layer.ts";
import { temporaryFolder } from "../support/service.ts";

/** In place of Docker: runs the container's command on this machine, with the mounted folder where it really is. */
const DOCKER = `#!${process.execPath}
const args = process.argv.slice(2);
const [mounted, inside] = args[args.indexOf("-v") + 1].split(":");
const variables = args.filter((arg, at) => args[at - 1] === "--env" && arg.startsWith("CONDA_")).map((arg) => arg.split("="));
const command = args.slice(args.findIndex((arg) => arg.startsWith("mambaorg/")) + 1).map((arg) => arg.replace(inside, mounted));
const env = { ...process.env, ...Object.fromEntries(variables) };
require("node:child_process").execFileSync(args[args.indexOf("--entrypoint") + 1], command, { env });
`;

function withDocker(script: string): string {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "docker"), script, { mode: 0o755 });
  vi.stubEnv("CDK_DOCKER", join(folder, "docker"));
  onTestFinished(() => void vi.unstubAllEnvs());
  return join(folder, "layer");
}

it("asks Docker for a command that gives the same Ghostscript layer", () => {
  const layer = withDocker(DOCKER);
  fetchPrograms(installInDocker, layer);
  for (const program of ["bin/gs", "bin/qpdf", "lib/libpdfium.so", "lib/libpdfium-second.so"]) {
    expect(readFileSync(join(layer, program)).equals(readFileSync(join(ghostscriptLayerFolder(), program)))).toBe(true);
  }
});

it("says what to install when Docker fails too", () => {
  expect(() => fetchPrograms(installInDocker, withDocker("#!/bin/sh\nexit 1"))).toThrow(/needs micromamba.*Docker/);
});
