import type { Timing } from "./recurrence.ts";

/** Which of a server's messages count. At least one filter is set. */
export interface Watch {
  guildId: string;
  query: string;
  authorIds: string[];
  channelIds: string[];
}

export interface AppCondition {
  type: "app";
  tool: string;
  arguments: object;
  predicate: { path: (string | number)[]; operator: "equals" | "includes" | "exists"; value?: unknown };
}

export type Condition = (Watch & { type: "discord"; describeImages?: boolean }) | AppCondition;

/** What the owner asks for, or approves. */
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

/** How far a watch has been reported: everything up to `afterId`, and these beyond it. */
export interface Cursor {
  afterId: string;
  seenIds: string[];
}

/** Times are Unix milliseconds. The names are discord-mcp 2.11's. */
export interface ScheduleState extends Partial<Cursor> {
  id: string;
  createdAt: number;
  nextRunAt: number | null;
  lastRunAt: number | null;
  completedAt: number | null;
  lastError: string | null;
  paused: boolean;
  /** How many notices it has had. */
  sequence: number;
  lastMatched?: boolean;
  /** In a row, and whether the owner has been told of them. */
  failures?: { count: number; isTold: boolean };
  /** A notice that is not confirmed yet, and where the cursor goes then. One from 2.11 has no letter. */
  pendingDelivery: { letterId?: string; cursor?: Cursor } | null;
}

export type Schedule = ScheduleDefinition & ScheduleState;

export function watchOf(definition: ScheduleDefinition): Watch | undefined {
  if (definition.kind === "digest") return definition;
  return definition.kind === "alert" && definition.condition.type === "discord" ? definition.condition : undefined;
}
