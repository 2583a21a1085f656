import * as z from "zod";
import { OPERATION_NAMES, OPERATIONS, type Operation } from "../../contract/operations.ts";
import { createdSchema } from "../../contract/payloads.ts";
import type { Standing } from "../../service/limits/meter.ts";
import { createTask } from "../../service/tasks/create.ts";
import { withBodyMemory } from "../body-memory.ts";
import { credentialsOf, type Exchange } from "../door.ts";
import { readForm } from "../multipart.ts";
import { route } from "../route.ts";

const formFor = (operation: Operation) =>
  z
    .object({
      operation: z.literal(operation),
      file: z.file().optional().describe("The file, unless uploadId is given."),
      uploadId: z.uuid().optional().describe("From POST /uploads, in place of file."),
      ...OPERATIONS[operation].options.shape,
    })
    .meta({ title: operation, description: OPERATIONS[operation].summary });

export const createTaskRoute = route(
  {
    id: "createTask",
    method: "post",
    path: "/tasks",
    tag: "Tasks",
    summary: "Create a task",
    description: "Checks, scans and stores the file, and answers at once. Poll pollUrl with the access token.",
    credential: "optionalKey",
    headers: z.object({
      "Idempotency-Key": z.string().min(1).max(128).describe("A repeat with the same key gives the same task."),
    }),
    form: z.union(OPERATION_NAMES.map(formFor)),
    answers: {
      200: { description: "The task that this Idempotency-Key made before.", body: createdSchema },
      202: { description: "The new task.", body: createdSchema },
    },
    refusals: [400, 401, 403, 409, 413, 415, 422, 429, 500, 503],
  },
  async ({ exchange, services }) => {
    const standing: Standing = {};
    const [credentials, idempotencyKey] = [credentialsOf(exchange), exchange.req.header("idempotency-key")];
    const created = await withBodyMemory(credentials.apiKey ? "keyHolder" : "stranger", (hold) => {
      const read = (maxFileBytes: number) => readForm(exchange.req.raw, maxFileBytes, { hold });
      return createTask({ credentials, idempotencyKey, readForm: read, standing }, services);
    }).finally(() => setRateLimitHeaders(exchange, standing));
    return exchange.json(created, created.idempotentReplay ? 200 : 202);
  },
);

function setRateLimitHeaders(exchange: Exchange, { window, daily }: Standing): void {
  if (daily) exchange.header("X-RateLimit-Daily-Remaining", String(daily.remaining));
  if (!window) return;
  exchange.header("X-RateLimit-Limit", String(window.limit));
  exchange.header("X-RateLimit-Remaining", String(window.remaining));
  exchange.header("X-RateLimit-Reset", String(window.resetsAt / 1000));
}
