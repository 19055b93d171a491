import type { Store } from "../../../api/store.ts";
import { optOutKey } from "../settings/tables.ts";

/** The people whom Nova never transcribes, in any server. `/forget-me` leaves them, or it would opt them in again. */
export class OptOuts {
  readonly #ids: Set<string>;

  constructor(private readonly store: Store) {
    const rows = store.database.prepare("SELECT user_id FROM voice_opt_outs").all();
    this.#ids = new Set(rows.map((row) => `${row.user_id}`));
  }

  get ids(): string[] {
    return [...this.#ids];
  }

  has(userId: string): boolean {
    return this.#ids.has(userId);
  }

  /** It holds until the listener stops even if it throws, as on a full disk. */
  add(userId: string): void {
    this.#ids.add(userId);
    this.store.database.prepare("INSERT OR IGNORE INTO voice_opt_outs VALUES (?)").run(userId);
    // A backup may not name this person at all, so a digest would not do.
    this.store.recordChoice(optOutKey(userId), optOutKey(userId));
  }

  delete(userId: string): void {
    this.store.database.prepare("DELETE FROM voice_opt_outs WHERE user_id = ?").run(userId);
    this.#ids.delete(userId);
    this.store.recordChoice(optOutKey(userId));
  }
}
