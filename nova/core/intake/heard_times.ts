import type { DatabaseSync } from "node:sqlite";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { Shard } from "../../../gateway/protocol/shard.ts";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** More than our estimate of Discord's time can be out by. */
const CLOCK_ERROR_MS = 10_000;

/**
 * Records up to when each scope was heard, by Discord's clock. The scope of every server also has a row for each of
 * several shards, whose key ends like " 2/5". Such a row stays true of its servers when the count of shards changes.
 */
export class HeardTimes {
  readonly #database: DatabaseSync;

  constructor(private readonly dependencies: Pick<IntakeDependencies, "store" | "owner" | "inbox" | "listening">) {
    this.#database = dependencies.store.database;
  }

  /** A scope that starts for the first time answers nothing old. */
  startScope(scope: Scope): void {
    const now = discordNow();
    this.#database.prepare("INSERT OR IGNORE INTO heard VALUES (?, ?)").run(this.#keyOf(scope), now);
    // Version 3.0.0 went by the machine's clock, and may have left a time that is still to come.
    if (this.until(scope) <= now + CLOCK_ERROR_MS) return;
    const latest = this.dependencies.inbox.latestMessageId();
    const until = latest ? Math.min(timeOf(latest), now) : now;
    this.#database.prepare("UPDATE heard SET until = ? WHERE place = ?").run(until, this.#keyOf(scope));
  }

  forgetScope(scope: Scope): void {
    this.#database.prepare("DELETE FROM heard WHERE place = ?").run(this.#keyOf(scope));
  }

  /** Records that all of a shard's messages up to a time are in the inbox. */
  advance(shard: Shard, until: number): void {
    const keys = this.dependencies.listening.all.flatMap((scope) => {
      if (scope.place !== "servers") return shard.has(scope.guildId) ? this.#keyOf(scope) : [];
      return this.#keyOf(scope) + (shard.count > 1 ? ` ${shard.id}/${shard.count}` : "");
    });
    this.#database.prepare(
      `INSERT INTO heard SELECT value, ? FROM json_each(?) WHERE true
       ON CONFLICT DO UPDATE SET until = max(until, excluded.until)`,
    ).run(until, JSON.stringify(keys));
  }

  until(scope: Scope, guildId?: string): number {
    const key = this.#keyOf(scope);
    const rows = this.#database.prepare("SELECT place, until FROM heard WHERE place >= ?1 AND place < ?1 || '!'")
      .all(key).filter(({ place }) => {
        const [id = 0, count = 1] = `${place}`.slice(key.length).match(/\d+/g)?.map(Number) ?? [];
        return new Shard(id, count).has(guildId);
      });
    return rows.length > 0 ? Math.max(...rows.map(({ until }) => Number(until))) : discordNow();
  }

  /** The key changes with the owner and the mode, so that what was said before such a change is not answered. */
  #keyOf({ place, mode }: Scope): string {
    return `${this.dependencies.owner.id} ${place} ${mode}`;
  }
}
