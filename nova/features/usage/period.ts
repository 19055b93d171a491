import { type ClockReading, readTime, zoned } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";

type Day = Temporal.PlainDate;

/** Whole days in the owner's time zone, as ISO dates. Both ends are included. */
export interface Period {
  from: string;
  to: string;
}

const MAX_LENGTH = 100;
const MAX_DAYS_AHEAD = 92;
/** Discord opened in 2015. */
const EARLIEST = "2015-01-01";
const MONTH = /^(last )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*( \d{4})?$|^\d{4}[-/.]\d\d?$/;
const RANGE = /^(?:from |between )?(.+?)(?: (?:to|until|through|and|-) | ?(?:–|\.\.) ?)(.+)$/;
const HELP = 'Write one such as "today", "last week", "30 days", "March", "all" or "2026-03-01 to 2026-03-15".';

/** Reads a period as people write it. By default it is this month. `firstDay` is where "all" starts. */
export function readPeriod(written: string, clock: ClockReading, firstDay?: string): Period {
  const today = zoned(clock.now, clock.timeZone).toPlainDate();
  const text = written.toLowerCase().replace(/\s+/g, " ").trim().replace(/^((for|in|on|of|over|during) )?(the )?/, "");
  if (/^(all|all[ -]time|ever|total)$/.test(text)) return { from: earlier(firstDay, `${today}`), to: `${today}` };
  const [first, last] = text.length > MAX_LENGTH ? [] : readRange(text || "month", today, clock) ?? [];
  if (!first || !last || `${first}` < EARLIEST) throw new UserError(`I cannot read that as a period. ${HELP}`);
  if (Temporal.PlainDate.compare(first, today) > 0) throw new UserError(`${first} has not come yet.`);
  if (Temporal.PlainDate.compare(first, last) > 0) throw new UserError("That period ends before it starts.");
  return { from: `${first}`, to: earlier(`${last}`, `${today}`) };
}

const earlier = (one: string | undefined, other: string): string => one && one < other ? one : other;

function readRange(text: string, today: Day, clock: ClockReading): [Day?, Day?] | undefined {
  // "10 to 15 March" and "March 10-15" name their month once.
  const inFull = text.replace(/^(?:from )?(\d\d?)(?: to | ?[-–] ?)(\d\d?)( [a-z].*)$/, "$1$3 to $2$3")
    .replace(/^(?:from )?([a-z]+ )(\d\d?)(?: to | ?[-–] ?)(\d\d?)$/, "$1$2 to $1$3");
  const [, from, to] = RANGE.exec(inFull) ?? [];
  if (from && to) {
    const [first, last] = [readSpan(from, today, clock)?.[0], readSpan(to, today, clock)?.[1]];
    // A date with no year is read as a past one, but on 15 March, "10 March to 20 March" ends this year.
    const isToCome = first && last && !/\d{4}/.test(to) && `${last}` < `${first}` &&
      today.until(last.add({ years: 1 })).days <= MAX_DAYS_AHEAD;
    return [first, isToCome ? today : last];
  }
  const [, since] = /^(?:since|from) (.+)$/.exec(text) ?? [];
  return since ? [readSpan(since, today, clock)?.[0], today] : readSpan(text, today, clock);
}

/** One day, week, month or year, or a number of them that ends today. */
function readSpan(text: string, today: Day, { now, timeZone }: ClockReading): [Day, Day] | undefined {
  const [, count, letter = "d"] =
    /^(?:last |past )?([1-9]\d{0,3}) ?(?=([dwmy]))(?:d|days?|w|weeks?|mo|months?|y|years?)$/
      .exec(text.replace(/^past (?=\D)/, "1 ")) ?? [];
  const unit = { w: "weeks", m: "months", y: "years" }[letter] ?? "days";
  if (count) return [today.subtract({ [unit]: Number(count) }).add({ days: 1 }), today];

  const [, which = "this", named] = /^(?:(this|last|previous) )?(week|month|year)$/.exec(text) ?? [];
  const words = named ? `start of ${which.replace("previous", "last")} ${named}` : text.replace(/^day$/, "today");
  const start = readTime(words, { now, timeZone });
  if (start === undefined) return undefined;
  const local = zoned(start, timeZone);
  // Totals are kept by the day, so "3h" and "5pm" cannot be answered.
  if (!local.equals(local.startOfDay()) && !/ days? ago$/.test(text)) return undefined;
  const length = named ?? (MONTH.test(text) ? "month" : /^\d{4}$/.test(text) ? "year" : "day");
  const first = local.toPlainDate();
  return [first, first.add({ [`${length}s`]: 1 }).subtract({ days: 1 })];
}

export function lengthOf({ from, to }: Period): number {
  return Temporal.PlainDate.from(from).until(to).days + 1;
}

/** Every day (2026-12-31) or month (2026-12) of a period, oldest first. */
export function stepsOf(period: Period, step: "day" | "month"): string[] {
  const first = Temporal.PlainDate.from(period.from);
  if (step === "day") return Array.from({ length: lengthOf(period) }, (_, days) => `${first.add({ days })}`);
  const month = first.toPlainYearMonth();
  const length = month.until(period.to, { largestUnit: "months" }).months + 1;
  return Array.from({ length }, (_, months) => `${month.add({ months })}`);
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** A day as "31 Dec", and a month as "Dec 2026". */
export function describeStep(step: string): string {
  const [year, month = 1, day] = step.split("-").map(Number);
  return day ? `${day} ${MONTHS[month - 1]}` : `${MONTHS[month - 1]} ${year}`;
}

/** "31 Dec 2026", "1 to 31 Dec 2026" or "30 Nov to 31 Dec 2026". */
export function describePeriod({ from, to }: Period): string {
  const inFull = (day: string): string => `${describeStep(day)} ${day.slice(0, 4)}`;
  const shares = (length: number): boolean => from.slice(0, length) === to.slice(0, length);
  if (from === to) return inFull(to);
  return `${shares(7) ? Number(from.slice(8)) : shares(4) ? describeStep(from) : inFull(from)} to ${inFull(to)}`;
}
