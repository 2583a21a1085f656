import { deployed } from "../lib/aws/deployment.ts";
import { kmsKeys } from "../lib/aws/kms-keys.ts";
import { createApp } from "../lib/http/app.ts";
import { getTaskRoute } from "../lib/http/routes/task.ts";
import { bufferedHandler, GATEWAY_DOOR } from "./wiring/gateway.ts";
import { functionServices } from "./wiring/services.ts";

const services = functionServices({ keys: kmsKeys(deployed("keyArn")) });

export const handler = bufferedHandler(createApp([getTaskRoute], services, GATEWAY_DOOR));
