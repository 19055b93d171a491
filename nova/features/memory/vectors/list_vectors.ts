import { rewriteTable } from "../../../../host/database.ts";
import { sha256 } from "../../../api/digest.ts";
import type { Store } from "../../../api/store.ts";
import type { Backlog, PendingText } from "./backlog.ts";
import { storedIn, type StoredVector } from "./vector.ts";

/** One vector for each text of a list, such as the notes. A list is small enough to keep them all in memory. */
export class ListVectors implements Backlog {
  readonly #vectors = new Map<string, StoredVector>();
  readonly #missing = new Set<string>();

  constructor(private readonly store: Store, private readonly name: string, private readonly texts: () => string[]) {}

  /** Reads the list as it is now, and erases the vectors of texts that have left it. */
  open(): void {
    const { store, store: { database }, name } = this;
    const texts = new Set(this.texts());
    const rows = database.prepare("SELECT digest, vector FROM memory_list_vectors WHERE list = ?").all(name);
    const unclaimed = new Map(rows.map((row) => [`${row.digest}`, storedIn(row.vector)]));
    this.#vectors.clear();
    this.#missing.clear();
    for (const text of texts) {
      const digest = sha256(text);
      const vector = unclaimed.get(digest);
      if (vector) this.#vectors.set(text, vector);
      else this.#missing.add(text);
      unclaimed.delete(digest);
    }
    if (unclaimed.size === 0) return;
    store.transaction(() => {
      database.prepare("DELETE FROM memory_list_vectors WHERE list = ? AND digest IN (SELECT value FROM json_each(?))")
        .run(name, JSON.stringify([...unclaimed.keys()]));
      rewriteTable(database, "memory_list_vectors");
    });
  }

  pending(limit: number): PendingText[] {
    return this.#missing.values().take(limit).map((text): PendingText => ({
      text,
      settle: (vector) => this.#missing.delete(text) && vector && this.#save(text, vector),
    })).toArray();
  }

  vectorOf(text: string): StoredVector | undefined {
    return this.#vectors.get(text);
  }

  #save(text: string, vector: StoredVector): void {
    this.store.database.prepare("INSERT OR REPLACE INTO memory_list_vectors VALUES (?, ?, ?)")
      .run(this.name, sha256(text), vector);
    this.#vectors.set(text, vector);
  }
}
