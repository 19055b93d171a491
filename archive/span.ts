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
/** Allows for a Gateway event that arrives late. */
const MARGIN_MS = 2 * 60_000;

export const earliest = (...ids: bigint[]): bigint => ids.reduce((a, b) => a < b ? a : b, END);
export const latest = (...ids: bigint[]): bigint => ids.reduce((a, b) => a > b ? a : b, 0n);
export const pointAt = (ms: number): bigint => BigInt(idAt(ms));
export const timeAt = (point: bigint): string => isoTime(timeOf(`${point}`));
export const isEmpty = ({ from, until }: Span): boolean => from >= until;

export function overlap(a: Span, b: Span): Span {
  return { from: latest(a.from, b.from), until: earliest(a.until, b.until, END) };
}

/** The message ID below which every message had already arrived, `agoMs` ago. */
export const settledPoint = (agoMs = 0): bigint => pointAt(discordNow() - agoMs - MARGIN_MS);

export type ArchiveSettings = NonNullable<Settings["archive"]>;

/** The message ID below which messages have expired under `retentionDays`. */
export function cutoffOf({ retentionDays }: ArchiveSettings): bigint {
  return pointAt(discordNow() - retentionDays * 24 * HOUR_MS);
}
