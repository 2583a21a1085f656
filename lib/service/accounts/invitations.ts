import { randomBytes } from "node:crypto";
import { DAY } from "../clock.ts";
import { sha256 } from "../secrets.ts";
import type { Services } from "../services.ts";
import { reviseAccount } from "./accounts.ts";

const INVITATION_LIFETIME = 7 * DAY;

/** A token that sets the account's dashboard password, once. It replaces any earlier invitation. */
export async function invite(accountId: string, services: Services): Promise<string> {
  const token = `${accountId}.${randomBytes(24).toString("base64url")}`;
  const invitation = { hash: sha256(token), expiresAt: services.clock.now() + INVITATION_LIFETIME };
  await reviseAccount(accountId, (account) => ({ ...account, invitation }), services);
  return token;
}
