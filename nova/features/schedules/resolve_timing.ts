import { zoned } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { isTimeOfDay, readWhen } from "./parse_time.ts";
import { DAY_MINUTES, nextAfter, type Timing } from "./recurrence.ts";
import type { Schedule } from "./schedule.ts";

type WrittenTiming = Partial<Omit<Timing, "runAt">> & { runAt?: string | number; expiresAt?: string | number };

type TimingChanges = Omit<WrittenTiming, "intervalMinutes" | "expiresAt"> & {
  intervalMinutes?: number | null;
  expiresAt?: string | number | null;
};

/** Turns a new schedule's written times into moments. With no rule, it repeats every `defaultMinutes`, if any. */
export async function resolveTiming(
  { runAt, expiresAt, timeZone: named, ...asked }: WrittenTiming,
  defaultZone: string,
  defaultMinutes = 0,
): Promise<Timing & { expiresAt?: number }> {
  const clock = { now: Date.now(), timeZone: Temporal.Now.zonedDateTimeISO(named ?? defaultZone).timeZoneId };
  const given = Object.values(asked).filter(Boolean).length;
  if (given > 1) throw new UserError("Give only one of intervalMinutes, weekdays and intervalMonths.");
  const rule = given === 0 && defaultMinutes ? { intervalMinutes: defaultMinutes } : asked;
  if (runAt === undefined && !rule.intervalMinutes) throw new UserError("That needs runAt too, for the time of day.");
  const first = runAt === undefined
    ? clock.now + (rule.intervalMinutes ?? 0) * 60_000
    : await readWhen(runAt, "runAt", clock);
  // "From Monday until Friday" ends on the Friday after that Monday.
  const from = runAt !== undefined && /^\s*(on )?(mon|tue|wed|thu|fri|sat|sun)/i.test(`${expiresAt}`)
    ? first
    : clock.now;
  const end = expiresAt === undefined
    ? undefined
    : await readWhen(expiresAt, "expiresAt", { ...clock, now: from, endOfDay: true });
  if (runAt !== undefined && end !== undefined && end < first) throw new UserError("expiresAt is before runAt.");
  return { runAt: first, ...rule, timeZone: clock.timeZone, expiresAt: end };
}

/** The timing of a schedule after an update. `null` removes an interval or an expiry. */
export async function changeTiming(
  schedule: Schedule,
  asked: TimingChanges,
  defaultMinutes: number,
): Promise<Timing & { expiresAt?: number }> {
  const hasNewRule = asked.intervalMinutes !== undefined || asked.intervalMonths || asked.weekdays;
  const { intervalMinutes, intervalMonths, weekdays } = hasNewRule ? asked : schedule;
  const rule = { intervalMinutes: intervalMinutes ?? undefined, intervalMonths, weekdays };
  const timeZone = asked.timeZone ?? schedule.timeZone;
  const expiresAt = asked.expiresAt === undefined ? schedule.expiresAt : asked.expiresAt ?? undefined;
  const keepsItsTime = !hasNewRule || !defaultMinutes || (rule.intervalMinutes ?? 0) % DAY_MINUTES === 0;
  let runAt = asked.runAt;
  if (runAt === undefined) runAt = keepsItsTime ? nextRunInZone(schedule, timeZone) : undefined;
  else if (!hasNewRule) runAt = await keepScheduledDay(runAt, schedule, timeZone);
  const timing = await resolveTiming(
    { ...rule, runAt, expiresAt },
    timeZone,
    defaultMinutes,
  );
  // Keep the original first time. Counted from a February, "the 31st" would become the 28th.
  if (!hasNewRule && asked.runAt === undefined && timeZone === schedule.timeZone) timing.runAt = schedule.runAt;
  return { ...rule, ...timing };
}

/**
 * If `written` is only a time of day, puts it on the schedule's next day, so that a Monday's reminder stays on Monday.
 */
async function keepScheduledDay(
  written: string | number,
  schedule: Schedule,
  timeZone: string,
): Promise<string | number> {
  const now = Date.now();
  const next = nextAfter(schedule, now);
  if (!next || !isTimeOfDay(written) || (schedule.intervalMinutes ?? 0) % DAY_MINUTES !== 0) return written;
  const time = zoned(await readWhen(written, "runAt", { now, timeZone }), timeZone).toPlainTime();
  const runAt = zoned(next, timeZone).withPlainTime(time).epochMilliseconds;
  return nextAfter({ ...schedule, runAt, timeZone }, now) ?? written;
}

/** The schedule's next run at the same wall-clock time in `timeZone`, so that a change of zone keeps "at 9". */
function nextRunInZone(schedule: Schedule, timeZone: string): number {
  const next = nextAfter(schedule, Date.now());
  if (next === undefined) throw new UserError("Its time has passed, so give runAt too.");
  const local = Temporal.Instant.fromEpochMilliseconds(next).toZonedDateTimeISO(schedule.timeZone).toPlainDateTime();
  const moved = timeZone === schedule.timeZone ? next : local.toZonedDateTime(timeZone).epochMilliseconds;
  return nextAfter({ ...schedule, runAt: moved, timeZone }, Date.now()) ?? moved;
}
