import * as z from "zod";
import { MAX_FILE_BYTES } from "../../contract/ceilings.ts";
import { ServiceError } from "../../contract/errors.ts";
import { newUploadSchema, uploadSchema } from "../../contract/payloads.ts";
import { counted } from "../../contract/wording.ts";
import { identify } from "../../service/callers.ts";
import { startUpload } from "../../service/tasks/uploads.ts";
import { credentialsOf, originOf } from "../door.ts";
import { readForm } from "../multipart.ts";
import { route } from "../route.ts";

export const startUploadRoute = route(
  {
    id: "startUpload",
    method: "post",
    path: "/uploads",
    tag: "Uploads",
    summary: "Start a two-step upload",
    description:
      "For a file above the maxDirectBytes of /health. Post the file to url, then create the task with uploadId in place of file.",
    credential: "optionalKey",
    json: newUploadSchema,
    answers: { 201: { description: "Good for five minutes and one task.", body: uploadSchema } },
    refusals: [400, 401, 403, 413, 429, 503],
  },
  async ({ exchange, services, json }) => {
    const caller = await identify(credentialsOf(exchange), services);
    const ticket = await startUpload(await json(), caller, services);
    return exchange.json({ ...ticket, url: new URL(ticket.url, originOf(exchange)).href }, 201);
  },
);

export const receiveUploadRoute = route(
  {
    id: "receiveUpload",
    method: "post",
    path: "/uploads/content",
    tag: "Uploads",
    summary: "Receive an upload's file",
    description: "The url that the local server hands out. On AWS the file goes straight to the bucket.",
    credential: "none",
    form: z.looseObject({ file: z.file().describe("After all of the upload's fields.") }),
    answers: { 204: { description: "Stored." } },
    refusals: [400, 403, 413, 503],
  },
  async ({ exchange, services: { files } }) => {
    const { fields, file } = await readForm(exchange.req.raw, MAX_FILE_BYTES);
    const allowed = files.verifyUpload?.(fields);
    if (!allowed)
      throw new ServiceError("invalid_token", "The upload's fields are wrong or have expired. Start a new upload.");
    if (file?.bytes.length !== allowed.bytes) {
      const message = `The upload was announced with ${counted(allowed.bytes, "byte")}, but file has ${file?.bytes.length ?? "none"}.`;
      throw new ServiceError((file?.bytes.length ?? 0) > allowed.bytes ? "file_too_large" : "invalid_upload", message, {
        field: "file",
      });
    }
    await files.put(allowed.name, file.bytes);
    return exchange.body(null, 204);
  },
);
