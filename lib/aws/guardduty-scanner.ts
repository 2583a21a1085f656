import { GetObjectTaggingCommand } from "@aws-sdk/client-s3";
import type { Scanner } from "../service/ports.ts";
import type { AwsTarget } from "./client-config.ts";
import { missing, s3Client } from "./s3-files.ts";

const VERDICT_TAG = "GuardDutyMalwareScanStatus";

/** GuardDuty scans each new input by itself and leaves its verdict as a tag. Only a clean one lets the file through. */
export function guardDutyScanner(bucket: string, connection: AwsTarget = {}): Scanner {
  const client = s3Client(connection);
  return {
    async verdictOn(fileName) {
      const tags = await client.send(new GetObjectTaggingCommand({ Bucket: bucket, Key: fileName })).catch(missing);
      const status = tags?.TagSet?.find(({ Key }) => Key === VERDICT_TAG)?.Value;
      if (!status) return "pending";
      if (status === "NO_THREATS_FOUND") return { clean: true };
      const finding = status === "THREATS_FOUND" ? "found a threat in it" : `could not scan it (${status})`;
      return { clean: false, finding: `GuardDuty ${finding}` };
    },
  };
}
