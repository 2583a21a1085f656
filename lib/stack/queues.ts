import { Duration } from "aws-cdk-lib";
import type { IKey } from "aws-cdk-lib/aws-kms";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { ATTEMPT_SECONDS } from "../contract/ceilings.ts";
import type { Lane } from "../service/ports.ts";

/** Just over a worker's timeout and a task's lease. The usual six timeouts would use up the task's hour. */
const VISIBILITY = Duration.seconds(ATTEMPT_SECONDS + 30);
/** More than a task's three attempts: a throttled or postponed delivery counts as well. */
const MAX_RECEIVES = 10;

export class Queues extends Construct {
  readonly lanes: Record<Lane, Queue>;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, key: IKey) {
    super(scope, id);
    const common = {
      encryptionMasterKey: key,
      dataKeyReuse: Duration.hours(1),
      enforceSSL: true,
      visibilityTimeout: VISIBILITY,
    };
    this.deadLetters = new Queue(this, "DeadLetters", common);
    // The sweep sends a waiting task's message again, so none needs to be kept for long.
    const lane = {
      ...common,
      retentionPeriod: Duration.days(1),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: MAX_RECEIVES },
    };
    this.lanes = { pdf: new Queue(this, "Pdf", lane), image: new Queue(this, "Image", lane) };
  }
}
