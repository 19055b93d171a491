import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";

export const CARD_TABLES = `
  -- A row is a member's consent to a card in that server.
  CREATE TABLE memory_cards (guild_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (guild_id, user_id)) STRICT;
  CREATE TABLE memory_card_facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id TEXT NOT NULL,
    user_id TEXT NOT NULL,
    entry_id INTEGER,
    fact TEXT NOT NULL
  ) STRICT;
  CREATE INDEX memory_card_facts_member ON memory_card_facts (user_id, guild_id);
  CREATE INDEX memory_card_facts_entry ON memory_card_facts (entry_id)`;

/** Erases a member's card and consent, in one server or in all, and leaves no copy in the file's pages. */
export function eraseCardsOf(database: DatabaseSync, userId: string, guildId?: string): void {
  for (const table of ["memory_cards", "memory_card_facts"]) {
    database.prepare(`DELETE FROM ${table} WHERE user_id = ? AND guild_id = coalesce(?, guild_id)`)
      .run(userId, guildId ?? null);
  }
  scrubCards(database);
}

/** Leaves no copy of a removed line in the file's pages. */
export function scrubCards(database: DatabaseSync): void {
  rewriteTable(database, "memory_card_facts");
}
