import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App } from "aws-cdk-lib";
import { FilemillStack } from "../../lib/stack/index.ts";
import { ACCOUNT, APP_CONTEXT, Deployment, REGION } from "../emulated/rehearsal/template.ts";

/** Synthesises with stand-ins for the assets, so that nothing is built or fetched. `region` null names none. */
export function deploymentOf(props = {}, { region = REGION, prepare = (_app: App) => {} } = {}) {
  const outdir = mkdtempSync(join(tmpdir(), "filemill-synth-"));
  try {
    const context = { ...APP_CONTEXT, "aws:cdk:bundling-stacks": [] };
    const app = new App({
      outdir,
      context,
      builtinCloudFormationValidation: false,
      stackTraces: false,
      treeMetadata: false,
    });
    prepare(app);
    new FilemillStack(app, "Filemill", { ...props, env: region ? { account: ACCOUNT, region } : undefined });
    const { template, messages } = app.synth().getStackByName("Filemill");
    return Object.assign(new Deployment(template), { notices: messages.map(({ entry }) => entry.data).join("\n") });
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
