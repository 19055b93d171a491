import { zoned } from "../../../gateway/time/time.ts";
import type { FeatureContext } from "../../api/context.ts";
import { formatDollars } from "../../api/dollars.ts";
import { type Span, SPANS, type SpendingSettings } from "./settings.ts";

export type SpendingContext = FeatureContext<SpendingSettings>;

export const WARNING_PERCENT = 80;

/** A cap, and how much of it is gone. Amounts are in thousandths of a cent. */
export interface CapState {
  /** Undefined for an overall cap. */
  guildId?: string;
  span: Span;
  cap: number;
  spent: number;
  /** Set aside by jobs that are under way. */
  reserved: number;
}

/** A server's own caps, or else the overall ones. */
export function capsOf({ settings, meter }: SpendingContext, guildId?: string): CapState[] {
  const caps = guildId ? settings.servers[guildId] ?? settings.eachServer : settings.overall;
  return SPANS.flatMap((span) => {
    const cap = caps[span];
    if (cap === undefined) return [];
    const spent = meter.spent(span === "daily" ? "day" : "month", guildId);
    return [{ guildId, span, cap, spent, reserved: meter.reserved(guildId) }];
  });
}

/** The caps that work in that place counts towards. */
export function capsOver(context: SpendingContext, guildId?: string): CapState[] {
  return [...capsOf(context), ...guildId ? capsOf(context, guildId) : []];
}

/** The overall caps, and then, fullest first, those of each server that has its own or has cost anything this month. */
export function allCaps(context: SpendingContext): CapState[] {
  const { store, meter, settings } = context;
  const active = store.database.prepare(
    "SELECT guild_id FROM meter_spent WHERE period = ? AND guild_id NOT IN ('', '*')",
  )
    .all(meter.dayOf().slice(0, 7)).map(({ guild_id }) => `${guild_id}`);
  const ofServers = [...new Set([...Object.keys(settings.servers), ...active])].flatMap((id) => capsOf(context, id));
  return [...capsOf(context), ...ofServers.sort((a, b) => percentOf(b) - percentOf(a))];
}

/** Rounded down, so that it is 100 only at the cap. */
export function percentOf({ spent, cap }: CapState): number {
  return cap === 0 ? 100 : Math.floor(100 * spent / cap);
}

/** When a cap next starts afresh: at midnight in the owner's time zone. */
export function renewalOf(span: Span, now: number, timeZone: string): number {
  const today = zoned(Math.floor(now), timeZone).toPlainDate();
  const next = span === "daily" ? today.add({ days: 1 }) : today.with({ day: 1 }).add({ months: 1 });
  return next.toZonedDateTime(timeZone).epochMilliseconds;
}

/** "$4.10 of $5.00 today". */
export function describeSpent({ span, spent, cap, reserved }: CapState): string {
  return `${formatDollars(spent)} of ${formatDollars(cap)} ${span === "daily" ? "today" : "this month"}${
    reserved > 0 ? `, and ${formatDollars(reserved)} set aside for jobs` : ""
  }`;
}
