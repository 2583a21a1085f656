import * as z from "zod";
import { ServiceError } from "./errors.ts";
import { OPERATION_NAMES, OPERATIONS, type Operation, type Order } from "./operations.ts";
import { oneOf, quoted } from "./wording.ts";

export const OPTION_NAMES = new Set(Object.values(OPERATIONS).flatMap(({ options }) => Object.keys(options.shape)));

const BOOLEANS = new Map([
  ...["true", "1", "on"].map((word) => [word, true] as const),
  ...["false", "0", "off"].map((word) => [word, false] as const),
]);
const SPELLINGS = new Map([
  ["jpg", "jpeg"],
  ["tif", "tiff"],
  ["txt", "text"],
]);

/** Reads an operation and its options from text, as a form or a command line gives them. Other fields are left alone. */
export function parseOrder(fields: ReadonlyMap<string, string>): Order {
  const operation = parseOperation(fields.get("operation"));
  const schema: z.ZodObject = OPERATIONS[operation].options;
  const given: Record<string, unknown> = {};
  for (const [name, text] of fields) {
    if (!OPTION_NAMES.has(name) || text.trim() === "") continue;
    if (!schema.shape[name]) {
      const message = `${operation} does not take ${name}. It takes ${oneOf(Object.keys(schema.shape))}.`;
      throw new ServiceError("unexpected_option", message, { field: name });
    }
    given[name] = typed(text.trim().toLowerCase(), schema.shape[name]);
  }

  const { data: options, error } = schema.safeParse(given);
  if (error) {
    const field = String(error.issues[0]?.path[0]);
    const message = `${field} must be ${error.issues[0]?.message}, not ${quoted(fields.get(field) ?? "")}.`;
    throw new ServiceError("invalid_option", message, { field });
  }
  if (options.requireTarget && options.targetBytes === undefined) {
    throw new ServiceError("invalid_option", "requireTarget needs targetBytes.", { field: "requireTarget" });
  }
  return { operation, options } as Order;
}

function parseOperation(text = ""): Operation {
  const operation = OPERATION_NAMES.find((name) => name === text.trim().toLowerCase());
  if (operation) return operation;
  const message = text.trim()
    ? `operation must be ${oneOf(OPERATION_NAMES)}, not ${quoted(text)}.`
    : `operation is required: ${oneOf(OPERATION_NAMES)}.`;
  throw new ServiceError("invalid_operation", message, { field: "operation" });
}

/** The value in the schema's type where the text spells one, else the text, for the schema to refuse. */
function typed(text: string, schema: z.core.$ZodType): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return typed(text, schema.unwrap());
  if (schema instanceof z.ZodBoolean) return BOOLEANS.get(text) ?? text;
  if (schema instanceof z.ZodNumber) return /^\d+(\.\d+)?$/.test(text) ? Number(text) : text;
  return SPELLINGS.get(text) ?? text;
}
