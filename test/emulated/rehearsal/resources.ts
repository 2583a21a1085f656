import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { CreateKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { CreateBucketCommand, PutBucketCorsCommand, PutBucketEncryptionCommand } from "@aws-sdk/client-s3";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { CreateQueueCommand } from "@aws-sdk/client-sqs";
import type { AwsTarget } from "../../../lib/aws/client-config.ts";
import { s3Client } from "../../../lib/aws/s3-files.ts";
import { sqsClient } from "../../../lib/aws/sqs-queue.ts";
import { type Deployment, type Json, REGION } from "./template.ts";

/** The access key's id is how the checkpoint tells who is calling. */
export const connectionAs = (caller: string, endpoint: string): AwsTarget => ({
  endpoint,
  region: REGION,
  credentials: { accessKeyId: caller, secretAccessKey: "rehearsal" },
});

/** Creates the template's stores in moto, from the template's own properties. */
export async function createResources(deployment: Deployment, moto: AwsTarget, adminToken: string): Promise<void> {
  for (const { id } of deployment.all("AWS::KMS::Key")) {
    const { KeyMetadata } = await new KMSClient(moto).send(new CreateKeyCommand());
    deployment.learnt[id] = { Ref: KeyMetadata.KeyId, Arn: KeyMetadata.Arn };
  }
  for (const { id } of deployment.all("AWS::SecretsManager::Secret")) {
    const secret = new CreateSecretCommand({ Name: id, SecretString: adminToken });
    deployment.learnt[id] = { Ref: (await new SecretsManagerClient(moto).send(secret)).ARN };
  }
  for (const { id, properties } of deployment.all("AWS::DynamoDB::Table")) {
    await new DynamoDBClient(moto).send(new CreateTableCommand({ ...properties, TableName: id }));
  }
  for (const { id, properties } of deployment.all("AWS::S3::Bucket")) {
    if (properties.CorsConfiguration) await createBucket(deployment.attribute(id, "Ref"), properties, moto);
  }
  const queues = deployment.all("AWS::SQS::Queue");
  const deadLettersFirst = queues.toSorted((queue) => (queue.properties.RedrivePolicy ? 1 : -1));
  for (const { id, properties } of deadLettersFirst) {
    const asText = (value: Json) => (typeof value === "object" ? JSON.stringify(value) : String(value));
    const Attributes = Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, asText(value)]));
    await sqsClient(moto).send(new CreateQueueCommand({ QueueName: id, Attributes }));
  }
}

async function createBucket(Bucket: string, { BucketEncryption, CorsConfiguration }: Json, moto: AwsTarget) {
  const s3 = s3Client(moto);
  await s3.send(new CreateBucketCommand({ Bucket }));
  const Rules = BucketEncryption.ServerSideEncryptionConfiguration.map((rule: Json) => ({
    ApplyServerSideEncryptionByDefault: rule.ServerSideEncryptionByDefault,
    BucketKeyEnabled: rule.BucketKeyEnabled,
  }));
  await s3.send(new PutBucketEncryptionCommand({ Bucket, ServerSideEncryptionConfiguration: { Rules } }));
  await s3.send(new PutBucketCorsCommand({ Bucket, CORSConfiguration: { CORSRules: CorsConfiguration.CorsRules } }));
}
