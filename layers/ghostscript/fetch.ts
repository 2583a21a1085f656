import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import manifest from "./manifest.json" with { type: "json" };

const INSTALLERS = ["micromamba", "mamba", "conda"];

export const PACKAGE_SPECS = manifest.packages.map(({ name, version, build }) => `${name}=${version}=${build}`);

export function cacheFolder(): string {
  const { FILEMILL_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return FILEMILL_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "filemill");
}

/** Where the pinned programs are, once fetched. The name changes with the pins. */
export function pinnedProgramsFolder(): string {
  const pins = createHash("sha256").update(JSON.stringify(manifest)).digest("hex").slice(0, 12);
  return join(cacheFolder(), `programs-${pins}`);
}

export const findInstaller = () => INSTALLERS.find((name) => spawnSync(name, ["--version"]).status === 0);

/** A program of the conda family, or a function that creates the environment at `prefix` some other way. */
export type Installer = string | ((prefix: string) => void);

/** Has `installer` fetch the pinned Linux x86-64 builds, on any host, and leaves `bin` and `lib` in `folder`. */
export function fetchPrograms(installer: Installer, folder: string): void {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(`${folder}-staging-`);
  const [prefix, picked] = [join(staging, "prefix"), join(staging, "picked")];
  try {
    if (typeof installer === "string") install(installer, prefix);
    else installer(prefix);
    for (const { name, version, build, sha256, files } of manifest.packages) {
      const record = readFileSync(join(prefix, "conda-meta", `${name}-${version}-${build}.json`), "utf8");
      if (JSON.parse(record).sha256 !== sha256)
        throw new Error(`${name} ${version} does not have its pinned checksum.`);
      for (const file of files) {
        mkdirSync(dirname(join(picked, file)), { recursive: true });
        copyFileSync(join(prefix, file), join(picked, file));
      }
    }
    // The folder appears whole or not at all, and another process may have got there first.
    if (!existsSync(folder)) renameSync(picked, folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** The arguments and variables with which `installer` creates the environment at `prefix`. */
export function installCommand(installer: string, prefix: string) {
  // Ghostscript's binary holds its install prefix: a fixed one keeps the layer the same from build to build.
  const relocation = installer === "micromamba" ? ["--relocate-prefix", "/opt"] : [];
  const channel = ["--override-channels", "--channel", manifest.channel];
  return {
    args: ["create", "--yes", "--quiet", "--no-deps", "--prefix", prefix, ...relocation, ...channel, ...PACKAGE_SPECS],
    variables: { CONDA_SUBDIR: manifest.platform, CONDA_OVERRIDE_GLIBC: "2.34" },
  };
}

function install(installer: string, prefix: string): void {
  const { args, variables } = installCommand(installer, prefix);
  const { status, stderr } = spawnSync(installer, args, { env: { ...process.env, ...variables }, encoding: "utf8" });
  if (status !== 0) throw new Error(`${installer} could not fetch Ghostscript and qpdf: ${stderr?.trim().slice(-600)}`);
}
