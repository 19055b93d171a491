import type { DatabaseSync } from "node:sqlite";
import { rewriteTable } from "../../../../host/database.ts";
import type { LaterChoices } from "../../../api/store.ts";
import type { CardHolder } from "./cards.ts";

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

/** The key of a member's choice to erase their card, or one line of it. */
export const cardKey = ({ guildId, userId }: CardHolder, line = ""): string => `card ${guildId} ${userId} ${line}`;

export function repeatCardErasures(database: DatabaseSync, later: LaterChoices): number {
  const holderIn = (row: Record<string, unknown>): CardHolder => ({
    guildId: `${row.guild_id}`,
    userId: `${row.user_id}`,
  });
  const erased = database.prepare("SELECT * FROM memory_cards").all().map(holderIn)
    .filter((holder) => later.has(cardKey(holder)));
  for (const { userId, guildId } of erased) eraseCardsOf(database, userId, guildId);
  const lines = database.prepare("SELECT *, fact ->> 'text' AS text FROM memory_card_facts").all()
    .filter((row) => later.has(cardKey(holderIn(row), `${row.text}`)));
  for (const { id } of lines) database.prepare("DELETE FROM memory_card_facts WHERE id = ?").run(Number(id));
  return erased.length + lines.length;
}

/** Leaves no copy of a removed line in the file's pages. */
export function scrubCards(database: DatabaseSync): void {
  rewriteTable(database, "memory_card_facts");
}
