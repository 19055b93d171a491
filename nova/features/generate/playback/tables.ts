import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";
import type { LaterChoices } from "../../../api/store.ts";

/** The people who have turned sharing on. Like a person's library, that is the same in every server. */
export const SHARING_TABLE = "CREATE TABLE song_sharers (user_id TEXT PRIMARY KEY) STRICT";

/** The messages that say "Now playing". One that is here at a start was left by the run before. */
export const NOW_PLAYING_TABLE =
  "CREATE TABLE now_playing (request_id TEXT PRIMARY KEY, channel_id TEXT NOT NULL) STRICT";

export function hasNowPlaying(database: DatabaseSync): boolean {
  return database.prepare("SELECT 1 FROM now_playing").get() !== undefined;
}

export function isSharing(database: DatabaseSync, userId: string): boolean {
  return database.prepare("SELECT 1 FROM song_sharers WHERE user_id = ?").get(userId) !== undefined;
}

export function setSharing(database: DatabaseSync, userId: string, isOn: boolean): void {
  database.prepare(
    isOn ? "INSERT OR IGNORE INTO song_sharers VALUES (?)" : "DELETE FROM song_sharers WHERE user_id = ?",
  )
    .run(userId);
}

/** The key of a person's choice to turn sharing off. */
export const sharingKey = (userId: string): string => `sharing ${userId}`;

export function repeatSharingOff(database: DatabaseSync, later: LaterChoices): number {
  const ids = database.prepare("SELECT user_id FROM song_sharers").all().map((row) => `${row.user_id}`)
    .filter((id) => later.has(sharingKey(id)));
  for (const id of ids) setSharing(database, id, false);
  return ids.length;
}

export function eraseSharing(database: DatabaseSync, userId: string): void {
  if (!isSharing(database, userId)) return;
  setSharing(database, userId, false);
  rewriteTable(database, "song_sharers");
}
