export const OFFLINE = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "rehearsal",
  AWS_SECRET_ACCESS_KEY: "rehearsal",
  // The SDK's notice about Node 20, which Lambda does not run.
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};

/** Even a client of this process that is given no connection then reaches the stand-in, and never a real account. */
export function keepOffline(endpoint: string): void {
  for (const name of ["AWS_PROFILE", "AWS_SESSION_TOKEN"]) delete process.env[name];
  Object.assign(process.env, OFFLINE, { AWS_ENDPOINT_URL: endpoint });
}
