import { wallClock } from "../../../gateway/time/time.ts";
import { plainText } from "../../api/plain_text.ts";
import { DAY_MINUTES, type Timing } from "./recurrence.ts";

const UNITS = [[7 * DAY_MINUTES, "week"], [DAY_MINUTES, "day"], [60, "hour"], [1, "minute"]] as const;

/** How a schedule repeats, in words. Empty if it runs once. */
export function describeRule({ runAt, timeZone, intervalMinutes, intervalMonths, weekdays }: Timing): string {
  const every = (count: number, unit: string): string => `every ${count === 1 ? unit : `${count} ${unit}s`}`;
  const at = ` at ${wallClock(runAt, timeZone).time} (${plainText(timeZone)})`;
  if (weekdays) return `every ${weekdays.map((day) => day.charAt(0).toUpperCase() + day.slice(1)).join(", ")}${at}`;
  if (intervalMonths) return every(intervalMonths, "month") + at;
  const [size, unit] = UNITS.find(([minutes]) => intervalMinutes && intervalMinutes % minutes === 0) ?? [];
  return intervalMinutes && size && unit ? every(intervalMinutes / size, unit) + (size >= DAY_MINUTES ? at : "") : "";
}
