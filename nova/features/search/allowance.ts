import type { DatabaseSync } from "node:sqlite";
import { DAY_MS, HOUR_MS } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Member } from "../../api/actor.ts";
import type { SearchServerSettings } from "./manifest.ts";

/** Limits members' searches, which the owner pays for. They are stored, so a restart lifts no limit. */
export class Allowance {
  constructor(private readonly database: DatabaseSync) {}

  /** Counts a search before it is made, so that several at once cannot pass a limit. Gives the way to refund it. */
  take({ id, guildId }: Member, settings: SearchServerSettings | undefined): () => void {
    const { searchesPerDay = 0, searchesPerPerson = 0 } = settings ?? {};
    this.dropExpired();
    const all = this.database.prepare("SELECT user_id, at FROM member_searches WHERE guild_id = ? ORDER BY at")
      .all(guildId);
    const limits = [
      { who: "This server", searches: all, limit: searchesPerDay },
      { who: "This person", searches: all.filter(({ user_id }) => user_id === id), limit: searchesPerPerson },
    ];
    for (const { who, searches, limit } of limits) {
      if (searches.length < limit) continue;
      const hours = Math.ceil((Number(searches.at(-limit)?.at ?? Date.now()) + DAY_MS - Date.now()) / HOUR_MS);
      throw new UserError(
        `${who} has used the ${limit} web search(es) of a day. Another is allowed within ${hours} h.`,
      );
    }
    const { lastInsertRowid } = this.database.prepare("INSERT INTO member_searches VALUES (?, ?, ?)")
      .run(guildId, id, Date.now());
    return () => void this.database.prepare("DELETE FROM member_searches WHERE rowid = ?").run(lastInsertRowid);
  }

  dropExpired(): void {
    this.database.prepare("DELETE FROM member_searches WHERE at <= ?").run(Date.now() - DAY_MS);
  }
}
