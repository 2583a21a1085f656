import type { Note } from "../contract/notes.ts";
import type { GivenOptions, Operation } from "../contract/operations.ts";
import type { Created, TaskPayload } from "../contract/payloads.ts";
import type { FilemillError } from "./error.ts";

/** An operation with any of its own options, and no other's. */
export type TaskRequest = { [Name in Operation]: { operation: Name } & GivenOptions<Name> }[Operation];

/** A `File` brings its name. Other inputs are named by the `name` option. */
export type FileInput = Blob | Uint8Array | ArrayBuffer;

/** All that is needed to come back to a task, even from another process. */
export type TaskHandle = Pick<Created, "taskId" | "accessToken">;

export type Progress =
  | { phase: "uploading" | "downloading"; loaded: number; total: number }
  | { phase: "queued" | "processing"; taskId: string }
  | { phase: "retrying"; error: FilemillError; seconds: number };

export interface RetryOptions {
  /** How often in a row to try again after a 5xx or a broken connection. 8 by default; 0 turns all retries off. */
  retries?: number;
  /** How long one step may spend waiting out 409 and 429. 300 by default. A longer Retry-After fails at once. */
  patienceSeconds?: number;
  /** How long one request may take, plus a second for each 32 KB that it carries. 60 by default. */
  timeoutSeconds?: number;
}

export interface ClientOptions extends RetryOptions {
  /** The service's address, with or without `/api/v1`. */
  url: string | URL;
  apiKey?: string;
  fetch?: typeof fetch;
}

export interface CallOptions extends RetryOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface CreateOptions extends CallOptions {
  name?: string;
  /** Random by default. Give your own to get the same task again after your process restarts. */
  idempotencyKey?: string;
}

export interface ProcessedFile {
  bytes: Uint8Array<ArrayBuffer>;
  name: string;
  mediaType: string;
  notes: Note[];
  task: TaskPayload;
  /** From `process`: options that the service does not know, such as misspelt ones. */
  ignoredFields?: string[];
}
