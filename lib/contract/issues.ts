import type * as z from "zod";

/** A schema's first complaint as a sentence. `subject` names the whole value. */
export function describeIssue(error: z.ZodError, subject: string): { message: string; field?: string } {
  const [issue] = error.issues;
  const path = issue?.path.join(".") || undefined;
  if (issue?.code === "unrecognized_keys") {
    const key = issue.keys[0]?.slice(0, 60);
    return { message: `${path ?? subject} has no ${JSON.stringify(key)}.`, field: path ? `${path}.${key}` : key };
  }
  const wanted = issue?.message.replace(/^Invalid input: expected (\w+).*/, "a JSON $1");
  return { message: `${path ?? subject} must be ${wanted}.`, field: path };
}
