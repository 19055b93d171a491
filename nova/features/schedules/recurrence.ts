import { zoned } from "../../../gateway/time/time.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export const DAY_MINUTES = 1440;

/** When a schedule runs. With no interval and no weekdays, it runs once. */
export interface Timing {
  /** The first run. Every later run is counted from this one, so that nothing drifts. */
  runAt: number;
  timeZone: string;
  intervalMinutes?: number;
  intervalMonths?: number;
  weekdays?: typeof WEEKDAYS[number][];
}

/**
 * The first run later than `after`, if any. Intervals of whole days or months keep the time on the owner's wall clock.
 */
export function nextAfter(timing: Timing, after: number): number | undefined {
  const { runAt, timeZone, intervalMinutes = 0, intervalMonths: months = 0, weekdays } = timing;
  if (runAt > after && !weekdays) return runAt;
  if (intervalMinutes % DAY_MINUTES !== 0) {
    const step = intervalMinutes * 60_000;
    return runAt + (Math.floor((after - runAt) / step) + 1) * step;
  }
  const days = weekdays ? 1 : intervalMinutes / DAY_MINUTES;
  if (!days && !months) return undefined;

  const first = zoned(runAt, timeZone).toPlainDateTime();
  const longestStepMs = (days + 31 * months) * DAY_MINUTES * 60_000;
  for (let steps = Math.max(0, Math.floor((after - runAt) / longestStepMs) - 1);; steps++) {
    const local = first.add({ days: days * steps, months: months * steps });
    const at = local.toZonedDateTime(timeZone).epochMilliseconds;
    if (at > after && (weekdays?.some((day) => day === WEEKDAYS[local.dayOfWeek - 1]) ?? true)) return at;
  }
}
