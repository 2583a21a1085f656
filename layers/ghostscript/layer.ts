import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname } from "node:path";
import { DockerImage } from "aws-cdk-lib";
import { fetchPrograms, findInstaller, installCommand, pinnedProgramsFolder } from "./fetch.ts";

const MICROMAMBA_IMAGE = "mambaorg/micromamba:2.3.2";

/** The layer is the very folder that local runs use: Lambda unpacks its `bin` and `lib` side by side in /opt. */
export function ghostscriptLayerFolder(): string {
  const folder = pinnedProgramsFolder();
  if (!existsSync(folder)) fetchPrograms(findInstaller() ?? installInDocker, folder);
  return folder;
}

export function installInDocker(prefix: string): void {
  const { args, variables } = installCommand("micromamba", `/staging/${basename(prefix)}`);
  const { uid, gid } = userInfo();
  try {
    DockerImage.fromRegistry(MICROMAMBA_IMAGE).run({
      entrypoint: ["micromamba"],
      command: args,
      environment: { ...variables, HOME: "/tmp", MAMBA_ROOT_PREFIX: "/tmp/mamba" },
      volumes: [{ hostPath: dirname(prefix), containerPath: "/staging" }],
      user: uid === -1 ? "1000:1000" : `${uid}:${gid}`,
    });
  } catch (cause) {
    throw new Error("The Ghostscript layer needs micromamba, mamba, conda or a running Docker. Install one.", {
      cause,
    });
  }
}
