import { existsSync } from "node:fs";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { messageOf, UserError } from "./user_error.ts";

const BUSY_MS = 5000;
/** And what someone has had erased is overwritten. */
const DURABLE = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";

/** It prepares each statement once. One holds kilobytes that V8 does not count, so it is in no hurry to free them. */
export class Database extends DatabaseSync {
  readonly #statements = new Map<string, StatementSync>();

  override prepare(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => super.prepare(sql));
  }
}

/** Opens a private SQLite file and brings it up to date. `user_version` counts the migrations that it has had. */
export function openDatabase(path: string, migrations: string[], pragmas = DURABLE): DatabaseSync {
  // SQLite gives its journal files the mode of this one. Closing a file that it has open would drop its locks.
  if (!existsSync(path)) Deno.openSync(path, { create: true, write: true, mode: 0o600 }).close();
  const database = new Database(path, { timeout: BUSY_MS });
  try {
    const version = knownVersion(database, path, migrations);
    database.exec(`${pragmas}; PRAGMA journal_mode = WAL`);
    // Another process may be doing the same.
    if (version < migrations.length) {
      atomically(database, () => {
        const due = migrations.slice(knownVersion(database, path, migrations));
        database.exec([...due, `PRAGMA user_version = ${migrations.length}`].join(";"));
      });
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** The same for a small file that cannot be made again, which is checked whole first. */
export function openChecked(path: string, migrations: string[]): DatabaseSync {
  try {
    const database = openDatabase(path, migrations);
    if (database.prepare("PRAGMA quick_check").get()?.quick_check !== "ok") throw new Error("its pages are damaged");
    return database;
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    const fix = "Restore it, or move it away to start afresh.";
    throw new UserError(`Cannot open ${path}: ${messageOf(cause)}. ${fix}`, { cause });
  }
}

export function knownVersion(database: DatabaseSync, path: string, migrations: string[]): number {
  const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
  if (version <= migrations.length) return version;
  throw new UserError(`${path} was written by a newer discord-nova. Upgrade this one.`);
}

/** All of the work's changes, or none. */
export function atomically<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } finally {
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}
