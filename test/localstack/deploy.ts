// `npm run localstack [-- -c name=value]`: starts LocalStack in Docker, and deploys the stack to it.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { packagePath } from "../../lib/package-path.ts";

const HOST = "localhost.localstack.cloud:4566";
const COMPOSE_FILE = "test/localstack/compose.yaml";
const OUTPUTS_FILE = "cdk.out/localstack-outputs.json";

if (!process.env.LOCALSTACK_AUTH_TOKEN) {
  console.error(
    "Set LOCALSTACK_AUTH_TOKEN to your LocalStack token. `npm run start:emulated` needs neither it nor Docker.",
  );
  process.exit(1);
}

// No profile, key or endpoint of a real account may get through, or this would deploy there.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("AWS_"))),
  AWS_ENDPOINT_URL: `http://${HOST}`,
  AWS_ENDPOINT_URL_S3: `http://s3.${HOST}`,
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  CDK_DISABLE_CLI_TELEMETRY: "true",
};

function run(program: string, ...args: string[]): void {
  const { status, error } = spawnSync(program, args, { cwd: packagePath("."), env, stdio: "inherit" });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const cdk = (...args: string[]) =>
  run("npx", "cdk", ...args, "--no-notices", "-c", "localstack=true", ...process.argv.slice(2));

run("docker", "compose", "--file", COMPOSE_FILE, "up", "--wait");
cdk("bootstrap");
cdk("deploy", "--require-approval", "never", "--outputs-file", OUTPUTS_FILE);

const [outputs] = Object.values(JSON.parse(readFileSync(packagePath(OUTPUTS_FILE), "utf8")));
const [apiId] = new URL(outputs.Url).hostname.split(".");
console.log(`Filemill is at http://${apiId}.execute-api.${HOST}/api/

  Operator token  ${outputs.OperatorTokenCommand} --endpoint-url http://${HOST}
  To stop         docker compose --file ${COMPOSE_FILE} down
`);
