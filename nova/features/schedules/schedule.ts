import type { Timing } from "./recurrence.ts";

/** Which of a server's messages an alert or a digest matches. Only a digest can have no filter. */
export interface Watch {
  guildId: string;
  query: string;
  authorIds: string[];
  channelIds: string[];
  /** Set on a watch with no filter, which has nothing else to be described by. */
  serverName?: string;
}

export interface AppCondition {
  type: "app";
  tool: string;
  arguments: object;
  predicate: { path: (string | number)[]; operator: "equals" | "includes" | "exists"; value?: unknown };
}

export type Condition = (Watch & { type: "discord"; describeImages?: boolean }) | AppCondition;

/** A schedule as the owner asks for it or approves it, without its running state. */
export type ScheduleDefinition =
  & Timing
  & { expiresAt?: number }
  & (
    | { kind: "reminder"; content: string }
    | { kind: "alert"; content: string; condition: Condition; repeat: boolean }
    | (Watch & { kind: "digest"; limit: number })
  );

export type ScheduleKind = ScheduleDefinition["kind"];
export const KINDS: ScheduleKind[] = ["reminder", "alert", "digest"];

/** How far a watch has been reported: every message up to `afterId`, and `seenIds` beyond it. */
export interface Cursor {
  afterId: string;
  seenIds: string[];
}

/** A schedule's running state. Times are Unix milliseconds, and the field names are discord-mcp 2.11's. */
export interface ScheduleState extends Partial<Cursor> {
  id: string;
  createdAt: number;
  nextRunAt: number | null;
  lastRunAt: number | null;
  completedAt: number | null;
  lastError: string | null;
  paused: boolean;
  /** How many notices the schedule has sent. */
  sequence: number;
  lastMatched?: boolean;
  /** How many runs in a row have failed, and whether the owner has been told. */
  failures?: { count: number; isTold: boolean };
  /**
   * A notice that is not confirmed yet, and the cursor to save once it is. `letterId` is the notification's ID, which a
   * schedule imported from 2.11 lacks.
   */
  pendingDelivery: { letterId?: string; cursor?: Cursor } | null;
}

export type Schedule = ScheduleDefinition & ScheduleState;

export function watchOf(definition: ScheduleDefinition): Watch | undefined {
  if (definition.kind === "digest") return definition;
  return definition.kind === "alert" && definition.condition.type === "discord" ? definition.condition : undefined;
}
