import type { JsonSchema } from "../../contract/dashboard.ts";
import type { Endpoint } from "./openapi.ts";

const VARIABLES: Record<string, string> = {
  "X-API-Key": "FILEMILL_API_KEY",
  "X-Admin-Token": "FILEMILL_ADMIN_TOKEN",
  "X-Task-Access-Token": "ACCESS_TOKEN",
};

const SAMPLES: Record<string, unknown> = {
  email: "developer@example.com",
  name: "Production",
  bytes: 12_000_000,
  active: false,
};

/** The smallest curl command that the route takes. */
export function exampleOf(
  { method, path, credential, isForm, responses }: Endpoint,
  body: JsonSchema | undefined,
): string {
  const variable = (_: string, name: string) => `$${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
  const isImplied = method === "GET" || (method === "POST" && body);
  const lines = [`curl ${isImplied ? "" : `-X ${method} `}"${location.origin}${path.replace(/\{(\w+)\}/g, variable)}"`];
  if (credential) lines.push(`-H "${credential.name}: $${VARIABLES[credential.name] ?? "TOKEN"}"`);
  if (body) lines.push(isForm ? formOf(body) : jsonOf(body));
  if (responses[200]?.content?.["*/*"]) lines.push("--remote-name --remote-header-name");
  return lines.join(" \\\n  ");
}

function formOf({ properties }: JsonSchema): string {
  const operation = properties?.operation?.const;
  if (typeof operation !== "string") return '-F "$FIELD=$VALUE" -F file=@report.pdf';
  return `-F operation=${operation} -F file=@${/image|to-pdf/.test(operation) ? "photo.jpg" : "report.pdf"}`;
}

function jsonOf({ properties = {}, required }: JsonSchema): string {
  const names = required ?? Object.keys(properties).slice(0, 1);
  const json = JSON.stringify(Object.fromEntries(names.map((name) => [name, SAMPLES[name] ?? "…"])));
  return `-H "Content-Type: application/json" \\\n  -d '${json}'`;
}
