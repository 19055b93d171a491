import { zoned } from "../../../../gateway/time/time.ts";
import type { Entry } from "../ledger/entry.ts";
import type { Estimates, Ledger, Period, UsageTotal } from "../ledger/ledger.ts";

const MONTH_NAME = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });

/** A payment or a correction as a customer may see it, which is without the staff member who entered it. */
export type ShownEntry = Pick<Entry, "id" | "at" | "kind" | "amount" | "reference" | "note" | "correctsId">;

/** An account's month. `opening + paid + corrected - billed` is `closing`. */
export interface Statement {
  /** Such as `2026-03`. Months are in UTC, so that a statement stays the same if the owner changes time zone. */
  month: string;
  opening: number;
  paid: number;
  corrected: number;
  billed: number;
  closing: number;
  /** Of all calls, billed or not. */
  listPrice: number;
  calls: number;
  /** The part of the usage that is estimated. */
  estimates: Estimates;
  /** Newest first. */
  entries: ShownEntry[];
  usage: Record<"server" | "kind" | "model", UsageTotal[]>;
}

export const shownEntry = ({ id, at, kind, amount, reference, note, correctsId }: Entry): ShownEntry => (
  { id, at, kind, amount, reference, note, correctsId }
);

export function describeEntry({ kind, reference, correctsId }: ShownEntry): string {
  if (kind === "payment") return `Payment ${reference}`;
  return correctsId ? `Correction of entry ${correctsId}` : "Correction";
}

export const monthOf = (time: number): string => new Date(time).toISOString().slice(0, 7);
export const monthName = (month: string): string => MONTH_NAME.format(periodOf(month).from);

export function periodOf(month: string): Required<Period> {
  const from = Date.parse(`${month}-01T00:00Z`);
  return { from, until: zoned(from, "UTC").add({ months: 1 }).epochMilliseconds };
}

/** The months from the one of `since` to the one of `now`, newest first. */
export function monthsBetween(since: number, now: number): string[] {
  const months = [monthOf(since)];
  for (let next = periodOf(monthOf(since)).until; next <= now; next = periodOf(monthOf(next)).until) {
    months.unshift(monthOf(next));
  }
  return months;
}

export function statementOf(ledger: Ledger, accountId: string, month: string): Statement {
  const period = periodOf(month);
  const entries = ledger.entries(accountId, { ...period, kinds: ["payment", "correction"] }).map(shownEntry);
  const usage = {
    server: ledger.usage(accountId, "server", period),
    kind: ledger.usage(accountId, "kind", period),
    model: ledger.usage(accountId, "model", period),
  };
  const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  const entered = (wanted: Entry["kind"]): number =>
    sum(entries.map(({ kind, amount }) => kind === wanted ? amount : 0));
  const used = (field: "billed" | "listPrice" | "calls"): number => sum(usage.kind.map((total) => total[field]));
  const opening = ledger.balanceBefore(accountId, period.from);
  const [paid, corrected, billed] = [entered("payment"), entered("correction"), used("billed")];
  const closing = opening + paid + corrected - billed;
  return {
    month,
    opening,
    paid,
    corrected,
    billed,
    closing,
    listPrice: used("listPrice"),
    calls: used("calls"),
    estimates: ledger.estimates(accountId, period),
    entries,
    usage,
  };
}
