import { Names, RemovalPolicy } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { Architecture, Code, type ILayerVersion, LayerVersion, Runtime } from "aws-cdk-lib/aws-lambda";
import { LogGroup } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";
import { type DeploymentFact, EVENT_BUS_VARIABLE, LOCALSTACK_S3_VARIABLE } from "../aws/deployment.ts";
import { LOCALSTACK_S3_URL } from "../aws/localstack.ts";
import { variableOf } from "../contract/settings.ts";
import { type Assets, assetsFor } from "./code/assets.ts";
import type { BundleName } from "./code/manifest.ts";
import { allow, grantRights } from "./grants.ts";
import { suppressNagRules } from "./nag-suppressions.ts";
import type { Plan } from "./plan.ts";
import { Queues } from "./queues.ts";
import { RIGHTS } from "./rights.ts";
import { Storage } from "./storage.ts";

/** What every function is built on. */
export interface Foundation {
  /** Tells this deployment's metrics from another's in the same account. */
  name: string;
  plan: Plan;
  storage: Storage;
  queues: Queues;
  assets: Assets;
  layers?: { sharp: ILayerVersion; ghostscript: ILayerVersion; ocr?: ILayerVersion };
  environment: Record<string, string>;
}

export function newFoundation(scope: Construct, plan: Plan): Foundation {
  const name = Names.uniqueResourceName(scope, { maxLength: 128, separator: "-", allowedSpecialCharacters: "-" });
  const storage = new Storage(scope, "Storage", plan);
  const queues = new Queues(scope, "Queues", storage.key, plan.settings.ocr);
  const assets = assetsFor(scope, plan.settings.ocrLanguages);
  const facts: Record<DeploymentFact, string> = {
    deployment: name,
    table: storage.table.tableName,
    bucket: storage.bucket.bucketName,
    keyArn: storage.key.keyArn,
    pdfQueue: queues.of("pdf").queueUrl,
    imageQueue: queues.of("image").queueUrl,
    longQueue: queues.of("long").queueUrl,
    ocrQueue: queues.of("ocr").queueUrl,
    transferQueue: queues.of("transfer").queueUrl,
    noticeQueue: queues.of("notice").queueUrl,
    adminSecret: storage.operatorSecret.secretArn,
    guardDuty: String(plan.guardDuty),
    // Lambda unpacks layers in /opt. Without layers, the programs are in the bundle itself.
    programs: plan.localstack ? "." : "/opt",
  };
  const environment = { ...plan.variables };
  for (const [fact, value] of Object.entries(facts)) environment[variableOf(fact)] = value;
  if (plan.localstack) environment[LOCALSTACK_S3_VARIABLE] = LOCALSTACK_S3_URL;
  if (plan.eventBus) environment[EVENT_BUS_VARIABLE] = plan.eventBus.eventBusArn;
  const layers = plan.localstack ? undefined : newLayers(scope, assets, plan.settings.ocr);
  return { name, plan, storage, queues, assets, layers, environment };
}

export const newLogGroup = (scope: Construct, id: string, { plan }: Foundation, logGroupName?: string) =>
  new LogGroup(scope, id, { logGroupName, retention: plan.logDays, removalPolicy: RemovalPolicy.DESTROY });

/** A role with one function's rights, which may write to that function's logs and no others. */
export function newRole(scope: Construct, bundle: BundleName, logGroups: LogGroup[], foundation: Foundation): Role {
  const role = new Role(scope, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
  const logArns = logGroups.map((group) => group.logGroupArn);
  allow(role, ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"], logArns);
  grantRights(role, RIGHTS[bundle], foundation.storage, foundation.queues);
  suppressNagRules(role, {
    IAM5: "Files are named at run time, so each right to them covers one folder of the bucket.",
  });
  return role;
}

const OCR_LICENCES =
  "Apache-2.0 AND MIT AND BSD-3-Clause AND GPL-2.0-or-later AND LGPL-2.1-only and others: see share/licenses";

function newLayers(scope: Construct, assets: Assets, hasOcr: boolean) {
  const layer = (id: string, folder: string, description: string, license: string) =>
    new LayerVersion(scope, id, {
      code: Code.fromAsset(folder),
      compatibleArchitectures: [Architecture.X86_64],
      compatibleRuntimes: [Runtime.NODEJS_24_X],
      description,
      license,
    });
  return {
    sharp: layer("SharpLayer", assets.sharpLayer(), "sharp and libvips", "Apache-2.0 AND LGPL-3.0-or-later"),
    ghostscript: layer(
      "GhostscriptLayer",
      assets.ghostscriptLayer(),
      "Ghostscript, qpdf and PDFium",
      "AGPL-3.0-only AND Apache-2.0 AND BSD-3-Clause",
    ),
    ocr: hasOcr
      ? layer("OcrLayer", assets.ocrLayer(), "Tesseract, PP-OCR, ONNX Runtime and qpdf", OCR_LICENCES)
      : undefined,
  };
}
