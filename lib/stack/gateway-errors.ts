import { ResponseType, type RestApi } from "aws-cdk-lib/aws-apigateway";
import { ERROR_CODES, REASONS, type Reason } from "../contract/errors.ts";
import type { ErrorBody } from "../contract/payloads.ts";

/** What API Gateway answers by itself, in the shape of the service's own errors. */
const RESHAPED: [type: ResponseType, reason: Reason, message: string][] = [
  [ResponseType.MISSING_AUTHENTICATION_TOKEN, "unknown_route", "There is no such route. See /api/v1/openapi.json."],
  [ResponseType.THROTTLED, "burst_limit", "The service is taking too many requests. Try again shortly."],
  [
    ResponseType.REQUEST_TOO_LARGE,
    "body_too_large",
    "This address takes 4.4 MB in one request. Use POST /api/v1/uploads.",
  ],
  // Mostly a function that the account's concurrency has no room for, or one that ran out of time.
  [ResponseType.DEFAULT_5XX, "busy", "The service could not take the request. Try again shortly."],
];

export function reshapeGatewayErrors(api: RestApi): void {
  for (const [type, reason, error] of RESHAPED) {
    const status = REASONS[reason];
    addResponse(api, type, { error, code: ERROR_CODES[status], reason }, status);
  }
  // These keep their own status, which the gateway does not tell a template.
  const refused = (status: 400 | 403) => ({
    error: "API Gateway refused the request: $context.error.responseType",
    code: ERROR_CODES[status],
  });
  addResponse(api, ResponseType.WAF_FILTERED, refused(403));
  addResponse(api, ResponseType.ACCESS_DENIED, refused(403));
  addResponse(api, ResponseType.DEFAULT_4XX, refused(400));
}

function addResponse(api: RestApi, type: ResponseType, body: Partial<ErrorBody>, status?: number): void {
  api.addGatewayResponse(type.responseType, {
    type,
    statusCode: status?.toString(),
    templates: { "application/json": JSON.stringify(body) },
    responseHeaders: {
      "Access-Control-Allow-Origin": "'*'",
      "Access-Control-Expose-Headers": "'Retry-After,X-Request-Id'",
      "X-Request-Id": "context.requestId",
      ...((status === 429 || status === 503) && { "Retry-After": "'1'" }),
    },
  });
}
