import type { DatabaseSync } from "node:sqlite";

/** One thing that a moderator, or Nova by itself, has done. */
export interface ModerationRecord {
  guildId: string;
  /** The command's name, or `spam`. */
  action: string;
  moderatorId: string;
  userId?: string;
  channelId?: string;
  /** Discord's Markdown, with nothing in it that only a hidden channel's readers should know. */
  summary: string;
  reason?: string;
}

/** A warning or a note. */
export interface Remark {
  moderatorId: string;
  text: string;
  at: number;
}

/** Selects one person's warnings, or their notes. */
export interface Subject {
  guildId: string;
  userId: string;
  action: "warn" | "note";
}

const UNCLEARED = "guild_id = ? AND user_id = ? AND action = ? AND NOT is_cleared";

export function addRecord(database: DatabaseSync, record: ModerationRecord): void {
  const { guildId, action, moderatorId, userId = null, channelId = null, summary, reason = null } = record;
  database.prepare(
    `INSERT INTO moderation_records (guild_id, action, moderator_id, user_id, channel_id, summary, reason, at)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
  ).run(guildId, action, moderatorId, userId, channelId, summary, reason, Date.now());
}

/** The warnings or notes that have not been cleared, newest first. */
export function remarksOn(database: DatabaseSync, { guildId, userId, action }: Subject): Remark[] {
  return database.prepare(`SELECT * FROM moderation_records WHERE ${UNCLEARED} ORDER BY id DESC`)
    .all(guildId, userId, action)
    .map(({ moderator_id, reason, at }) => ({ moderatorId: `${moderator_id}`, text: `${reason}`, at: Number(at) }));
}

/** Takes warnings or notes off a person's list, and keeps their rows. Gives how many there were. */
export function clearRemarks(database: DatabaseSync, { guildId, userId, action }: Subject): number {
  const clear = database.prepare(`UPDATE moderation_records SET is_cleared = 1 WHERE ${UNCLEARED}`);
  return Number(clear.run(guildId, userId, action).changes);
}

export type StoredRecord = Pick<ModerationRecord, "action" | "moderatorId" | "summary"> & {
  id: number;
  userId: string | null;
  channelId: string | null;
  reason: string | null;
  at: number;
  isCleared: 0 | 1;
};

export interface RecordQuery {
  guildId: string;
  userId?: string;
  action?: string;
  /** Only records with a lower ID than this. */
  before?: number;
  /** Whether to include warnings and notes, and their clearing. */
  withRemarks: boolean;
  limit: number;
}

/** The records that match a query, newest first. */
export function recordsOf(
  database: DatabaseSync,
  { guildId, userId, action, before, withRemarks, limit }: RecordQuery,
): StoredRecord[] {
  return database.prepare(
    `SELECT id, action, moderator_id AS moderatorId, user_id AS userId, channel_id AS channelId, summary, reason, at, is_cleared AS isCleared
    FROM moderation_records WHERE guild_id = ?1 AND (?2 ISNULL OR user_id = ?2) AND (?3 ISNULL OR action = ?3)
    AND (?4 ISNULL OR id < ?4) AND (?5 OR action NOT IN ('warn', 'note', 'clearwarnings', 'clearnotes')) ORDER BY id DESC LIMIT ?6`,
  ).all(
    guildId,
    userId ?? null,
    action ?? null,
    before ?? null,
    Number(withRemarks),
    limit,
  ) as unknown as StoredRecord[];
}

/** How many records of each action a server has had since that time. */
export function countRecords(database: DatabaseSync, guildId: string, since: number): Record<string, number> {
  const rows = database.prepare(
    "SELECT action, count(*) AS count FROM moderation_records WHERE guild_id = ? AND at > ? GROUP BY action",
  ).all(guildId, since);
  return Object.fromEntries(rows.map(({ action, count }) => [action, Number(count)]));
}
