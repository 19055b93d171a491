import * as z from "zod/mini";
import { discordId } from "../setting_values.ts";
import type { GatewayStatus } from "./gateway_status.ts";

export const CHANNEL_MODES = ["mentions", "questions", "all"] as const;
export const EFFORTS = ["low", "medium", "high"] as const;
export const TIERS = ["priority", "default"] as const;

const boundedInt = (min: number, max: number) => z.int().check(z.gte(min), z.lte(max));

/** Where Nova listens, and how it answers there. */
export const scopeSchema = z.object({
  /** `dms`, `servers`, or a channel's ID. A listener has one scope for each. */
  place: z.string().check(z.regex(/^(dms|servers|\d{17,20})$/, "must be a channel's ID: 17 to 20 digits")),
  mode: z._default(z.enum(CHANNEL_MODES), "mentions"),
  guildId: z.optional(discordId),
  model: z.optional(z.string().check(z.maxLength(128))),
  reasoningEffort: z.optional(z.enum(EFFORTS)),
  serviceTier: z.optional(z.enum(TIERS)),
  batchWindowMs: z._default(boundedInt(250, 5000), 500),
  /** These two have a default only in a server. See `pacingOf`. */
  cooldownMs: z.optional(boundedInt(0, 60_000)),
  maxRepliesPerMinute: z.optional(boundedInt(1, 60)),
  gifUrls: z._default(
    z.array(z.url({ protocol: /^https$/, error: "must be an https:// address" })).check(z.maxLength(10)),
    [],
  ),
});

export type Scope = z.output<typeof scopeSchema>;

export function defaultScope(place: string): Scope {
  return scopeSchema.parse({ place });
}

/**
 * Why a listener is started. On the `first` start and for a `reload`, someone is waiting to hear whether it worked. A
 * `restart` outwaits any outage.
 */
export type StartReason = "first" | "reload" | "restart";

export const SERVER_PACING = { cooldownMs: 5000, maxRepliesPerMinute: 6 };
const NO_PACING = { cooldownMs: 0, maxRepliesPerMinute: Infinity };

/** The limits on the owner's answers in a scope. Nobody else reads their DM, so it has none unless they set them. */
export function pacingOf({ place, cooldownMs, maxRepliesPerMinute }: Scope): typeof SERVER_PACING {
  const usual = place === "dms" ? NO_PACING : SERVER_PACING;
  return {
    cooldownMs: cooldownMs ?? usual.cooldownMs,
    maxRepliesPerMinute: maxRepliesPerMinute ?? usual.maxRepliesPerMinute,
  };
}

export type ListenerState =
  | "not-started"
  | "starting"
  | "running"
  | "recovering"
  | "unreachable"
  | "stopping"
  | "stopped"
  | "failed";

/** What a running listener reports of itself: `common` for the bot, and `places` for each scope. */
export interface ListenerDetails {
  common: {
    botName: string;
    ownerUserId: string;
    ownerName: string;
    gateway: GatewayStatus;
    /** How long each stage of an answer takes. */
    timings: Record<string, { count: number; medianMs: number; p95Ms: number }>;
    uncertainDeliveries: { id: string; channelId: string; at: string }[];
    /** The parts of features that do not work now. Undefined if there are none. */
    problems?: string[];
    /** What features are doing now. Undefined if none has anything to say. */
    activities?: StatusRow[];
  };
  places: Record<string, Record<string, unknown> & { statistics: Record<string, unknown> }>;
}

export interface StatusRow {
  label: string;
  text: string;
}

/** A listener's status, as `discord-nova status` and the listener tools show it. */
export interface ListenerReport {
  state: ListenerState;
  listenerId?: string;
  accountId?: string;
  /** The supervisor's version of discord-nova. Version 3.0.0 gives none. */
  version?: string;
  startedAt?: string;
  stoppedAt?: string;
  lastError?: string;
  /** Problems that do not stop the listener but that the owner should know of, such as lost state. */
  warnings?: string[];
  supervisorPid?: number;
  listenerPid?: number;
  restarts?: number;
  logFile?: string;
  places: string[];
  /** Every place that has had a scope since the supervisor started. */
  everPlaces: string[];
  details?: ListenerDetails;
  /** Set on the answer to a start or stop that had nothing to do. */
  unchanged?: boolean;
}

/** A request to run one of Nova's commands, in a scope's place or in any channel. */
const commandRequestSchema = z.object({
  action: z.string(),
  place: scopeSchema.shape.place,
  value: z.string(),
  fields: z.optional(z.record(z.string(), z.unknown())),
});
export type CommandRequest = z.output<typeof commandRequestSchema>;

/** What a sandboxed mode may ask the launcher to do with a listener. */
export const controlRequestSchema = z.discriminatedUnion("action", [
  z.object({ action: z.enum(["start", "stop", "status"]), accountId: z.string(), scope: scopeSchema }),
  z.object({ action: z.literal("order"), accountId: z.string(), order: commandRequestSchema }),
]);

export type ControlRequest = z.input<typeof controlRequestSchema>;
