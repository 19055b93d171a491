import { basename } from "node:path";
import * as z from "zod";
import { idAt } from "../../../gateway/protocol/snowflake.ts";
import { discordId } from "../../../host/setting_values.ts";
import { UserError } from "../../../host/user_error.ts";
import { validate } from "../../../host/validate.ts";
import type { FeatureContext } from "../../api/context.ts";
import { type OldDataReader, readOldJson } from "../../api/services/old_data.ts";
import type { Records } from "../../api/store.ts";
import { DEFAULT_INTERVAL_MINUTES } from "./definition/parse_definition.ts";
import { PAYLOADS } from "./definition/payloads.ts";
import { type Schedule, type ScheduleDefinition, watchOf } from "./definition/schedule.ts";
import type { SchedulesSettings } from "./manifest.ts";

const NOT_A_TIME = "must be a time, in Unix milliseconds";
/** A time from 2001 to 2286 in milliseconds. The range rejects times in seconds or microseconds. */
const milliseconds = z.int().min(1e12, NOT_A_TIME).max(1e13, NOT_A_TIME);
const time = z.union([milliseconds, z.iso.datetime({ offset: true }).transform(Date.parse)], NOT_A_TIME).optional();
const stateSchema = z.object({
  id: z.string().min(4).max(64),
  kind: z.enum(["reminder", "alert", "digest"]),
  createdAt: time,
  runAt: time,
  nextRunAt: time,
  lastRunAt: time,
  completedAt: time,
  expiresAt: time,
  lastError: z.string().optional(),
  halted: z.boolean().default(false),
  paused: z.boolean().default(false),
  sequence: z.int().default(0),
  lastMatched: z.boolean().optional(),
  afterId: z.string().regex(/^\d{1,20}$/, "must be a message's ID").optional(),
  pendingDelivery: z.unknown().optional(),
});
const watch = z.object({
  guildId: discordId,
  query: z.string().default(""),
  authorIds: z.array(discordId).default([]),
  channelIds: z.array(discordId).default([]),
}).refine(({ query, authorIds, channelIds }) => query || authorIds[0] || channelIds[0], "watches nothing");

const fileSchema = z.object({
  version: z.literal(1),
  ownerUserId: z.string().optional(),
  schedules: z.array(z.unknown()),
});

/** Takes over the schedules and digests that discord-mcp 2.11 stored. */
export function takeOldSchedules(
  context: FeatureContext<SchedulesSettings>,
  records: Records<Schedule>,
  reader: OldDataReader,
): void {
  const { settings, owner, host: { timeZone } } = context;
  for (const [folder, path] of Object.entries(settings.oldFiles)) {
    reader.attempt(path, () => {
      const ids = new Set<string>();
      for (const [index, entry] of readOldFile(path, owner.id).entries()) {
        const where = `Entry ${index + 1} of ${folder}/${basename(path)}`;
        reader.attempt(where, () => {
          const schedule = readOldSchedule(entry, folder === "digests", timeZone, where);
          if (ids.has(schedule.id)) throw new UserError(`${where}: an earlier entry has the same id.`);
          ids.add(schedule.id);
          reader.once(`schedule ${schedule.id}`, () => {
            records.save(schedule);
            return schedule.pendingDelivery ? `halted ${schedule.kind}` : schedule.kind;
          });
        });
      }
    });
  }
}

function readOldFile(path: string, ownerId: string): unknown[] {
  const stored = readOldJson(path);
  if (stored === undefined) return [];
  const { ownerUserId = ownerId, schedules } = validate(fileSchema, stored, path);
  if (ownerUserId === ownerId) return schedules;
  throw new UserError(`${path} belongs to another owner, ${ownerUserId}. If that is you, set ownerId in nova.json.`);
}

/** Converts a schedule that discord-mcp 2.11 stored, keeping its ID, its next time and its cursor. */
function readOldSchedule(stored: unknown, isDigest: boolean, defaultZone: string, where: string): Schedule {
  const given = Object.entries(Object(stored)).filter(([, value]) => value !== null);
  const entry: Record<string, unknown> = { ...Object.fromEntries(given), ...isDigest && { kind: "digest" } };
  const { halted, pendingDelivery, kind, ...old } = validate(stateSchema, entry, where);
  const now = Date.now();
  const runAt = old.nextRunAt ?? old.runAt ?? (kind === "reminder" && !old.completedAt ? undefined : now);
  if (runAt === undefined) throw new UserError(`${where}: nextRunAt is required.`);

  const { intervalMinutes, timeZone = defaultZone } = validate(
    z.object(PAYLOADS[kind].shape).pick({ intervalMinutes: true, timeZone: true }),
    entry,
    where,
  );
  const timing = {
    runAt,
    timeZone,
    intervalMinutes: intervalMinutes ?? (kind === "reminder" ? undefined : DEFAULT_INTERVAL_MINUTES[kind]),
  };
  const definition = { ...readKindFields(kind, entry, where), ...timing } as ScheduleDefinition;
  return {
    ...old,
    ...definition,
    createdAt: old.createdAt ?? now,
    nextRunAt: old.completedAt ? null : runAt,
    lastRunAt: old.lastRunAt ?? null,
    completedAt: old.completedAt ?? null,
    lastError: old.lastError ?? null,
    afterId: old.afterId ?? (watchOf(definition) && idAt(now)),
    pendingDelivery: halted || pendingDelivery ? {} : null,
  };
}

function readKindFields(
  kind: Exclude<Schedule["kind"], "prompt">,
  entry: Record<string, unknown>,
  where: string,
): object {
  if (kind === "digest") {
    return {
      kind,
      ...validate(watch, entry, where),
      ...validate(z.object({ limit: PAYLOADS.digest.shape.limit }), entry, where),
    };
  }
  const { content, repeat, condition } = PAYLOADS.alert.shape;
  if (kind === "reminder") return { kind, ...validate(z.object({ content }), entry, where) };
  const alert = validate(z.object({ content, repeat, condition }), entry, where);
  if (alert.condition.type === "discord") validate(watch, alert.condition, `${where}, condition`);
  return { kind, ...alert };
}
