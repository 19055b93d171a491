import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

export const LOG_TABLES = `
  CREATE TABLE memory_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    request_id TEXT NOT NULL UNIQUE,
    person_id TEXT NOT NULL,
    person_name TEXT NOT NULL,
    is_member INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    guild_id TEXT,
    at INTEGER NOT NULL,
    is_posted INTEGER NOT NULL,
    parts TEXT NOT NULL,
    answer TEXT,
    exposure TEXT,
    terms TEXT NOT NULL,
    facets TEXT NOT NULL
  ) STRICT;
  CREATE INDEX memory_log_conversation ON memory_log (conversation, id);
  CREATE INDEX memory_log_person ON memory_log (person_id, id);
  CREATE INDEX memory_log_at ON memory_log (at);
  CREATE INDEX memory_log_members ON memory_log (at) WHERE is_member;
  -- The Discord messages of each entry's request and answer, so that an edit or a deletion finds its entry.
  CREATE TABLE memory_messages (
    message_id TEXT NOT NULL, entry_id INTEGER NOT NULL, is_answer INTEGER NOT NULL, PRIMARY KEY (message_id, entry_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX memory_messages_entry ON memory_messages (entry_id);
  -- It has a row if words were taken out since the log was last written anew, and says since when.
  CREATE TABLE memory_remnants (id INTEGER PRIMARY KEY, since INTEGER NOT NULL) STRICT;
  CREATE VIRTUAL TABLE memory_index USING fts5(
    terms, facets, content = memory_log, content_rowid = id, tokenize = ascii, columnsize = 0
  );
  -- A search reads each word's newest rows, which is quickest with small pages and few segments.
  INSERT INTO memory_index (memory_index, rank) VALUES ('secure-delete', 1), ('pgsz', 500), ('automerge', 2)`;

/** Erases all of one person's entries, and leaves no copy of them in the file's pages. */
export function eraseLogOf(database: DatabaseSync, personId: string): void {
  database.prepare("DELETE FROM memory_messages WHERE entry_id IN (SELECT id FROM memory_log WHERE person_id = ?)")
    .run(personId);
  const { changes } = database.prepare("DELETE FROM memory_log WHERE person_id = ?").run(personId);
  // Entries of theirs that were deleted earlier may have left copies too.
  if (changes > 0 || database.prepare("SELECT 1 FROM memory_remnants").get()) scrubLog(database);
}

/** Writes the log and its index anew, so that no page of the file keeps a copy of an entry that is gone. */
export function scrubLog(database: DatabaseSync): void {
  rewriteTable(database, "memory_log");
  database.exec("INSERT INTO memory_index (memory_index) VALUES ('rebuild'); DELETE FROM memory_remnants");
}
