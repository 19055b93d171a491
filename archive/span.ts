import { discordNow } from "../gateway/protocol/clock.ts";
import { idAt, timeOf } from "../gateway/protocol/snowflake.ts";
import { HOUR_MS, isoTime } from "../gateway/time/time.ts";
import type { Settings } from "../host/settings.ts";

/** The message IDs from `from`, up to but not including `until`. A `from` of 0 is the beginning. */
export interface Span {
  from: bigint;
  until: bigint;
}

/** SQLite's largest integer. */
export const END = 2n ** 63n - 1n;
export const ALWAYS: Span = { from: 0n, until: END };
/** For an event that is slow to come. */
const MARGIN_MS = 2 * 60_000;

export const earliest = (...ids: bigint[]): bigint => ids.reduce((a, b) => a < b ? a : b, END);
export const latest = (...ids: bigint[]): bigint => ids.reduce((a, b) => a > b ? a : b, 0n);
export const pointAt = (ms: number): bigint => BigInt(idAt(ms));
export const timeAt = (point: bigint): string => isoTime(timeOf(`${point}`));
export const isEmpty = ({ from, until }: Span): boolean => from >= until;

export function overlap(a: Span, b: Span): Span {
  return { from: latest(a.from, b.from), until: earliest(a.until, b.until, END) };
}

/** No message that was still to come `agoMs` ago can be older than this. */
export const settledPoint = (agoMs = 0): bigint => pointAt(discordNow() - agoMs - MARGIN_MS);

export type ArchiveSettings = NonNullable<Settings["archive"]>;

/** Older messages have expired. */
export function cutoffOf({ retentionDays }: ArchiveSettings): bigint {
  return pointAt(discordNow() - retentionDays * 24 * HOUR_MS);
}
