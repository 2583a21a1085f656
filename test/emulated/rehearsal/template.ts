import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { App } from "aws-cdk-lib";
import { packagePath } from "../../../lib/package-path.ts";
import { type FilemillProps, FilemillStack } from "../../../lib/stack/index.ts";

export const ACCOUNT = "123456789012";
export const REGION = "us-east-1";

/** Template values are whatever CloudFormation takes. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Json = any;

export const APP_CONTEXT = JSON.parse(readFileSync(packagePath("cdk.json"), "utf8")).context;

/** The stack's template, and the folder that each of its assets would be zipped from. */
export function synthesise(props: FilemillProps, outdir: string, context = {}) {
  const app = new App({
    outdir,
    context: { ...APP_CONTEXT, "aws:cdk:disable-asset-staging": true, ...context },
    // It would take most of the start's time. `npm run lint:template` runs it.
    builtinCloudFormationValidation: false,
    stackTraces: false,
    treeMetadata: false,
  });
  new FilemillStack(app, "Filemill", { ...props, env: { account: ACCOUNT, region: REGION } });
  const { template } = app.synth().getStackByName("Filemill");
  const { files } = JSON.parse(readFileSync(join(outdir, "Filemill.assets.json"), "utf8"));
  const assetFolder = (objectKey: string) => resolve(outdir, files[objectKey.replace(/\.zip$/, "")].source.path);
  return Object.assign(new Deployment(template), { assetFolder });
}

export type Synthesised = ReturnType<typeof synthesise>;

export interface Resource {
  id: string;
  properties: Json;
}

const arn = (service: string, resource: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

/** What `Ref` and `Fn::GetAtt` give for a resource that is named after its logical id. */
const IDENTITIES: Record<string, (id: string) => Record<string, string>> = {
  "AWS::DynamoDB::Table": (id) => ({ Arn: arn("dynamodb", `table/${id}`) }),
  "AWS::S3::Bucket": (id) => ({ Ref: id.toLowerCase(), Arn: `arn:aws:s3:::${id.toLowerCase()}` }),
  "AWS::SQS::Queue": (id) => ({ Ref: `https://sqs.invalid/${ACCOUNT}/${id}`, Arn: arn("sqs", id) }),
  "AWS::KMS::Key": (id) => ({ Arn: arn("kms", `key/${id}`) }),
  "AWS::SecretsManager::Secret": (id) => ({ Ref: arn("secretsmanager", `secret:${id}`) }),
  "AWS::Logs::LogGroup": (id) => ({ Arn: arn("logs", `log-group:${id}:*`) }),
};

/** A template as if deployed: its references are resolved. */
export class Deployment {
  /** Attributes that were only learnt by creating the resource. */
  readonly learnt: Record<string, Record<string, string>> = {};
  readonly template: Json;

  constructor(template: Json) {
    this.template = template;
  }

  all(type: string): Resource[] {
    const entries = Object.entries<Json>(this.template.Resources).filter(([, { Type }]) => Type === type);
    return entries.map(([id, { Properties }]) => ({ id, properties: this.resolve(Properties ?? {}) }));
  }

  /** Where no real name is needed, the logical id stands in, so that a reference leads back to its resource. */
  attribute(id: string, name: string): string {
    const pseudo = { Partition: "aws", Region: REGION, AccountId: ACCOUNT, URLSuffix: "amazonaws.com" };
    if (id.startsWith("AWS::")) return pseudo[id.slice(5)];
    return this.learnt[id]?.[name] ?? IDENTITIES[this.template.Resources[id].Type]?.(id)[name] ?? id;
  }

  private resolve(value: Json): Json {
    if (Array.isArray(value)) return value.map((each) => this.resolve(each));
    if (typeof value !== "object" || value === null) return value;
    if (value.Ref) return this.attribute(value.Ref, "Ref");
    if (value["Fn::GetAtt"]) return this.attribute(value["Fn::GetAtt"][0], value["Fn::GetAtt"][1]);
    if (value["Fn::Join"]) return this.resolve(value["Fn::Join"][1]).join(value["Fn::Join"][0]);
    if (value["Fn::Sub"]) return value["Fn::Sub"].replace(/\$\{(.+?)\}/g, (_, id) => this.attribute(id, "Ref"));
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, this.resolve(each)]));
  }

  /** The service's own functions, of both kinds, in one shape. CDK's deployment functions are left out. */
  functions(): DeployedFunction[] {
    const events = this.all("AWS::Lambda::Function").filter(({ properties }) =>
      /^Filemill /.test(properties.Description),
    );
    const layerKeys = new Map(
      this.all("AWS::Lambda::LayerVersion").map(({ id, properties }) => [id, properties.Content.S3Key]),
    );
    return [
      ...events.map(({ id, properties }) => ({
        id,
        name: properties.Description.split(" ")[1],
        role: properties.Role,
        code: properties.Code.S3Key,
        layers: (properties.Layers ?? []).map((layer: string) => layerKeys.get(layer)),
        handler: properties.Handler,
        variables: properties.Environment.Variables,
        memoryMb: properties.MemorySize,
        seconds: properties.Timeout,
      })),
      ...this.all("AWS::Lambda::WebFunctionRevision").map(({ id, properties: { ServiceConfig, BuildConfig } }) => ({
        id,
        name: "web",
        role: ServiceConfig.ExecutionRoleArn,
        code: this.template.Resources[BuildConfig.CodeConfig.S3Object.Key].Properties.SourceObjectKey,
        layers: [],
        variables: ServiceConfig.EnvironmentVariables,
        seconds: ServiceConfig.TimeoutSeconds,
      })),
    ];
  }
}

export interface DeployedFunction {
  id: string;
  name: string;
  role: string;
  /** The object keys of its assets. */
  code: string;
  layers: string[];
  handler?: string;
  variables: Record<string, string>;
  memoryMb?: number;
  seconds: number;
}
