import { UserError } from "../../../host/user_error.ts";
import type { PreferenceValues } from "../../api/preferences.ts";
import type { Reading } from "./reading.ts";

export type QuietHours = NonNullable<PreferenceValues["quietHours"]>;

const [HALF_DAY, DAY] = [12 * 60, 24 * 60];
const RANGE = /^(?:from |between )?(.+?)\s*(?:[-–—~→]+|\b(?:to|until|till?|through|thru|and)\b)\s*(.+)$/;
const TIME = /^(\d\d?)(?:[:.h]?([0-5]\d))?\s*(?:([ap])\.?(?:m\.?)?|h|o['’]?clock)?$/;

/** What `describeQuietHours` writes, which comes back from a button or a form, and is on the 24-hour clock. */
const AS_DESCRIBED = /^\d\d:\d\d–\d\d:\d\d$/;

/** A time of day in minutes. Without am or pm, an hour from 1 to 12 may also be twelve hours later. */
interface TimeOfDay {
  minutes: number;
  form: "am-pm" | "24-hour" | "bare";
}

export function describeQuietHours({ from, until }: QuietHours): string {
  return `${from}–${until}`;
}

/** Reads a range such as "10pm-7am", "22:00 to 07:00" or "midnight until 8". */
export function readQuietHours(text: string): Reading<QuietHours> {
  const range = text.toLowerCase().replace(/,? (?:(?:every|each) (?:day|night)|daily|nightly)$/, "")
    .replace(/\b12 (?=midnight|noon)/g, "").replace(/ in the morning\b/g, "am")
    .replace(/ in the (?:afternoon|evening)\b|(?<=\b(?:[6-9]|1[01])(?:[:.]\d\d)?) at night\b/g, "pm");
  const [start, end] = RANGE.exec(range)?.slice(1).map(readTime) ?? [];
  if (!start || !end) throw new UserError("Give a start and an end, such as `10pm-7am` or `22:00-07:00`, or `off`.");
  // In "22-7" the 7 is on the 24-hour clock too. In "10pm-7" it is whichever 7 comes next.
  const is24Hour = AS_DESCRIBED.test(text) || [start, end].some(({ form }) => form === "24-hour");
  const meanings = ({ minutes, form }: TimeOfDay): number[] =>
    form === "bare" && !is24Hour ? [minutes, (minutes + HALF_DAY) % DAY] : [minutes];
  const ranges = meanings(start).flatMap((from) =>
    meanings(end).map((until) => ({ from, until, length: (until - from + DAY) % DAY }))
  ).filter(({ length }) => length > 0);
  const shortest = Math.min(...ranges.map(({ length }) => length));
  const [value, ...others] = ranges.filter(({ length }) => length === shortest)
    .sort((one, other) => other.from - one.from)
    .map(({ from, until }) => ({ from: onClock(from), until: onClock(until) }));
  if (!value) throw new UserError("Quiet hours cannot start and end at the same time.");
  if (others.length === 0) return { value };
  return { question: "Which hours do you mean?", choices: [value, ...others].map(describeQuietHours) };
}

function readTime(text: string): TimeOfDay | undefined {
  if (text === "midnight") return { minutes: 0, form: "am-pm" };
  if (text === "noon" || text === "midday") return { minutes: HALF_DAY, form: "am-pm" };
  const [, hours = "", minutes = "0", half] = TIME.exec(text) ?? [];
  const [hour, minute] = [Number(hours), Number(minutes)];
  if (!hours || hour * 60 + minute > DAY || (half && (hour < 1 || hour > 12))) return undefined;
  if (half) return { minutes: (hour % 12) * 60 + minute + (half === "p" ? HALF_DAY : 0), form: "am-pm" };
  return { minutes: (hour * 60 + minute) % DAY, form: hour > 12 || hours.startsWith("0") ? "24-hour" : "bare" };
}

function onClock(minutes: number): string {
  return [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
}
