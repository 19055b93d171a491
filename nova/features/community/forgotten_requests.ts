import { DAY_MS, HOUR_MS } from "../../../gateway/time/time.ts";
import { sha256 } from "../../api/digest.ts";
import type { CommunityContext } from "./context.ts";

/**
 * The times of a forgotten member's requests, for a day, under a hash. `/forget-me` takes their ID off the requests
 * themselves, which would give them a new share at the next restart.
 */
export class ForgottenRequests {
  constructor(private readonly context: CommunityContext) {
    context.on("userErase", (userId) => this.#keep(userId));
    this.#prune();
    context.clock.every(HOUR_MS, () => this.#prune());
  }

  /** Oldest first. */
  timesOf(guildId: string, userId: string): number[] {
    return this.context.store.database.prepare("SELECT at FROM forgotten_requests WHERE asker_hash = ? ORDER BY at")
      .all(hashOf(guildId, userId)).map(({ at }) => Number(at));
  }

  #keep(userId: string): void {
    const { store, servers, turns } = this.context;
    const insert = store.database.prepare("INSERT INTO forgotten_requests VALUES (?, ?)");
    store.transaction(() => {
      for (const guildId of servers.ids) {
        for (const at of turns.memberRequestTimes(guildId, userId)) insert.run(hashOf(guildId, userId), at);
      }
    });
  }

  #prune(): void {
    const { store, clock } = this.context;
    store.database.prepare("DELETE FROM forgotten_requests WHERE at <= ?").run(clock.now() - DAY_MS);
  }
}

function hashOf(guildId: string, userId: string): string {
  return sha256(`${guildId} ${userId}`);
}
