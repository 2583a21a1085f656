import type { Services } from "../service/services.ts";
import { type App, createApp } from "./app.ts";
import type { Door } from "./door.ts";
import { API_ROUTES } from "./routes/all.ts";

/** Everything that the service serves. */
export const wholeApp = (services: Services, door: Door): App => createApp(API_ROUTES, services, door);
