import { UserError } from "../../host/user_error.ts";
import { readPastWords } from "./words.ts";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
/** No valid time is longer, so longer text is refused without parsing. */
const MAX_TIME_LENGTH = 100;
const ISO_TIME = /^\d{4}-\d\d-\d\d([t ]\d\d[\d:.,]*)?( ?(?:z|[+-][\d:]+))?$/;

/** One reading of the clock, so that all the times in a call agree. */
export interface ClockReading {
  now: number;
  timeZone: string;
}

export function zoned(ms: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(timeZone);
}

/**
 * Parses a time as people write it, to Unix milliseconds. Words mean the past, and a date means its start. Returns
 * `undefined` for other text.
 */
export function readTime(written: string, { now, timeZone }: ClockReading): number | undefined {
  const text = written.trim().toLowerCase();
  if (text.length > MAX_TIME_LENGTH) return undefined;
  if (text === "now") return now;
  // Accept Unix time: in a pasted timestamp tag, in seconds, or in milliseconds.
  const seconds = /^<t:(\d{1,10})(?::\w)?>$/.exec(text)?.[1] ?? /^\d{10}$/.exec(text)?.[0];
  if (seconds) return Number(seconds) * 1000;
  if (/^\d{13}$/.test(text)) return Number(text);

  const [iso, time, offset] = ISO_TIME.exec(text) ?? [];
  try {
    if (offset) return Temporal.Instant.from(text.replace(offset, offset.trim())).epochMilliseconds;
    if (time) return Temporal.PlainDateTime.from(text).toZonedDateTime(timeZone).epochMilliseconds;
    if (iso) return Temporal.PlainDate.from(text).toZonedDateTime(timeZone).epochMilliseconds;
    const words = text.replace(/ (utc|gmt)$/, "");
    return readPastWords(words, zoned(now, words === text ? timeZone : "UTC"))?.epochMilliseconds;
  } catch {
    // Temporal refuses a date that does not exist, or that is out of its range.
    return undefined;
  }
}

export function parseTime(written: string, argument: string, clock: ClockReading): number {
  const time = readTime(written, clock);
  if (time !== undefined) return time;
  throw new UserError(
    `${argument} is not a time. Write 2026-03-01, 2026-03-01T14:30 (in ${clock.timeZone}), 2026-03-01T14:30Z, ` +
      'an age such as 3h or "6 months ago", or a day such as Monday or "March 3".',
  );
}

/**
 * Says how a time was understood, as "Monday 2026-03-02 00:00 Europe/Berlin". Skips ISO times and ages such as 3h,
 * which are unambiguous.
 */
export function explainTime(written: string, clock: ClockReading): string | undefined {
  const text = written.trim().toLowerCase();
  const at = text === "now" || ISO_TIME.test(text) || /^[\d.]+[mhdw]$/.test(text) ? undefined : readTime(text, clock);
  if (at === undefined) return undefined;
  const { date, time } = wallClock(at, clock.timeZone);
  return `${zoned(at, clock.timeZone).toLocaleString("en", { weekday: "long" })} ${date} ${time} ${clock.timeZone}`;
}

/** The date and the time of day in a time zone. */
export function wallClock(ms: number, timeZone: string): { date: string; time: string } {
  const local = zoned(ms, timeZone).toPlainDateTime().toString({ smallestUnit: "minute" });
  return { date: local.slice(0, -6), time: local.slice(-5) };
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}
