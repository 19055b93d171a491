import { UserError } from "../host/user_error.ts";

export const HOUR_MS = 3_600_000;
const UNIT_MS: Record<string, number> = { m: 60_000, h: HOUR_MS, d: 24 * HOUR_MS, w: 168 * HOUR_MS };

/** One reading of the clock, so that all the times in a call agree. */
export interface Clock {
  now: number;
  timeZone: string;
}

export function zoned(ms: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(timeZone);
}

/** Reads a time as people write it, to Unix milliseconds. A date means its start. Gives `undefined` for other text. */
export function readTime(written: string, { now, timeZone }: Clock): number | undefined {
  const text = written.trim().toLowerCase();
  if (text === "now") return now;
  if (text === "today" || text === "yesterday") {
    const date = zoned(now, timeZone).toPlainDate().subtract({ days: text === "today" ? 0 : 1 });
    return date.toZonedDateTime(timeZone).epochMilliseconds;
  }
  const [, amount, unit = ""] = /^(\d{1,4}(?:\.\d+)?) ?([mhdw])(?: ago)?$/.exec(text) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs) return Math.round(now - Number(amount) * unitMs);

  const [, time, offset] = /^\d{4}-\d\d-\d\d([t ][\d:.,]+)?(z|[+-][\d:]+)?$/.exec(text) ?? [];
  try {
    if (offset) return Temporal.Instant.from(text).epochMilliseconds;
    if (time) return Temporal.PlainDateTime.from(text).toZonedDateTime(timeZone).epochMilliseconds;
    return /^\d{4}-\d\d-\d\d$/.test(text)
      ? Temporal.PlainDate.from(text).toZonedDateTime(timeZone).epochMilliseconds
      : undefined;
  } catch {
    return undefined;
  }
}

export function parseTime(written: string, argument: string, clock: Clock): number {
  const time = readTime(written, clock);
  if (time !== undefined) return time;
  throw new UserError(
    `${argument} is not a time. Write 2026-03-01, 2026-03-01T14:30 (in ${clock.timeZone}), ` +
      "2026-03-01T14:30Z, or an age such as 3h or 2d.",
  );
}

/** The date and the time of day on the owner's wall clock. */
export function wallClock(ms: number, timeZone: string): { date: string; time: string } {
  const local = zoned(ms, timeZone).toPlainDateTime().toString({ smallestUnit: "minute" });
  return { date: local.slice(0, -6), time: local.slice(-5) };
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}
