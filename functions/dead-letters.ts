import middy from "@middy/core";
import type { SQSEvent } from "aws-lambda";
import { deployed } from "../lib/aws/deployment.ts";
import { s3Files } from "../lib/aws/s3-files.ts";
import { failDeadLetters } from "../lib/aws/sqs-deliveries.ts";
import { withTaskMetrics } from "../lib/aws/task-metrics.ts";
import { functionServices, log, logContext, UNTIMED } from "./wiring/services.ts";

const services = functionServices({
  files: s3Files(deployed("bucket")),
  log: withTaskMetrics(log, deployed("deployment")),
});

export const handler = middy((event: SQSEvent) => failDeadLetters(event, services), UNTIMED).use(logContext());
