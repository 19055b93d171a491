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

export interface Remark {
  moderatorId: string;
  text: string;
  at: number;
}

/** Whose warnings or notes. */
export interface Subject {
  guildId: string;
  userId: string;
  action: "warn" | "note";
}

const STANDING = "guild_id = ? AND user_id = ? AND action = ? AND NOT is_cleared";

export function addRecord(database: DatabaseSync, record: ModerationRecord): void {
  const { guildId, action, moderatorId, userId = null, channelId = null, summary, reason = null } = record;
  database.prepare(
    `INSERT INTO moderation_records (guild_id, action, moderator_id, user_id, channel_id, summary, reason, at)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
  ).run(guildId, action, moderatorId, userId, channelId, summary, reason, Date.now());
}

/** Newest first. */
export function remarksOn(database: DatabaseSync, { guildId, userId, action }: Subject): Remark[] {
  return database.prepare(`SELECT * FROM moderation_records WHERE ${STANDING} ORDER BY id DESC`)
    .all(guildId, userId, action)
    .map(({ moderator_id, reason, at }) => ({ moderatorId: `${moderator_id}`, text: `${reason}`, at: Number(at) }));
}

/** They no longer count, but the record of them stays. Gives how many there were. */
export function clearRemarks(database: DatabaseSync, { guildId, userId, action }: Subject): number {
  const clear = database.prepare(`UPDATE moderation_records SET is_cleared = 1 WHERE ${STANDING}`);
  return Number(clear.run(guildId, userId, action).changes);
}
