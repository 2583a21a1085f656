export type { Note } from "../contract/notes.ts";
export type { CompressionMode, Operation } from "../contract/operations.ts";
export type { Created, Health, History, TaskPayload, TaskStatus, Usage } from "../contract/payloads.ts";
export { FilemillClient } from "./client.ts";
export { FilemillError, type FilemillErrorCode } from "./error.ts";
export type {
  CallOptions,
  ClientOptions,
  CreateOptions,
  FileInput,
  ProcessedFile,
  Progress,
  RetryOptions,
  TaskHandle,
  TaskRequest,
} from "./types.ts";
