import type { DatabaseSync } from "node:sqlite";
import type { LaterChoices } from "../../api/store.ts";

/** The key of a member's choice to erase their profile. */
export const profileKey = (guildId: string, userId: string): string => `profile ${guildId} ${userId}`;

export function repeatProfileErasures(database: DatabaseSync, later: LaterChoices): number {
  const erased = database.prepare("SELECT rowid, guild_id, user_id FROM profiles").all()
    .filter((row) => later.has(profileKey(`${row.guild_id}`, `${row.user_id}`)));
  for (const { rowid } of erased) database.prepare("DELETE FROM profiles WHERE rowid = ?").run(Number(rowid));
  return erased.length;
}
