import { DecryptCommand, EncryptCommand, KMSClient } from "@aws-sdk/client-kms";
import type { Keys } from "../service/ports.ts";
import { type AwsTarget, clientConfig } from "./client-config.ts";
import { WRAPPING_CONTEXT } from "./deployment.ts";

export function kmsKeys(keyArn: string, connection: AwsTarget = {}): Pick<Keys, "wrap" | "unwrap"> {
  const client = new KMSClient(clientConfig(connection));
  const underKey = { KeyId: keyArn, EncryptionContext: WRAPPING_CONTEXT };
  return {
    async wrap(secret) {
      return bufferOf((await client.send(new EncryptCommand({ ...underKey, Plaintext: secret }))).CiphertextBlob);
    },
    async unwrap(wrapped) {
      return bufferOf((await client.send(new DecryptCommand({ ...underKey, CiphertextBlob: wrapped }))).Plaintext);
    },
  };
}

function bufferOf(bytes: Uint8Array | undefined): Buffer {
  if (!bytes?.length) throw new Error("KMS answered without any bytes.");
  return Buffer.from(bytes);
}
