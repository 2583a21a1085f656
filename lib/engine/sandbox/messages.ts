// What passes between a sandbox and its parent. Files pass as paths, never as bytes.
import type { Reason } from "../../contract/errors.ts";
import type { Packed } from "../engine.ts";
import type { Inspection } from "../pipeline/inspect-file.ts";
import type { OperationRun, RunOutput } from "../pipeline/run-operation.ts";
import type { PartRun } from "../pipeline/run-part.ts";

export type Assignment =
  { kind: "inspect"; inspection: Inspection } | { kind: "run"; run: OperationRun } | { kind: "part"; run: PartRun };

/** What a sandbox reports while it works. */
export type Update =
  | { kind: "checking"; step: number }
  | { kind: "pages"; done: number; total: number }
  | { kind: "file"; index: number | undefined }
  | { kind: "fallback"; output: RunOutput };

export type Report =
  | Update
  /** An inspection gives the number of pages. */
  | { kind: "done"; output: RunOutput | Packed | number }
  | { kind: "refused"; reason: Reason; message: string; field?: string; cause?: string }
  | { kind: "threw"; stack: string }
  /** It must get no more work. */
  | { kind: "spent" }
  | { kind: "program"; group: number; running: boolean };
