import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

/** The people who have turned sharing on. Like a person's library, that is the same in every server. */
export const SHARING_TABLE = "CREATE TABLE song_sharers (user_id TEXT PRIMARY KEY) STRICT";

export function isSharing(database: DatabaseSync, userId: string): boolean {
  return database.prepare("SELECT 1 FROM song_sharers WHERE user_id = ?").get(userId) !== undefined;
}

export function setSharing(database: DatabaseSync, userId: string, isOn: boolean): void {
  database.prepare(
    isOn ? "INSERT OR IGNORE INTO song_sharers VALUES (?)" : "DELETE FROM song_sharers WHERE user_id = ?",
  )
    .run(userId);
}

export function eraseSharing(database: DatabaseSync, userId: string): void {
  if (!isSharing(database, userId)) return;
  setSharing(database, userId, false);
  rewriteTable(database, "song_sharers");
}
