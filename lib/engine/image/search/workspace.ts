// Memory for the kernels of the distortion measure, which keep rows in it from one call to the next.
import { MB } from "../../../contract/ceilings.ts";
import type * as kernels from "../../kernels/compiled.ts";
import { newInstance } from "../../kernels/compiled.ts";

/** Enough for rows of 3,000 pixels. WebAssembly memory never shrinks, so a larger workspace is not kept. */
const KEPT_BYTES = 2 * MB;

type RowKernels = Pick<
  typeof kernels,
  "writeLabTables" | "toLab" | "sumCells" | "blurAcross" | "windowLosses" | "worstPatch"
>;

export interface Workspace extends RowKernels {
  /** The address of the lookup tables. */
  tables: number;
  /** The address from which the memory is free for rows. */
  start: number;
  bytes: Uint8Array;
  values: Float32Array;
}

let kept: Workspace | undefined;

/** A workspace with this many bytes for rows, cleared. It is valid until the next call. */
export function workspaceOf(size: number): Workspace {
  if (size > KEPT_BYTES) return newWorkspace(size);
  kept ??= newWorkspace(KEPT_BYTES);
  kept.bytes.fill(0, kept.start, kept.start + size);
  return kept;
}

function newWorkspace(size: number): Workspace {
  const instance = newInstance();
  const rowKernels = instance as unknown as RowKernels;
  const [tables, start] = [rowKernels.writeLabTables(), instance.allocate(size)];
  const { buffer } = instance.memory;
  return { ...rowKernels, tables, start, bytes: new Uint8Array(buffer), values: new Float32Array(buffer) };
}
