import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { DASHBOARD_PREFIX } from "../../contract/dashboard.ts";
import { endSession, type Role, SESSION_LIFETIMES } from "../../service/accounts/sessions.ts";
import { SECOND } from "../../service/clock.ts";
import { type Exchange, originOf } from "../door.ts";

/** Over HTTPS, `__Host-` keeps a sibling host from planting a session. */
function cookieFor(role: Role, exchange: Exchange) {
  const secure = originOf(exchange).startsWith("https:");
  const path = secure ? "/" : exchange.var.door.sitePath + DASHBOARD_PREFIX;
  const name = `${secure ? "__Host-" : ""}filemill-${role}`;
  return { name, options: { path, secure, httpOnly: true, sameSite: "Strict" } as const };
}

export const sessionToken = (role: Role, exchange: Exchange) => getCookie(exchange, cookieFor(role, exchange).name);

/** Replaces the browser's session in this role. */
export async function signInBrowser(role: Role, token: string, exchange: Exchange): Promise<void> {
  await endSession(role, sessionToken(role, exchange), exchange.var.services);
  const { name, options } = cookieFor(role, exchange);
  setCookie(exchange, name, token, { ...options, maxAge: SESSION_LIFETIMES[role] / SECOND });
}

export async function signOutBrowser(role: Role, exchange: Exchange): Promise<void> {
  await endSession(role, sessionToken(role, exchange), exchange.var.services);
  const { name, options } = cookieFor(role, exchange);
  deleteCookie(exchange, name, options);
}
