import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";
import { rmSync } from "../../../../host/lazy_node.ts";

// A song has one row, so it is in at most one library. One with no `library_kind` is new, and not saved yet.
export const SONGS_TABLE = `CREATE TABLE songs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    file TEXT NOT NULL,
    seconds INTEGER,
    maker_id TEXT,
    guild_id TEXT,
    channel_id TEXT,
    made_at INTEGER NOT NULL,
    library_kind TEXT,
    library_id TEXT,
    position INTEGER
  ) STRICT;
  CREATE INDEX songs_by_library ON songs (library_id)`;

/** The server whose curators its maker has allowed to take a new song. */
export const OFFERS_COLUMN = "ALTER TABLE songs ADD COLUMN offered_to TEXT";

/** Where the audio is kept, inside the bot's own folder. */
export const songsFolder = (botFolder: string): string => join(botFolder, "songs");

/** Erases a person's library and unsaved songs, with their audio. What they made for a server stays, as nobody's. */
export function eraseSongs(database: DatabaseSync, userId: string, botFolder: string): void {
  const erased = database.prepare(
    "DELETE FROM songs WHERE (library_kind = 'member' AND library_id = ?1) OR (library_kind IS NULL AND maker_id = ?1) " +
      "RETURNING file",
  ).all(userId);
  // This is inside the erasing transaction, so a kill can leave a row without its audio, but no audio without a row.
  for (const { file } of erased) rmSync(join(songsFolder(botFolder), `${file}`), { force: true });
  const kept = database.prepare("UPDATE songs SET maker_id = NULL WHERE maker_id = ?").run(userId);
  if (erased.length > 0 || kept.changes > 0) rewriteTable(database, "songs");
}
