import { type ClockReading, readTime, zoned } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { DAY_MINUTES, type Timing, WEEKDAYS } from "./recurrence.ts";

const MAX_YEARS_AHEAD = 100;
const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: DAY_MINUTES, w: 7 * DAY_MINUTES };
const PART_OF_DAY = /morning|noon|evening|night/i;
const ADVERBS: Record<string, string> = {
  hourly: "hour",
  daily: "day",
  everyday: "day",
  weekly: "week",
  monthly: "month",
  yearly: "year",
};

/** Rewrites of common ways to write a time into forms that the parsers accept. */
const REWRITES: [RegExp, string][] = [
  [/\s+/g, " "],
  [/\b([ap])\.m\.?/i, "$1m"],
  [/[.!]$/, ""],
  [/^(\d{4})[/.](\d\d)[/.](\d\d)\b/, "$1-$2-$3"],
  [/(?<![\d.])(1[3-9]|2[0-3]|0\d)\.([0-5]\d)$/, "$1:$2"],
  [/^(?:at|on) (?=\D)/i, ""],
  [/(?<=^|(?:day|tomorrow|tonight) )\d\d?$/i, "at $&"],
];

/**
 * The current time and zone. A day with no time means 9:00, or with `endOfDay` 23:59, so that "until friday" includes
 * Friday.
 */
type TimeContext = ClockReading & { endOfDay?: boolean };

/**
 * Parses a future time, given as Unix milliseconds, in ISO form or in English. `name` is the field that an error names.
 */
export async function readWhen(written: string | number, name: string, clock: TimeContext): Promise<number> {
  const at = typeof written === "number" ? written : await readText(normalize(written), name, clock);
  if (at > zoned(clock.now, clock.timeZone).add({ years: MAX_YEARS_AHEAD }).epochMilliseconds) {
    throw new UserError(`${name} is more than ${MAX_YEARS_AHEAD} years away.`);
  }
  if (at > clock.now) return at;
  const hint = typeof written === "number" ? " A number is Unix time in milliseconds." : "";
  const now = zoned(clock.now, clock.timeZone).toPlainDateTime().toString({ smallestUnit: "minute" });
  throw new UserError(`${name} is in the past: it is now ${now.replace("T", " ")} in ${clock.timeZone}.${hint}`);
}

/** Whether `written` gives a time of day but no day. */
export function isTimeOfDay(written: string | number): boolean {
  return /^((at )?\d\d?(:\d\d)? ?([ap]m)?|noon)$/i.test(normalize(`${written}`));
}

function normalize(written: string): string {
  return REWRITES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), written.trim());
}

function defaultTime({ endOfDay }: TimeContext): string {
  return endOfDay ? "23:59" : "09:00";
}

async function readText(text: string, name: string, clock: TimeContext): Promise<number> {
  if (/^\d{13}$/.test(text)) return Number(text);
  if (/\b\d\d?\/\d\d?\b|\b\d\d?[.-]\d\d?[.-]\d\d/.test(text) && !/^\d{4}-/.test(text)) {
    throw new UserError(`${name} could be day first or month first. Write the month's name, or 2027-03-04.`);
  }
  const hour = /\bat ([1-7])(?! ?([ap]m|[:.]?\d))\b/i.exec(text)?.[1];
  if (hour && !PART_OF_DAY.test(text)) throw new UserError(`${name} could be ${hour}am or ${hour}pm. Write which.`);
  const [, date, time] = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d[\d:.Z+-]*)?$/i.exec(text) ?? [];
  const at = date ? readTime(date + (time ?? `T${defaultTime(clock)}`), clock) : await readEnglish(text, clock);
  if (at !== undefined) return at;
  throw new UserError(
    `${name} is not a date and time that exists. Write it like "in 20 minutes", "tomorrow 9:00", "friday 5pm" or ` +
      `"2027-03-04 14:30".`,
  );
}

async function readEnglish(written: string, clock: TimeContext): Promise<number | undefined> {
  const { casual } = await import("chrono-node/en");
  const here = zoned(clock.now, clock.timeZone);
  const today = here.toPlainDate();
  const text = written.replace(/^(the )?day after tomorrow/i, `${today.add({ days: 2 })}`);
  const options = { forwardDate: !/\blast\b/i.test(text) };
  const [exact] = casual.parse(
    text,
    { instant: new Date(clock.now), timezone: here.offsetNanoseconds / 60e9 },
    options,
  );
  // Refuse a partial match, such as the "February" of "February 30".
  if (!exact || exact.text.length < text.length || exact.end) return undefined;
  if (exact.start.isCertain("timezoneOffset")) return exact.date().getTime();

  // The library counts days in this machine's zone, so it is told the owner's wall clock as if it were that.
  const [{ start } = exact] = casual.parse(text, new Date(`${here.toPlainDateTime()}`), options);
  const [year = 0, month = 0, day = 0, hour, minute] = (["year", "month", "day", "hour", "minute"] as const)
    .map((unit) => start.get(unit) ?? 0);
  // A time that has passed today is a mistake to report, and is not moved to next year.
  const isToday = !start.isCertain("year") && month === today.month && day === today.day;
  const date = isToday ? today : Temporal.PlainDate.from({ year, month, day });
  if (start.isCertain("weekday") && start.get("weekday") !== date.dayOfWeek % 7) return undefined;
  const plainTime = start.isCertain("hour") || PART_OF_DAY.test(text) ? { hour, minute } : defaultTime(clock);
  return date.toZonedDateTime({ timeZone: clock.timeZone, plainTime }).epochMilliseconds;
}

/** Parses an interval such as "30m", "2 hours", "day", "weekday", "mon, thu" or "month". */
export function readEvery(written: string): Pick<Timing, "intervalMinutes" | "intervalMonths" | "weekdays"> {
  const word = normalize(written).toLowerCase().replace(/^(every|each) |\bat /g, "");
  const text = Object.hasOwn(ADVERBS, word) ? ADVERBS[word] ?? "" : word;
  if (/^(week ?days?|mon\w* ?(-|–|to) ?fri\w*)$/.test(text)) return { weekdays: WEEKDAYS.slice(0, 5) };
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
