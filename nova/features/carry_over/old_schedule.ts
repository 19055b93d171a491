import * as z from "zod";
import { idAt } from "../../../gateway/protocol/snowflake.ts";
import { discordId } from "../../../host/setting_values.ts";
import { UserError } from "../../../host/user_error.ts";
import { validate } from "../../../host/validate.ts";
import { USUAL_MINUTES } from "../schedules/define.ts";
import { PAYLOADS } from "../schedules/payloads.ts";
import { type Definition, type Schedule, watchOf } from "../schedules/schedule.ts";

const NOT_A_TIME = "must be a time, in Unix milliseconds";
/** From 2001 to 2286, which leaves out seconds and microseconds. */
const milliseconds = z.int().min(1e12, NOT_A_TIME).max(1e13, NOT_A_TIME);
const time = z.union([milliseconds, z.iso.datetime({ offset: true }).transform(Date.parse)], NOT_A_TIME).optional();
const progress = z.object({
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

/** One of discord-mcp 2.11's stored schedules, as ours. It keeps its ID, its next time and its cursor. */
export function readOldSchedule(stored: unknown, isDigest: boolean, usualZone: string, where: string): Schedule {
  const given = Object.entries(Object(stored)).filter(([, value]) => value !== null);
  const entry: Record<string, unknown> = { ...Object.fromEntries(given), ...isDigest && { kind: "digest" } };
  const { halted, pendingDelivery, kind, ...old } = validate(progress, entry, where);
  const now = Date.now();
  const runAt = old.nextRunAt ?? old.runAt ?? (kind === "reminder" && !old.completedAt ? undefined : now);
  if (runAt === undefined) throw new UserError(`${where}: nextRunAt is required.`);

  const { intervalMinutes, timeZone = usualZone } = validate(
    z.object(PAYLOADS[kind].shape).pick({ intervalMinutes: true, timeZone: true }),
    entry,
    where,
  );
  const timing = {
    runAt,
    timeZone,
    intervalMinutes: intervalMinutes ?? (kind === "reminder" ? undefined : USUAL_MINUTES[kind]),
  };
  const definition = { ...readPurpose(kind, entry, where), ...timing } as Definition;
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

function readPurpose(kind: Schedule["kind"], entry: Record<string, unknown>, where: string): object {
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
