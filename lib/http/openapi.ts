import * as z from "zod";
import { ERROR_CODES } from "../contract/errors.ts";
import { errorSchema } from "../contract/payloads.ts";
import { API_PREFIX, VERSION } from "../contract/version.ts";
import type { Answer, Credential, RouteDescription } from "./route.ts";

const header = (name: string, description: string) => ({ type: "apiKey", in: "header", name, description });
const SECURITY_SCHEMES = {
  apiKey: header("X-API-Key", "A key from the dashboard."),
  taskToken: header("X-Task-Access-Token", "The accessToken that the task was created with."),
  adminToken: header("X-Admin-Token", "The operator token."),
};

const SECURITY: Record<Credential, object[]> = {
  none: [],
  optionalKey: [{}, { apiKey: [] }],
  key: [{ apiKey: [] }],
  taskToken: [{ taskToken: [] }],
  operator: [{ adminToken: [] }],
};

export function openApiDocument(routes: readonly RouteDescription[], origin: string) {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    paths[API_PREFIX + route.path] = { ...paths[API_PREFIX + route.path], [route.method]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: {
      title: "Filemill",
      version: VERSION,
      description: "Upload a PDF or an image with an operation, poll the task, and download the result.",
      license: { name: "MIT", identifier: "MIT" },
    },
    servers: [{ url: origin }],
    paths,
    components: { securitySchemes: SECURITY_SCHEMES, schemas: { Error: jsonSchema(errorSchema, "output") } },
  };
}

function operationOf({
  id,
  path,
  tag,
  summary,
  description,
  credential,
  answers,
  refusals,
  ...request
}: RouteDescription) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string", format: "uuid" },
  }));
  const body = request.form ?? request.json;
  const mediaType = request.form ? "multipart/form-data" : "application/json";
  const errorContent = { "application/json": { schema: { $ref: "#/components/schemas/Error" } } };
  return {
    operationId: id,
    tags: [tag],
    summary,
    description,
    security: SECURITY[credential],
    parameters: [...inPath, ...parametersOf(request.query, "query"), ...parametersOf(request.headers, "header")],
    requestBody: body && { required: true, content: { [mediaType]: { schema: jsonSchema(body, "input") } } },
    responses: Object.fromEntries([
      ...Object.entries(answers).map(([status, answer]) => [status, responseOf(answer)]),
      ...refusals.map((status) => [status, { description: ERROR_CODES[status], content: errorContent }]),
    ]),
  };
}

function parametersOf(schema: z.ZodObject | undefined, place: "query" | "header") {
  return Object.entries(schema?.shape ?? {}).map(([name, parameter]) => {
    const { description, ...rest } = jsonSchema(parameter, "output");
    return { name, in: place, description, schema: rest };
  });
}

function responseOf({ description, body }: Answer) {
  if (!body) return { description };
  const content = body === "binary" ? { "*/*": {} } : { "application/json": { schema: jsonSchema(body, "output") } };
  return { description, content };
}

function jsonSchema(schema: z.ZodType, io: "input" | "output") {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema: each }) {
      // Answers may gain fields, and zod's own patterns and bounds only hide the ones that matter.
      if (io === "output" && each.additionalProperties === false) delete each.additionalProperties;
      if (each.format) delete each.pattern;
      if (each.maximum === Number.MAX_SAFE_INTEGER) delete each.maximum;
    },
  });
  return rest;
}
