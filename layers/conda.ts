import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A path in the package. It is kept under the same path, unless another is given. */
type KeptFile = string | { from: string; to: string };

/** Exact builds, and the few files of each that are kept. */
export interface CondaManifest {
  channel: string;
  platform: string;
  packages: { name: string; version: string; build: string; sha256: string; files: KeptFile[] }[];
}

/** What the installer recorded about a package. */
export interface CondaRecord {
  name: string;
  version: string;
  build: string;
  sha256: string;
  license: string;
  /** The whole package, in the installer's own cache. */
  extracted_package_dir: string;
}

/** A program of the conda family, or a function that creates the environment at `prefix` some other way. */
export type Installer = string | ((manifest: CondaManifest, prefix: string) => void);

const INSTALLERS = ["micromamba", "mamba", "conda"];

/** The pinned builds can be fetched on any host, but are for Linux on x86-64. */
export const pinnedBuildsRunHere = () => process.platform === "linux" && process.arch === "x64";

export const findInstaller = () => INSTALLERS.find((name) => spawnSync(name, ["--version"]).status === 0);

/** Has `installer` create an environment at `prefix`, checks each checksum, and copies the kept files to `folder`. */
export function fetchPackages(
  manifest: CondaManifest,
  installer: Installer,
  { prefix, folder }: { prefix: string; folder: string },
): CondaRecord[] {
  if (typeof installer === "string") install(installer, manifest, prefix);
  else installer(manifest, prefix);
  return manifest.packages.map(({ name, version, build, sha256, files }) => {
    const recordFile = join(prefix, "conda-meta", `${name}-${version}-${build}.json`);
    const record: CondaRecord = JSON.parse(readFileSync(recordFile, "utf8"));
    if (record.sha256 !== sha256) throw new Error(`${name} ${version} does not have its pinned checksum.`);
    for (const file of files) {
      const { from, to } = typeof file === "string" ? { from: file, to: file } : file;
      mkdirSync(dirname(join(folder, to)), { recursive: true });
      copyFileSync(join(prefix, from), join(folder, to));
    }
    return record;
  });
}

/** The arguments and variables with which `installer` creates the environment at `prefix`. */
export function installCommand(installer: string, { channel, platform, packages }: CondaManifest, prefix: string) {
  // Some binaries hold their install prefix: a fixed one keeps a layer the same from build to build.
  const relocation = installer === "micromamba" ? ["--relocate-prefix", "/opt"] : [];
  const channels = ["--override-channels", "--channel", channel];
  const specs = packages.map(({ name, version, build }) => `${name}=${version}=${build}`);
  return {
    args: ["create", "--yes", "--quiet", "--no-deps", "--prefix", prefix, ...relocation, ...channels, ...specs],
    variables: { CONDA_SUBDIR: platform, CONDA_OVERRIDE_GLIBC: "2.34" },
  };
}

function install(installer: string, manifest: CondaManifest, prefix: string): void {
  const { args, variables } = installCommand(installer, manifest, prefix);
  const { status, stderr } = spawnSync(installer, args, { env: { ...process.env, ...variables }, encoding: "utf8" });
  if (status === 0) return;
  throw new Error(`${installer} could not fetch ${manifest.packages[0]?.name}: ${stderr?.trim().slice(-600)}`);
}
