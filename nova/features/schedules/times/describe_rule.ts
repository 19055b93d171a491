import { wallClock, zoned } from "../../../../gateway/time/time.ts";
import { plainText } from "../../../api/plain_text.ts";
import { cronOf, minutesOfCron } from "../../../../gateway/time/future/cron.ts";
import { DAY_MINUTES, type Timing, WEEKDAYS } from "../../../../gateway/time/future/recurrence.ts";
import { clockText, minutesOf } from "../../../../gateway/time/future/time_of_day.ts";
import { MONTHS } from "../../../../gateway/time/future/words.ts";
import { capitalised } from "../../../api/wording.ts";

const UNITS = [[7 * DAY_MINUTES, "week"], [DAY_MINUTES, "day"], [60, "hour"], [1, "minute"]] as const;
const NTH: Record<string, string> = { 1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", L: "last" };
/** More times than this are given as a range, if they are evenly spaced. */
const TIMES_LISTED = 4;

const every = (count: number, unit: string): string => `every ${count === 1 ? unit : `${count} ${unit}s`}`;
const dayName = (day = ""): string => capitalised(day);
const listed = (items: string[]): string => items.join(", ").replace(/, (?=[^,]*$)/, " and ");

/** How a schedule repeats, in words. Empty if it runs once. */
export function describeRule(timing: Timing): string {
  const { runAt, timeZone, intervalMinutes = 0, cron, times = [wallClock(runAt, timeZone).time] } = timing;
  const zone = `(${plainText(timeZone)})`;
  if (cron) return `${describeCron(cron)} ${zone}`;
  if (intervalMinutes % DAY_MINUTES !== 0) return describeInterval(intervalMinutes);
  const days = describeDays(timing);
  return days && `${days}${describeTimes(times.map(minutesOf))} ${zone}`;
}

function describeInterval(minutes: number): string {
  const [size, unit] = UNITS.find(([size]) => minutes % size === 0) ?? UNITS[3];
  return every(minutes / size, unit);
}

function describeDays(timing: Timing): string {
  const { intervalMinutes, intervalWeeks, intervalMonths, weekdays, monthDays, month } = timing;
  const first = zoned(timing.runAt, timing.timeZone);
  if (weekdays) {
    const names = weekdays.map(dayName).join(", ");
    if (!intervalWeeks) return `every ${names === "Mon, Tue, Wed, Thu, Fri" ? "weekday" : names}`;
    return `${intervalWeeks === 2 ? "every other week" : every(intervalWeeks, "week")} on ${names}`;
  }
  if (monthDays || intervalMonths) {
    const months = intervalMonths ?? (month ? 12 : 1);
    const days = listed((monthDays ?? [`${first.day}`]).map(describeMonthDay));
    if (months % 12 !== 0) return `${every(months, "month")} on the ${days}`;
    return `${every(months / 12, "year")} on the ${days} of ${MONTHS[(month ?? first.month) - 1]}`;
  }
  if (!intervalMinutes) return "";
  const isWeekly = intervalMinutes % UNITS[0][0] === 0;
  return describeInterval(intervalMinutes) + (isWeekly ? ` on ${dayName(WEEKDAYS[first.dayOfWeek - 1])}` : "");
}

function describeMonthDay(day: string): string {
  const [weekday, nth] = day.split("#");
  if (nth) return `${NTH[nth]} ${dayName(weekday)}`;
  if (/[LW]/.test(day)) return `${NTH[day.charAt(0)]} ${day.endsWith("W") ? "weekday" : "day"}`;
  return day + (/^1\d/.test(day) ? "th" : ["th", "st", "nd", "rd"][+day % 10] ?? "th");
}

function describeTimes(minutes: number[]): string {
  const times = minutes.map(clockText);
  const gap = evenGap(minutes);
  if (times.length <= TIMES_LISTED || !gap) return ` at ${listed(times)}`;
  const isAllDay = minutes[0] === 0 && gap * times.length === DAY_MINUTES;
  return `, ${describeInterval(gap)}${isAllDay ? "" : ` from ${times[0]} to ${times.at(-1)}`}`;
}

/** The gap between times, if it is always the same. */
function evenGap(minutes: number[]): number | undefined {
  const [gap, another] = new Set(minutes.slice(1).map((minute, index) => minute - (minutes[index] ?? 0)));
  return another === undefined ? gap : undefined;
}

/** The library words the days. Its times read badly ("at minute 30, of hour 2 and 14"), so they are ours if few. */
function describeCron(cron: string): string {
  const inWords = (pattern: string): string => (cronOf(pattern).describe() ?? "").replace(/^At|\.$/g, "");
  const minutes = minutesOfCron(cron);
  if (minutes.length > 3 * TIMES_LISTED && !evenGap(minutes)) return `at${inWords(cron)}`.replace(/^at every/, "every");
  const days = inWords(`0 9 ${cron.split(" ").slice(2).join(" ")}`).replace(/^ 09:00,? ?/, "");
  return (/^on/.test(days) ? days : `every day ${days}`.trim()) + describeTimes(minutes);
}
