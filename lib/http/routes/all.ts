import * as z from "zod";
import { type Health, healthSchema } from "../../contract/payloads.ts";
import { VERSION } from "../../contract/version.ts";
import { requireHealthy } from "../../service/health.ts";
import { originOf } from "../door.ts";
import { openApiDocument } from "../openapi.ts";
import { type Route, route } from "../route.ts";
import { historyRoute, usageRoute } from "./account.ts";
import { adminRoutes } from "./admin.ts";
import { createTaskRoute } from "./create-task.ts";
import { deleteTaskRoute, downloadRoute, getTaskRoute } from "./task.ts";
import { receiveUploadRoute, startUploadRoute } from "./uploads.ts";

const common = { method: "get", tag: "Service", credential: "none" } as const;

const healthRoute = route(
  {
    ...common,
    id: "getHealth",
    path: "/health",
    summary: "Ask whether creates can succeed",
    answers: { 200: { description: "They can.", body: healthSchema } },
    refusals: [503],
  },
  async ({ exchange, services }) => {
    await requireHealthy(services);
    return exchange.json({
      status: "ok",
      version: VERSION,
      maxDirectBytes: exchange.var.door.maxDirectBytes,
    } satisfies Health);
  },
);

const openApiRoute = route(
  {
    ...common,
    id: "getOpenApi",
    path: "/openapi.json",
    summary: "Get this description",
    answers: { 200: { description: "OpenAPI 3.1.", body: z.looseObject({}) } },
    refusals: [],
  },
  async ({ exchange }): Promise<Response> => exchange.json(openApiDocument(API_ROUTES, originOf(exchange))),
);

export const API_ROUTES: readonly Route[] = [
  createTaskRoute,
  getTaskRoute,
  downloadRoute,
  deleteTaskRoute,
  startUploadRoute,
  receiveUploadRoute,
  historyRoute,
  usageRoute,
  healthRoute,
  openApiRoute,
  ...adminRoutes,
];
