import { Hono } from "hono";
import * as z from "zod";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH, type Visitor } from "../../contract/dashboard.ts";
import { emailSchema } from "../../contract/payloads.ts";
import type { Account } from "../../service/accounts/accounts.ts";
import { createFirstAccount, requireOffer } from "../../service/accounts/first-account.ts";
import { acceptInvitation, describeInvitation } from "../../service/accounts/invitations.ts";
import {
  accountOfSession,
  isOperatorSession,
  startAccountSession,
  startOperatorSession,
} from "../../service/accounts/sessions.ts";
import { checkOperatorToken, checkPassword } from "../../service/accounts/sign-in.ts";
import { readJson } from "../body.ts";
import type { AppEnv, Exchange } from "../door.ts";
import { sessionToken, signInBrowser, signOutBrowser } from "./cookies.ts";

const PASSWORD_WANTED = `${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters long`;
export const newPassword = z
  .string(PASSWORD_WANTED)
  .min(MIN_PASSWORD_LENGTH, PASSWORD_WANTED)
  .max(MAX_PASSWORD_LENGTH, PASSWORD_WANTED);

const tokenSchema = z.object({ token: z.string().trim() });
const signInSchema = z.object({ email: emailSchema, password: z.string() });
const acceptanceSchema = tokenSchema.extend({ password: newPassword });
const firstAccountSchema = acceptanceSchema.extend({ email: emailSchema });

export async function signInAs(account: Account, exchange: Exchange): Promise<Response> {
  await signInBrowser("account", await startAccountSession(account, exchange.var.services), exchange);
  return exchange.body(null, 204);
}

/** The routes that need no session. Tokens come in bodies, never in paths, which gateways log. */
export const signInRoutes = new Hono<AppEnv>()
  .get("/session", async (exchange) => {
    const [account, operator] = await Promise.all([
      accountOfSession(sessionToken("account", exchange), exchange.var.services),
      isOperatorSession(sessionToken("operator", exchange), exchange.var.services),
    ]);
    return exchange.json({
      account: account && { email: account.email, name: account.name },
      operator,
    } satisfies Visitor);
  })
  .post("/session", async (exchange) => {
    const given = await readJson(exchange.req.raw, signInSchema);
    return signInAs(await checkPassword({ ...given, hops: exchange.env.hops }, exchange.var.services), exchange);
  })
  .post("/session/operator", async (exchange) => {
    const { token } = await readJson(exchange.req.raw, tokenSchema);
    await checkOperatorToken({ token, hops: exchange.env.hops }, exchange.var.services);
    await signInBrowser("operator", await startOperatorSession(exchange.var.services), exchange);
    return exchange.body(null, 204);
  })
  .delete("/session", async (exchange) => {
    await signOutBrowser("account", exchange);
    await signOutBrowser("operator", exchange);
    return exchange.body(null, 204);
  })
  .post("/invitation/check", async (exchange) => {
    const { token } = await readJson(exchange.req.raw, tokenSchema);
    return exchange.json(await describeInvitation(token, exchange.var.services));
  })
  .post("/invitation", async (exchange) => {
    const { token, password } = await readJson(exchange.req.raw, acceptanceSchema);
    return signInAs(await acceptInvitation(token, password, exchange.var.services), exchange);
  })
  .post("/first-account/check", async (exchange) => {
    await requireOffer((await readJson(exchange.req.raw, tokenSchema)).token, exchange.var.services);
    return exchange.json({});
  })
  .post("/first-account", async (exchange) => {
    const given = await readJson(exchange.req.raw, firstAccountSchema);
    return signInAs(await createFirstAccount(given, exchange.var.services), exchange);
  });
