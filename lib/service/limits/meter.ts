import type { ServiceError } from "../../contract/errors.ts";
import type { Caller } from "../callers.ts";
import { bestEffort, type Services } from "../services.ts";
import { giveBack, type Quota, type QuotaName, quotaFor, remainingOf, take, usedUp } from "./quotas.ts";

/** Where a caller stands with each quota that one request has touched. */
export type Standing = Partial<Record<QuotaName, { limit: number; remaining: number; resetsAt: number }>>;

/** One request's dealings with its caller's quotas. It keeps `standing` current, for the answer's headers. */
export function meterFor(caller: Caller, standing: Standing, services: Services) {
  const charged = new Map<QuotaName, Quota>();
  const report = ({ name, limit, resetsAt }: Quota, remaining: number) => {
    standing[name] = { limit, remaining, resetsAt };
  };

  return {
    /** The refusal that a charge would meet now, so that a body need not be parsed only to be refused. */
    async foresee(...names: QuotaName[]): Promise<ServiceError | undefined> {
      const quotas = names.flatMap((name) => quotaFor(name, caller, services) ?? []);
      await Promise.all(quotas.map(async (quota) => report(quota, await remainingOf(quota, services))));
      const exhausted = quotas.findLast(({ name }) => standing[name]?.remaining === 0);
      return exhausted && usedUp(exhausted, services);
    },

    async charge(name: QuotaName): Promise<void> {
      const quota = quotaFor(name, caller, services);
      if (!quota) return;
      const remaining = await take(quota, services);
      report(quota, remaining ?? 0);
      if (remaining === undefined) throw usedUp(quota, services);
      charged.set(name, quota);
    },

    /** Tried once and no more: a refund that is lost costs the caller one create, but one made twice breaks a limit. */
    async refund(...names: QuotaName[]): Promise<void> {
      for (const name of names) {
        const quota = charged.get(name);
        if (!quota) continue;
        charged.delete(name);
        await bestEffort("refund a quota", services, async () => {
          await giveBack(quota, services);
          report(quota, (standing[name]?.remaining ?? 0) + 1);
        });
      }
    },
  };
}

export type Meter = ReturnType<typeof meterFor>;
