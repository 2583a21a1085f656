import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { ServiceError } from "../../contract/errors.ts";
import { maxFileBytesOf } from "../../contract/limits.ts";
import type { Created } from "../../contract/payloads.ts";
import { detectFormat } from "../../engine/detect.ts";
import type { Job } from "../../engine/job.ts";
import { malware } from "../../engine/screen.ts";
import { type Caller, type Credentials, identify } from "../callers.ts";
import { type Meter, meterFor, type Standing } from "../limits/meter.ts";
import { sha256 } from "../secrets.ts";
import { bestEffort, type Services } from "../services.ts";
import { admit, UnsettledCreate } from "./admission.ts";
import { claim, claimIdOf, holderOf, idempotencyMismatch, releaseClaim } from "./idempotency.ts";
import { createdPayload } from "./payloads.ts";
import { cleanName, type Form, parseSubmission, type SentFile, type Submission } from "./submission.ts";
import type { Task } from "./task.ts";
import { readUpload } from "./uploads.ts";

export interface NewTask {
  credentials: Credentials;
  idempotencyKey?: string;
  /** Not called until the caller is known to be within its limits. */
  readForm(maxFileBytes: number): Promise<Form>;
  /** Filled in as the create goes, so that a refusal has its rate-limit headers too. */
  standing: Standing;
}

export async function createTask(request: NewTask, services: Services): Promise<Created> {
  const caller = await identify(request.credentials, services);
  const meter = meterFor(caller, request.standing, services);
  // Quotas before the key: a twin claims its key before it is charged, so one that used them up is then seen.
  const overLimit = await meter.foresee("window", "daily", "allAnonymous");
  await meter.charge("burst");
  const claimId = claimIdOf(request.idempotencyKey, caller);
  const holder = claimId && (await holderOf(claimId, services));
  if (overLimit && !holder) throw overLimit;

  const knownBytes = typeof holder === "object" ? holder.input.bytes : 0;
  const submission = parseSubmission(await request.readForm(Math.max(maxFileBytesOf(caller.limits), knownBytes)));

  const taskId = randomUUID();
  const earlier = claimId && (await claim(claimId, taskId, services));
  if (earlier) await requireSameSubmission(earlier, submission, caller, services);
  const task = earlier || (await createNew({ taskId, claimId, caller, meter, submission }, services));
  return createdPayload(task, { isReplay: Boolean(earlier), ignoredFields: submission.ignoredFields }, services);
}

interface Attempt {
  taskId: string;
  claimId?: string;
  caller: Caller;
  meter: Meter;
  submission: Submission;
}

async function createNew(attempt: Attempt, services: Services): Promise<Task> {
  const { taskId, claimId, caller, meter, submission } = attempt;
  try {
    const file = await fileOf(submission, caller, services);
    await meter.charge("window");
    const job = await vet(file, submission, services);
    const input = {
      name: cleanName(file.name),
      format: job.format,
      bytes: job.bytes.length,
      sha256: sha256(job.bytes),
    };
    const uploadId = "uploadId" in submission.source ? submission.source.uploadId : undefined;
    return await admit(
      { taskId, claimId, uploadId, caller, meter, order: submission.order, input, bytes: job.bytes },
      services,
    );
  } catch (error) {
    // It may yet become a task, so it keeps its key and its charges. The sweep settles it.
    if (error instanceof UnsettledCreate) throw error.cause;
    await meter.refund("allAnonymous", "daily");
    if (!isFaultOfFile(error)) await meter.refund("window");
    if (claimId) await bestEffort("free an Idempotency-Key", services, () => releaseClaim(claimId, taskId, services));
    throw error;
  }
}

/** File type, malware, soundness. */
async function vet(file: SentFile, { order }: Submission, { scanner, engine }: Services): Promise<Job> {
  const format = await detectFormat(file.bytes, order.operation, file.declaredType);
  const verdict = await scanner?.scan?.(file.bytes);
  if (verdict && !verdict.clean) throw malware(verdict.finding);
  const job = { ...order, bytes: file.bytes, format };
  await engine.inspect(job);
  return job;
}

async function requireSameSubmission(task: Task, submission: Submission, caller: Caller, services: Services) {
  if (!isDeepStrictEqual(task.order, submission.order)) throw idempotencyMismatch("another operation or other options");
  if ("uploadId" in submission.source && submission.source.uploadId === task.uploadId) return;
  const { bytes } = await fileOf(submission, caller, services);
  if (sha256(bytes) !== task.input.sha256) throw idempotencyMismatch("another file");
}

const fileOf = async ({ source }: Submission, caller: Caller, services: Services) =>
  "uploadId" in source ? readUpload(source.uploadId, caller, services) : source;

/** These refusals count in the window, or bad files could be inspected without end. */
const isFaultOfFile = (error: unknown) =>
  error instanceof ServiceError && [400, 415, 422].includes(error.status) && error.reason !== "invalid_upload";
