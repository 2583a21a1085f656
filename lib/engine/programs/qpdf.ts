// Every call of qpdf.

import { symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Bytes, LazyBytes, partOf } from "../bytes.ts";
import { passingFileBytes, writeBytes } from "../files.ts";
import type { WorkContext } from "../work-context.ts";
import { runProgram, withPrivateFolder } from "./run-program.ts";

/** qpdf's exit status when it wrote a file but had warnings, as it has for every repair. */
const WARNED = 3;
const INPUT = "in.pdf";

/** Hex lets any bytes pass unchanged, and stdin keeps the password out of the process list. Needs qpdf 10.2. */
const PASSWORD_FROM_STDIN = ["--password-file=-", "--password-mode=hex-bytes"];

/** `signal` ends qpdf once its result is no longer wanted. */
type Context = WorkContext & { signal?: AbortSignal };

/**
 * `options` must name the `INPUT`. Undefined if there is no qpdf, or it gives up; `locked` if no password fits. Streams
 * keep their bytes.
 */
async function rewritten(pdf: Bytes, options: string[], passwords: Buffer[], { programs, deadline, signal }: Context) {
  const { qpdf } = programs;
  if (!qpdf) return undefined;
  return withPrivateFolder(async (folder) => {
    const input = partOf(pdf, Math.max(0, pdf.indexOf("%PDF-")));
    if (input instanceof LazyBytes && input.path) await symlink(resolve(input.path), join(folder, INPUT));
    else writeBytes(join(folder, INPUT), input);
    for (const password of passwords) {
      const access = password.length > 0 ? PASSWORD_FROM_STDIN : [];
      const args = ["--stream-data=preserve", ...access, ...options, "out.pdf"];
      const stdin = `${password.toString("hex")}\n`;
      const { status, stderr } = await runProgram(qpdf, { args, folder, deadline, stdin, signal });
      if (status === 0 || status === WARNED) return passingFileBytes(join(folder, "out.pdf"));
      if (!stderr.includes("invalid password")) return undefined;
    }
    return "locked" as const;
  });
}

export const NO_PASSWORD = Buffer.alloc(0);

/** Tries the passwords in turn. The repair is encrypted as the file was. */
export const repairedPdf = (pdf: Bytes, context: WorkContext, passwords: Buffer[]) =>
  rewritten(pdf, [INPUT], passwords, context);

export async function decryptedPdf(pdf: Bytes, context: Context, password: Buffer = NO_PASSWORD) {
  const decrypted = await rewritten(pdf, ["--decrypt", INPUT], [password], context);
  return decrypted === "locked" ? undefined : decrypted;
}

/** These pages, counted from 0, in a document with an empty catalog. qpdf reads only the objects that they need. */
export async function pagesAlone(pdf: Bytes, indices: number[], context: Context) {
  const pages = ["--pages", INPUT, indices.map((index) => index + 1).join(), "--"];
  const excerpt = await rewritten(
    pdf,
    ["--empty", "--remove-unreferenced-resources=no", ...pages],
    [NO_PASSWORD],
    context,
  );
  return excerpt === "locked" ? undefined : excerpt;
}
