import { deployed } from "../lib/aws/deployment.ts";
import { workerHandler } from "./wiring/worker.ts";

export const handler = workerHandler(deployed("imageQueue"), {});
