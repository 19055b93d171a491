import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

export const NOTE_TABLES = `
  -- Each note that the files had when they were last read, with what they do not say of it.
  CREATE TABLE memory_notes (
    owner_id TEXT NOT NULL, place TEXT NOT NULL, digest TEXT NOT NULL, note TEXT NOT NULL,
    PRIMARY KEY (owner_id, place, digest)
  ) STRICT;
  CREATE TABLE memory_note_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id TEXT NOT NULL,
    place TEXT NOT NULL,
    state TEXT NOT NULL,
    origin TEXT,
    change TEXT NOT NULL
  ) STRICT;
  CREATE INDEX memory_note_versions_state ON memory_note_versions (owner_id, state);
  CREATE INDEX memory_note_versions_origin ON memory_note_versions (origin);
  -- The owners whose files have been read once. From then on, whatever differs in those is an edit.
  CREATE TABLE memory_note_owners (owner_id TEXT PRIMARY KEY, folder_suffix TEXT NOT NULL) STRICT`;

/** Erases the rows of one owner, and leaves no copy of them in the file's pages. */
export function eraseNotesOf(database: DatabaseSync, ownerId: string): void {
  for (const table of ["memory_notes", "memory_note_versions"]) {
    database.prepare(`DELETE FROM ${table} WHERE owner_id = ?`).run(ownerId);
    rewriteTable(database, table);
  }
}
