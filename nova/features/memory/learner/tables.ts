import type { DatabaseSync } from "node:sqlite";

export const LEARNER_TABLES = `
  -- The log entries that wait for the learner. It never looks at any other, so turning it on costs nothing at once.
  CREATE TABLE memory_unlearned (
    entry_id INTEGER PRIMARY KEY,
    person_id TEXT NOT NULL,
    conversation TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    tries INTEGER NOT NULL
  ) STRICT;
  -- What an owner has chosen by command, while that differs from nova.json.
  CREATE TABLE memory_learn_choices (owner_id TEXT PRIMARY KEY, is_on INTEGER NOT NULL) STRICT`;

export function eraseLearningOf(database: DatabaseSync, personId: string): void {
  database.prepare("DELETE FROM memory_unlearned WHERE person_id = ?").run(personId);
  database.prepare("DELETE FROM memory_learn_choices WHERE owner_id = ?").run(personId);
}
