import middy from "@middy/core";
import type { APIGatewayProxyEvent } from "aws-lambda";
import { bufferedResult, claimedForwarding, requestOf, streamedResult } from "../../lib/aws/gateway-events.ts";
import { MB } from "../../lib/contract/ceilings.ts";
import type { App } from "../../lib/http/app.ts";
import { type Door, hopsOf } from "../../lib/http/door.ts";
import { logContext, UNTIMED } from "./services.ts";

/** What is left of Lambda's 6 MB after base64, the multipart allowance and the headers. */
const MAX_DIRECT_BYTES = Math.floor(4.4 * MB);

export const GATEWAY_DOOR: Door = { maxDirectBytes: MAX_DIRECT_BYTES, sitePath: "/api" };

export const bufferedHandler = (app: App) =>
  middy(async (event: APIGatewayProxyEvent) => bufferedResult(await answer(event, app)), UNTIMED).use(logContext());

export const streamedHandler = (app: App) =>
  middy(async (event: APIGatewayProxyEvent) => streamedResult(await answer(event, app)), {
    ...UNTIMED,
    streamifyResponse: true,
  }).use(logContext());

function answer(event: APIGatewayProxyEvent, app: App) {
  const request = requestOf(event);
  const { identity, requestId } = event.requestContext;
  const hops = hopsOf(claimedForwarding(request, identity.sourceIp), identity.sourceIp);
  return app.fetch(request, { hops, requestId });
}
