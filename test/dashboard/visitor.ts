import { getAccount } from "../../lib/service/accounts/accounts.ts";
import { startAccountSession } from "../../lib/service/accounts/sessions.ts";
import { ADMIN_TOKEN } from "../support/service.ts";

export const PASSWORD = "a mill grinds slowly";
export const tokenIn = (inviteUrl) => inviteUrl.split("/invitation/")[1];

/** Calls the dashboard's routes as its page does, and keeps cookies as a browser does. */
export function visitorOf(service, { peer = "192.0.2.1", site = "http://filemill.test" } = {}) {
  const cookies = new Map();
  async function call(method, path, json, extraHeaders = {}) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const headers = { "x-filemill-dashboard": "1", "sec-fetch-site": "same-origin", cookie, ...extraHeaders };
    const answer = await service.call(method, `${site}/dashboard${path}`, { json, headers, peer });
    for (const line of answer.headers.getSetCookie()) {
      const [name, value] = line.split(";")[0].split("=");
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    return answer;
  }
  return {
    cookies,
    call,
    who: async () => (await call("GET", "/session")).body,
    accept: (inviteUrl, password = PASSWORD) => call("POST", "/invitation", { token: tokenIn(inviteUrl), password }),
    signIn: (email, password = PASSWORD) => call("POST", "/session", { email, password }),
    signInAsOperator: (token = ADMIN_TOKEN) => call("POST", "/session/operator", { token }),
  };
}

/** A new account with a key and a session, without the cost of hashing a password. */
export async function signedInAccount(service, limits) {
  const account = await service.newKey(limits);
  const visitor = visitorOf(service);
  const token = await startAccountSession(await getAccount(account.accountId, service.services), service.services);
  visitor.cookies.set("filemill-account", token);
  return { ...account, ...visitor };
}
