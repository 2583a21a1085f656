/** A remark on a result: what was done, what was given up, or why the file did not shrink. `code` is stable. */
export interface Note {
  code: string;
  message: string;
}
