import type { DatabaseSync } from "node:sqlite";

/** nova.sqlite. A feature reads and writes only the tables that its manifest's migrations make. */
export interface Store {
  readonly database: DatabaseSync;
  /** Makes all of the work's changes, or none. Inside another transaction, it joins that one. */
  transaction<Result>(work: () => Result): Result;
  /** The same without waiting for the disk. A power cut undoes it unless an ordinary write has followed. */
  unsyncedTransaction<Result>(work: () => Result): Result;
  /** `table` has the columns `id`, `owner_id` and `record`. */
  records<Item extends { id: string }>(table: string): Records<Item>;
  /** Deletes what the core and every feature have stored about a member. */
  eraseUser(userId: string): void;
  /**
   * Records a choice about privacy or safety outside the database, for the manifest's `repeatChoices`. It takes the
   * place of any earlier one with that key. Only a digest of the key is stored, but the value is stored as it is.
   */
  recordChoice(key: string, value?: string): void;
  /** After a restore, repeats the erasures of people and the other choices since that time, and counts both. */
  repeatChoices(since: number): { erasures: number; others: number };
}

/** The choices that were recorded after a backup was made. */
export interface LaterChoices {
  has(key: string): boolean;
  values: string[];
}

/** A table of at most a few hundred JSON records. Each owner sees only their own. */
export interface Records<Item extends { id: string }> {
  /** Oldest first. */
  all(): Item[];
  get(id: string): Item | undefined;
  save(item: Item): Item;
  delete(id: string): void;
}
