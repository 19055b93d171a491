import { type Clock, readTime, zoned } from "../../gateway/time.ts";
import { UserError } from "../../host/user_error.ts";
import { DAY_MINUTES, type Timing, WEEKDAYS } from "./recurrence.ts";

const USUAL_HOUR = 9;
const MAX_YEARS_AHEAD = 100;
const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: DAY_MINUTES, w: 7 * DAY_MINUTES };
const ADVERBS: Record<string, string> = {
  hourly: "hour",
  daily: "day",
  weekly: "week",
  monthly: "month",
  yearly: "year",
};

/** A time to come, in Unix milliseconds, in ISO form or in English. A day with no time means 9:00. */
export async function readWhen(written: string | number, name: string, clock: Clock): Promise<number> {
  const at = typeof written === "number" ? written : await readText(written.trim(), name, clock);
  if (at > zoned(clock.now, clock.timeZone).add({ years: MAX_YEARS_AHEAD }).epochMilliseconds) {
    throw new UserError(`${name} is more than ${MAX_YEARS_AHEAD} years away.`);
  }
  if (at > clock.now) return at;
  const hint = typeof written === "number" ? " A number is Unix time in milliseconds." : "";
  const now = zoned(clock.now, clock.timeZone).toPlainDateTime().toString({ smallestUnit: "minute" });
  throw new UserError(`${name} is in the past: it is now ${now.replace("T", " ")} in ${clock.timeZone}.${hint}`);
}

async function readText(text: string, name: string, clock: Clock): Promise<number> {
  if (/^\d{13}$/.test(text)) return Number(text);
  if (/\b\d\d?\/\d\d?\b|\b\d\d?[.-]\d\d?[.-]\d\d/.test(text) && !/^\d{4}-/.test(text)) {
    throw new UserError(`${name} could be day first or month first. Write the month's name, or 2027-03-04.`);
  }
  const [, date, time] = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d[\d:.Z+-]*)?$/i.exec(text) ?? [];
  const at = date ? readTime(date + (time ?? `T0${USUAL_HOUR}:00`), clock) : await readEnglish(text, clock);
  if (at !== undefined) return at;
  throw new UserError(
    `${name} is not a date and time that exists. Write it like "in 20 minutes", "tomorrow 9:00", "friday 5pm" or ` +
      `"2027-03-04 14:30".`,
  );
}

async function readEnglish(written: string, { now, timeZone }: Clock): Promise<number | undefined> {
  const { casual } = await import("chrono-node/en");
  const text = written.replace(/^(?:at|on) (?=\D)/i, "").replace(/^\d\d?$/, "at $&").replace(/[.!]$/, "");
  const reference = { instant: new Date(now), timezone: zoned(now, timeZone).offsetNanoseconds / 60e9 };
  const [found] = casual.parse(text, reference, { forwardDate: true });
  // A part alone, such as the "February" of "February 30", is not what was meant.
  if (!found || found.text.length < text.length || found.end) return undefined;
  const { start } = found;
  if (start.isCertain("timezoneOffset")) return found.date().getTime();

  // The library knows one offset, and the zone may have another by then.
  const hasTime = start.isCertain("hour") || /morning|noon|evening|night/i.test(text);
  const [year = 0, month = 0, day = 0, hour, minute] = (["year", "month", "day", "hour", "minute"] as const)
    .map((unit) => start.get(unit) ?? 0);
  const time = hasTime ? { hour, minute } : { hour: USUAL_HOUR };
  return Temporal.ZonedDateTime.from({ year, month, day, ...time, timeZone }).epochMilliseconds;
}

/** "30m", "2 hours", "day", "weekday", "mon, thu", "month". */
export function readEvery(written: string): Pick<Timing, "intervalMinutes" | "intervalMonths" | "weekdays"> {
  const word = written.trim().toLowerCase().replace(/^(every|each) /, "");
  const text = Object.hasOwn(ADVERBS, word) ? ADVERBS[word] ?? "" : word;
  if (/^week ?days?$/.test(text)) return { weekdays: WEEKDAYS.slice(0, 5) };
  if (/^weekends?$/.test(text)) return { weekdays: WEEKDAYS.slice(5) };
  const named = text.split(/[\s,&]+/).filter((one) => one !== "and")
    .map((one) => /^(mon|tue|wed|thu|fri|sat|sun)(s|rs?|(s|nes|rs|ur)?days?)?$/.exec(one)?.[1]);
  if (named.length > 0 && named.every(Boolean)) return { weekdays: WEEKDAYS.filter((day) => named.includes(day)) };

  const [, count = "1", unit = ""] = /^(\d{1,5})? ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|months?|years?)$/
    .exec(text) ?? [];
  if (/^(month|year)/.test(unit)) return { intervalMonths: Number(count) * (unit.startsWith("y") ? 12 : 1) };
  const minutes = UNIT_MINUTES[unit.charAt(0)];
  if (minutes) return { intervalMinutes: Number(count) * minutes };
  throw new UserError('every must be like "30m", "2 hours", "day", "weekday", "mon, thu", "week" or "month".');
}
