import { DatabaseSync } from "node:sqlite";
import { messageOf, UserError } from "./user_error.ts";

/** Opens a private SQLite file and brings it up to date. `user_version` counts the migrations that it has had. */
export function openDatabase(path: string, migrations: string[]): DatabaseSync {
  // SQLite gives its journal files the mode of this one.
  Deno.openSync(path, { create: true, write: true, mode: 0o600 }).close();
  const database = new DatabaseSync(path);
  try {
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (database.prepare("PRAGMA quick_check").get()?.quick_check !== "ok") throw new Error("its pages are damaged");
  } catch (cause) {
    throw new UserError(`Cannot open ${path}: ${messageOf(cause)}. Restore it, or move it away to start afresh.`, {
      cause,
    });
  }
  const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
  if (version > migrations.length) {
    throw new UserError(`${path} was written by a newer discord-nova. Upgrade this one.`);
  }
  for (const [index, migration] of migrations.entries().drop(version)) {
    database.exec(`BEGIN; ${migration}; PRAGMA user_version = ${index + 1}; COMMIT`);
  }
  return database;
}

/** All of the work's changes, or none. */
export function atomically<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec("BEGIN");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } finally {
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}
