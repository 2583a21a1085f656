/** The command line itself is wrong, and nothing was done. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
