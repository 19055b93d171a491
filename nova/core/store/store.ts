import type { DatabaseSync } from "node:sqlite";
import { inTransaction, inUnsyncedTransaction, purgeErased } from "../../../host/database.ts";
import type { Manifest } from "../../api/manifest.ts";
import type { Records, Store } from "../../api/store.ts";
import type { EventBus } from "../event_bus.ts";
import { CallLog } from "../meter/call_log.ts";
import { choicesSince, idsIn, recordChoice } from "./choices.ts";

/** nova.sqlite, as the core and the features use it. */
export class SqliteStore implements Store {
  constructor(
    readonly database: DatabaseSync,
    private readonly ownerId: string,
    private readonly manifests: Manifest[],
    private readonly events: EventBus,
    private readonly folder: string,
  ) {}

  transaction<Result>(work: () => Result): Result {
    return this.database.isTransaction ? work() : inTransaction(this.database, work);
  }

  unsyncedTransaction<Result>(work: () => Result): Result {
    return inUnsyncedTransaction(this.database, work);
  }

  records<Item extends { id: string }>(table: string): Records<Item> {
    const { database, ownerId } = this;
    const select = (rest: string, ...values: string[]): Item[] =>
      database.prepare(`SELECT record FROM ${table} WHERE owner_id = ? ${rest}`).all(ownerId, ...values)
        .map(({ record }) => JSON.parse(`${record}`));
    return {
      all: () => select("ORDER BY rowid"),
      get: (id) => select("AND id = ?", id)[0],
      save(item) {
        database.prepare(`INSERT INTO ${table} VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`)
          .run(item.id, ownerId, JSON.stringify(item));
        return item;
      },
      delete: (id) => void database.prepare(`DELETE FROM ${table} WHERE id = ?`).run(id),
    };
  }

  eraseUser(userId: string): void {
    this.events.emit("userErase", userId);
    this.#eraseRows(userId);
    this.recordChoice(userId);
  }

  recordChoice(key: string, value?: string): void {
    recordChoice(this.folder, key, value);
  }

  repeatChoices(since: number): { erasures: number; others: number } {
    const { database, manifests } = this;
    const later = choicesSince(since, this.folder);
    if (!later) return { erasures: 0, others: 0 };
    const userIds = [...idsIn(database)].filter(later.has);
    for (const userId of userIds) this.#eraseRows(userId);
    const others = inTransaction(
      database,
      () => manifests.reduce((sum, manifest) => sum + (manifest.repeatChoices?.(database, later) ?? 0), 0),
    );
    if (others > 0) purgeErased(database);
    return { erasures: userIds.length, others };
  }

  #eraseRows(userId: string): void {
    const { database } = this;
    inTransaction(database, () => {
      // Their requests stay, as nobody's, because they count towards the server's daily limit.
      database.prepare("UPDATE inbox SET asker_id = '-', outcome = coalesce(outcome, 'withdrawn') WHERE asker_id = ?")
        .run(userId);
      database.prepare("DELETE FROM conversation_settings WHERE key LIKE ?").run(`% ${userId}`);
      new CallLog(database).eraseUser(userId);
      for (const manifest of this.manifests) manifest.eraseUser?.(database, userId, this.folder);
    });
    purgeErased(database);
  }
}
