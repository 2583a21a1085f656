import middy from "@middy/core";
import type { SQSEvent } from "aws-lambda";
import { deployed } from "../../lib/aws/deployment.ts";
import { guardDutyScanner } from "../../lib/aws/guardduty-scanner.ts";
import { s3Files } from "../../lib/aws/s3-files.ts";
import { handleTaskMessages } from "../../lib/aws/sqs-deliveries.ts";
import { sqsPostpone } from "../../lib/aws/sqs-queue.ts";
import { withTaskMetrics } from "../../lib/aws/task-metrics.ts";
import { ATTEMPT_SECONDS } from "../../lib/contract/ceilings.ts";
import type { Programs } from "../../lib/engine/programs/locate.ts";
import { functionEngine } from "./engine.ts";
import { queueUrls, taskQueue } from "./queue.ts";
import { functionServices, log, logContext, UNTIMED } from "./services.ts";
import { functionWorkFolders } from "./work-folders.ts";

/** The rest of the attempt's time is for fetching the input and storing the result. */
const ENGINE_SECONDS = ATTEMPT_SECONDS - 30;

export function workerHandler(programs: Programs) {
  const services = functionServices({
    files: s3Files(deployed("bucket")),
    workFolders: functionWorkFolders(),
    queue: taskQueue(),
    scanner: deployed("guardDuty") === "true" ? guardDutyScanner(deployed("bucket")) : undefined,
    engine: functionEngine({
      ...(programs.ocr ? { ocrWorkers: 1 } : { workers: 1 }),
      programs,
      seconds: ENGINE_SECONDS,
      onCrash: (error) => log.warn("Run repeated", { error }),
    }),
    log: withTaskMetrics(log, deployed("deployment")),
  });
  const postpone = sqsPostpone(queueUrls());
  return middy((event: SQSEvent) => handleTaskMessages(event, postpone, services), UNTIMED).use(logContext());
}
