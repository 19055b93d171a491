import * as z from "zod/mini";
import { discordId } from "../setting_values.ts";

export const CHANNEL_MODES = ["mentions", "questions", "all"] as const;
export const EFFORTS = ["low", "medium", "high"] as const;
export const TIERS = ["priority", "default"] as const;

const whole = (min: number, max: number, fallback: number) =>
  z._default(z.int().check(z.gte(min), z.lte(max)), fallback);

/** Where Nova listens, and how it answers there. */
export const scopeSchema = z.object({
  /** `dms`, `servers`, or a channel's ID. A listener has one scope for each. */
  place: z.string().check(z.regex(/^(dms|servers|\d{17,20})$/, "must be a channel's ID: 17 to 20 digits")),
  mode: z._default(z.enum(CHANNEL_MODES), "mentions"),
  guildId: z.optional(discordId),
  model: z.optional(z.string().check(z.maxLength(128))),
  reasoningEffort: z.optional(z.enum(EFFORTS)),
  serviceTier: z.optional(z.enum(TIERS)),
  batchWindowMs: whole(250, 5000, 500),
  cooldownMs: whole(0, 60_000, 5000),
  maxRepliesPerMinute: whole(1, 60, 6),
  gifUrls: z._default(
    z.array(z.url({ protocol: /^https$/, error: "must be an https:// address" })).check(z.maxLength(10)),
    [],
  ),
});

export type Scope = z.output<typeof scopeSchema>;

export function defaultScope(place: string): Scope {
  return scopeSchema.parse({ place });
}

export type State =
  | "not-started"
  | "starting"
  | "running"
  | "recovering"
  | "unreachable"
  | "stopping"
  | "stopped"
  | "failed";

/** What the listener says of itself: once for the bot, and once for each scope's place. */
export interface Details {
  common: {
    botName: string;
    ownerUserId: string;
    ownerName: string;
    gateway: { connected: boolean; connectionAttempts: number; reconnects: number };
    /** For each stage of an answer. */
    timings: Record<string, { count: number; medianMs: number; p95Ms: number }>;
    uncertainDeliveries: { id: string; channelId: string; at: string }[];
  };
  places: Record<string, Record<string, unknown> & { statistics: Record<string, unknown> }>;
}

export interface Report {
  state: State;
  listenerId?: string;
  accountId?: string;
  startedAt?: string;
  stoppedAt?: string;
  lastError?: string;
  /** What the owner should know although it stops nothing, such as saved state that has vanished. */
  warnings?: string[];
  supervisorPid?: number;
  listenerPid?: number;
  restarts?: number;
  logFile?: string;
  places: string[];
  /** Every place that it has listened in since it started. */
  everPlaces: string[];
  details?: Details;
  /** The start or stop that this answers had nothing to do. */
  unchanged?: boolean;
}

/** A row of Nova's command table, for a scope's place or for any channel. */
const orderSchema = z.object({
  action: z.string(),
  place: scopeSchema.shape.place,
  value: z.string(),
  fields: z.optional(z.record(z.string(), z.unknown())),
});
export type Order = z.output<typeof orderSchema>;

/** What a sandboxed mode may ask the launcher to do with a listener. */
export const controlSchema = z.discriminatedUnion("action", [
  z.object({ action: z.enum(["start", "stop", "status"]), accountId: z.string(), scope: scopeSchema }),
  z.object({ action: z.literal("order"), accountId: z.string(), order: orderSchema }),
]);

export type Control = z.input<typeof controlSchema>;
