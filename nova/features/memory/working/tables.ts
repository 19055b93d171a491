import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

export const WORKING_TABLES = `
  CREATE TABLE memory_summaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    person_id TEXT NOT NULL,
    first_entry_id INTEGER NOT NULL,
    last_entry_id INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    content TEXT NOT NULL,
    exposure TEXT NOT NULL
  ) STRICT;
  CREATE INDEX memory_summaries_conversation ON memory_summaries (conversation, person_id, id)`;

/** Erases one person's working memory in every conversation, and leaves no copy of it in the file's pages. */
export function eraseSummariesOf(database: DatabaseSync, personId: string): void {
  database.prepare("DELETE FROM memory_summaries WHERE person_id = ?").run(personId);
  scrubSummaries(database);
}

/** Writes the table anew, so that no page of the file keeps a copy of a summary that is gone. */
export function scrubSummaries(database: DatabaseSync): void {
  rewriteTable(database, "memory_summaries");
}
