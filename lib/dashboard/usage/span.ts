import type { UsageReport } from "../../contract/dashboard.ts";
import type { Operation } from "../../contract/operations.ts";
import type { UsageTotals } from "../../contract/payloads.ts";
import { facts } from "../facts.ts";

const DAY = 86_400_000;

function sum(parts: (UsageTotals | undefined)[]): UsageTotals {
  const total = { tasks: 0, failed: 0, bytesIn: 0, bytesOut: 0, bytesSaved: 0 };
  for (const name of Object.keys(total) as (keyof UsageTotals)[]) {
    for (const part of parts) total[name] += part?.[name] ?? 0;
  }
  return total;
}

/** The last `length` days of a report. `dates` has every one of them, `days` only those with tasks. */
export function spanOf(report: UsageReport, length: number) {
  const dateAt = (index: number) => new Date(Date.parse(report.today) - (length - 1 - index) * DAY).toISOString();
  const dates = Array.from({ length }, (_, index) => dateAt(index).slice(0, 10));
  const days = report.days.filter(({ date }) => dates.includes(date));
  const operations = (Object.keys(facts.operations) as Operation[])
    .map((operation) => ({ operation, ...sum(days.map((day) => day.operations[operation])) }))
    .filter(({ tasks }) => tasks > 0);
  return { dates, days, operations, total: sum(days) };
}

export type Span = ReturnType<typeof spanOf>;
