import { assertReadable } from "../../../gateway/access.ts";
import { Discord } from "../../../gateway/discord.ts";
import { zoned } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { validate } from "../../../host/validate.ts";
import type { FeatureContext } from "../../api/context.ts";
import { resolverOf } from "../../api/place_options.ts";
import { APP_READER, type AppReader } from "../../api/services/app_reader.ts";
import { isTimeOfDay, readWhen } from "./parse_time.ts";
import { changesSchema, PAYLOADS, type WrittenWatch } from "./payloads.ts";
import { DAY_MINUTES, nextAfter, type Timing } from "./recurrence.ts";
import type { Condition, Schedule, ScheduleDefinition, ScheduleKind, Watch } from "./schedule.ts";

export const DEFAULT_INTERVAL_MINUTES = { alert: 15, digest: 60 };
const APP_TIMEOUT_MS = 30_000;

export function requireApps({ services }: FeatureContext): AppReader {
  const apps = services.get(APP_READER);
  if (!apps) throw new UserError("Connected apps are off: `apps` is false in nova.json.");
  return apps;
}

type WrittenTiming = Partial<Omit<Timing, "runAt">> & { runAt?: string | number; expiresAt?: string | number };

/** Validates a new schedule against the clock, Discord and the apps, and resolves every name and time in it. */
export async function parseDefinition(
  kind: ScheduleKind,
  written: unknown,
  context: FeatureContext,
): Promise<ScheduleDefinition> {
  const source = `That ${kind} is not right`;
  if (kind === "reminder") {
    const { content, ...timing } = validate(PAYLOADS.reminder, written, source);
    return { kind, content, ...await resolveTiming(timing, context.host.timeZone) };
  }
  if (kind === "digest") {
    const { guildId, query, authorIds, channelIds, limit, ...rest } = validate(PAYLOADS.digest, written, source);
    const timing = await resolveTiming(rest, context.host.timeZone, DEFAULT_INTERVAL_MINUTES.digest);
    return { kind, ...await resolveWatch({ guildId, query, authorIds, channelIds }, context), limit, ...timing };
  }
  const { content, condition: asked, repeat, ...rest } = validate(PAYLOADS.alert, written, source);
  const timing = await resolveTiming(rest, context.host.timeZone, DEFAULT_INTERVAL_MINUTES.alert);
  if (asked.type === "app") await requireApps(context).assertReadOnly(asked.tool, AbortSignal.timeout(APP_TIMEOUT_MS));
  const condition: Condition = asked.type === "app" ? asked : { ...asked, ...await resolveWatch(asked, context) };
  return { kind, content, condition, repeat, ...timing };
}

/** Validates an update, and returns the fields that it changes. `null` removes an interval or an expiry. */
export async function parseChanges(schedule: Schedule, written: unknown): Promise<Partial<Schedule>> {
  const { kind } = schedule;
  const { id: _, content, repeat, paused, ...asked } = validate(
    changesSchema(kind === "digest" ? 15 : 5),
    written,
    "That update is not right",
  );
  if (repeat !== undefined && kind !== "alert") throw new UserError("Only an alert has repeat. Give intervalMinutes.");
  if (content !== undefined && kind === "digest") throw new UserError("A digest has no content.");
  const simple = Object.entries({ content, repeat, paused }).filter(([, value]) => value !== undefined);
  if (Object.keys(asked).length === 0) {
    if (simple.length === 0) throw new UserError("That update changes nothing.");
    return Object.fromEntries(simple);
  }

  const hasNewRule = asked.intervalMinutes !== undefined || asked.intervalMonths || asked.weekdays;
  const { intervalMinutes, intervalMonths, weekdays } = hasNewRule ? asked : schedule;
  const rule = { intervalMinutes: intervalMinutes ?? undefined, intervalMonths, weekdays };
  const timeZone = asked.timeZone ?? schedule.timeZone;
  const expiresAt = asked.expiresAt === undefined ? schedule.expiresAt : asked.expiresAt ?? undefined;
  const keepsItsTime = !hasNewRule || kind === "reminder" || (rule.intervalMinutes ?? 0) % DAY_MINUTES === 0;
  let runAt = asked.runAt;
  if (runAt === undefined) runAt = keepsItsTime ? nextRunInZone(schedule, timeZone) : undefined;
  else if (!hasNewRule) runAt = await keepScheduledDay(runAt, schedule, timeZone);
  const timing = await resolveTiming(
    { ...rule, runAt, expiresAt },
    timeZone,
    kind === "reminder" ? 0 : DEFAULT_INTERVAL_MINUTES[kind],
  );
  // Keep the original first time. Counted from a February, "the 31st" would become the 28th.
  if (!hasNewRule && asked.runAt === undefined && timeZone === schedule.timeZone) timing.runAt = schedule.runAt;
  return {
    ...Object.fromEntries(simple),
    ...rule,
    ...timing,
    nextRunAt: nextAfter(timing, Date.now()),
    completedAt: null,
  };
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

async function resolveTiming(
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

async function resolveWatch(
  { guildId: named, query, authorIds, channelIds }: WrittenWatch,
  context: FeatureContext,
): Promise<Watch> {
  if (!query && authorIds.length + channelIds.length === 0) {
    throw new UserError("Say what to watch: words (query), people (authorIds) or channels (channelIds).");
  }
  const resolve = resolverOf(context);
  const discord = new Discord(context.discord.accounts, context.signal);
  const server = named && await resolve.server(named);
  const channels = await Promise.all(channelIds.map(async (reference) => {
    const place = await resolve.channel(reference, server, () => true);
    return discord.route(place, async (bot) => {
      const channel = await bot.channel(place.channelId);
      await assertReadable(bot, channel);
      return channel;
    });
  }));
  const guildId = server ?? channels[0]?.guild_id ?? await resolve.server();
  if (channels.some((one) => one.guild_id !== guildId)) throw new UserError("The channels must all be in one server.");
  await discord.route({ guildId }, (bot) => bot.cached.server(guildId));
  const unique = [...new Set(channels.map(({ id }) => id))];
  return { guildId, query, authorIds: await resolve.userIds(authorIds, guildId), channelIds: unique };
}
