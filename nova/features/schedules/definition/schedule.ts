import type { ExposureRecord, Source } from "../../../api/exposure.ts";
import { nextAfter, type Timing } from "../../../../gateway/time/future/recurrence.ts";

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

/** The server's channel that a schedule posts in, in place of the owner's DM. */
export interface Destination {
  channelId: string;
  guildId: string;
}

/** A schedule as the owner asks for it or approves it, without its running state. */
export type ScheduleDefinition =
  & Timing
  & { expiresAt?: number }
  & (
    | { kind: "reminder"; content: string; destination?: Destination }
    | { kind: "prompt"; content: string; destination?: Destination }
    | { kind: "alert"; content: string; condition: Condition; repeat: boolean }
    | (Watch & { kind: "digest"; limit: number })
  );

export type ScheduleKind = ScheduleDefinition["kind"];
export const KINDS: ScheduleKind[] = ["reminder", "prompt", "alert", "digest"];

/** The name of the command that manages a kind. */
export const commandOf = (kind: ScheduleKind): string => kind === "prompt" ? "schedule" : kind;

/** Where a schedule came from. Programs are not shown these fields. */
export interface ScheduleOrigin {
  /** What its text's author had read. Without this, anyone may have worded it. */
  exposure?: ExposureRecord;
  /** The model's call that set it. */
  source?: string;
  /** The ID of the repeating reminder that this one is the snoozed copy of. */
  copyOf?: string;
  /** The reminder that it took the place of, which Undo brings back. */
  replaced?: Schedule;
}

/** The exposure of a text that the owner typed. */
export const OWN_WORDS: ExposureRecord = { sources: [], hasReadOthers: false };

/** One run of a scheduled prompt. */
export interface PromptRun {
  at: number;
  /** A run that is under way is stored as `interrupted`, which it stays if Nova stops first. */
  outcome: "answered" | "silent" | "failed" | "stopped" | "interrupted";
  ms?: number;
  error?: string;
}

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
  /** When a backup of it was restored. Set until the scheduler has skipped the runs up to then. */
  restoredAt?: number;
  /** How many notices the schedule has sent. */
  sequence: number;
  lastMatched?: boolean;
  /** A scheduled prompt's latest runs, oldest first. */
  runs?: PromptRun[];
  /** When the last run that had an answer began. */
  lastAnswerAt?: number;
  /**
   * How many runs in a row have failed, how many of those were tried again soon, and whether the owner has been told.
   */
  failures?: { count: number; retries?: number; isTold: boolean; isRefused?: boolean };
  /**
   * A notice that is not confirmed yet, and the cursor to save once it is. `letterId` is the notification's ID, which a
   * schedule imported from 2.11 lacks.
   */
  pendingDelivery: { letterId?: string; cursor?: Cursor; sources?: Source[] } | null;
}

export type Schedule = ScheduleDefinition & ScheduleOrigin & ScheduleState;
export type Reminder = Schedule & { kind: "reminder" };
export type ScheduledPrompt = Schedule & { kind: "prompt" };

export const repeats = (timing: Timing): boolean => nextAfter(timing, timing.runAt) !== undefined;

export function destinationOf(definition: ScheduleDefinition): Destination | undefined {
  return "destination" in definition ? definition.destination : undefined;
}

/** The ID of the notification of a schedule's latest notice. */
export const letterIdOf = ({ id, sequence }: Schedule): string => `${id} ${sequence}`;

export function watchOf(definition: ScheduleDefinition): Watch | undefined {
  if (definition.kind === "digest") return definition;
  return definition.kind === "alert" && definition.condition.type === "discord" ? definition.condition : undefined;
}
