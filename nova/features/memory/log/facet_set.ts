import type { DatabaseSync } from "node:sqlite";

/**
 * The IDs of the entries that pass a filter, kept in memory. To match a word together with a facet that most entries
 * have, FTS5 walks that facet's whole list, which costs four times as much as the word alone.
 * The filter must use only facets that never change. The set may still have IDs of entries that are gone.
 */
export class FacetSet {
  #flags = new Uint8Array();
  #count = 0;
  #lastId = 0;

  constructor(private readonly database: DatabaseSync, private readonly facets: string) {}

  /** The share of the log that passes. */
  get share(): number {
    return this.#count / Math.max(1, this.#lastId);
  }

  has(id: number): boolean {
    return this.#flags[id] === 1;
  }

  copy(): FacetSet {
    const copy = new FacetSet(this.database, this.facets);
    [copy.#flags, copy.#count, copy.#lastId] = [this.#flags.slice(), this.#count, this.#lastId];
    return copy;
  }

  /** Reads the entries that are new since the last call. */
  update(): this {
    const lastId = Number(this.database.prepare("SELECT max(id) AS id FROM memory_log").get()?.id ?? 0);
    if (lastId <= this.#lastId) return this;
    const row = this.database.prepare(
      `SELECT json_group_array(rowid) AS ids FROM (
        SELECT rowid FROM memory_index WHERE memory_index MATCH ? AND rowid > ? ORDER BY rowid DESC
      )`,
    ).get(this.facets, BigInt(this.#lastId));
    if (lastId >= this.#flags.length) {
      const larger = new Uint8Array(lastId + 1024);
      larger.set(this.#flags);
      this.#flags = larger;
    }
    const ids: number[] = JSON.parse(`${row?.ids}`);
    for (const id of ids) this.#flags[id] = 1;
    [this.#count, this.#lastId] = [this.#count + ids.length, lastId];
    return this;
  }
}
