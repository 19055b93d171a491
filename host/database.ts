import { DatabaseSync, type StatementSync } from "node:sqlite";
import { existsSync } from "./lazy_node.ts";
import { expireMigrationCopy, keepMigrationCopy, removeMigrationCopy } from "./database_copy.ts";
import { messageOf, UserError } from "./user_error.ts";

export interface DatabaseOptions {
  /** How long a statement waits for another program's lock. The wait blocks the whole thread. */
  waitMs: number;
  readOnly?: boolean;
}

/**
 * A SQLite connection that caches its prepared statements. Each holds kilobytes of native memory that V8 does not
 * count, so uncached statements would pile up before being collected.
 */
export class Database extends DatabaseSync {
  /** Turns a statement's error into the error to throw. */
  mapError = (error: unknown): unknown => error;
  readonly #statements = new Map<string, StatementSync>();

  constructor(path: string, { waitMs, readOnly = false }: DatabaseOptions) {
    super(path, { timeout: waitMs, readOnly });
  }

  override exec(sql: string): void {
    this.#mapped(() => super.exec(sql));
  }

  override prepare(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => {
      const statement = this.#mapped(() => super.prepare(sql));
      for (const name of ["run", "get", "all"] as const) {
        const method = statement[name];
        const value = (...values: unknown[]): unknown => this.#mapped(() => Reflect.apply(method, statement, values));
        Object.defineProperty(statement, name, { value });
      }
      return statement;
    });
  }

  #mapped<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.mapError(error);
    }
  }
}

/** Tables whose migrations are counted apart from `user_version`, as the features' are. */
export interface ExtraMigrations {
  /** Throws a `NewerDataError` if a newer version of the program wrote those tables. */
  areDue(database: DatabaseSync, path: string): boolean;
  run(database: DatabaseSync): void;
}

/** Thrown before anything is changed, if a newer version of the program wrote the data. */
export class NewerDataError extends UserError {
  override name = "NewerDataError";

  constructor(path: string, part?: string) {
    super(`${path} was written by a newer discord-nova${part ? ` (in ${part})` : ""}. Upgrade this one.`);
  }
}

/**
 * Opens a SQLite file that only this user can read, and runs its pending migrations in one transaction, after keeping a
 * copy. `user_version` counts those already run.
 */
export function openDatabase(
  path: string,
  migrations: string[],
  { pragmas, waitMs, extra }: { pragmas: string[]; waitMs: number; extra?: ExtraMigrations },
): Database {
  // Create the file first, since SQLite copies its mode to the journals. Never open one that exists: closing it would
  // drop SQLite's locks.
  if (!existsSync(path)) Deno.openSync(path, { create: true, write: true, mode: 0o600 }).close();
  const database = new Database(path, { waitMs });
  try {
    const isBehind = (): boolean =>
      [knownVersion(database, path, migrations) < migrations.length, extra?.areDue(database, path)].includes(true);
    const wasBehind = isBehind();
    for (const pragma of [...pragmas, "journal_mode = WAL"]) database.exec(`PRAGMA ${pragma}`);
    expireMigrationCopy(path);
    if (wasBehind) {
      inTransaction(database, () => {
        // The versions are read again inside the transaction, since another process may be migrating too.
        if (!isBehind()) return;
        const version = knownVersion(database, path, migrations);
        if (version > 0) keepMigrationCopy(path);
        database.exec([...migrations.slice(version), `PRAGMA user_version = ${migrations.length}`].join(";"));
        extra?.run(database);
      });
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Reads every page, and throws an error that passes `isDamage` if one is wrong. */
export function checkPages(database: DatabaseSync): void {
  assertIntact(database.prepare("PRAGMA quick_check(1)").get());
}

/** As `checkPages`, in a time that does not grow with a log: it leaves out each table of more than `maxRows`. */
export function checkSmallTables(database: DatabaseSync, maxRows: number): void {
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0").all()
    .map(({ name }) => `"${`${name}`.replaceAll('"', '""')}"`);
  // Past the cache of statements, since each of these runs once.
  const first = (sql: string): Record<string, unknown> | undefined =>
    DatabaseSync.prototype.prepare.call(database, sql).get();
  const small = tables.filter((table) => !first(`SELECT 1 FROM ${table} LIMIT 1 OFFSET ${maxRows}`));
  if (small.length === tables.length) return checkPages(database);
  for (const table of ["sqlite_schema", ...small]) assertIntact(first(`PRAGMA quick_check(${table})`));
}

function assertIntact(result: Record<string, unknown> | undefined): void {
  if (result?.quick_check !== "ok") throw new Error("its pages are malformed");
}

/** Whether the file's own content is at fault, and not the disk or another program. */
export function isDamage(error: unknown): boolean {
  return /malformed|not a database|corrupt|vtable constructor failed|invalid fts5 file/.test(messageOf(error));
}

/**
 * Moves the write-ahead log into the main file. Returns false if another program's use of the database prevented that.
 */
export function checkpoint(database: DatabaseSync): boolean {
  return Number(database.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy) === 0;
}

/** Ends an erasure: `checkpoint`, and the removal of the copy from before a migration. Both still hold the rows. */
export function purgeErased(database: DatabaseSync): boolean {
  const path = database.location();
  if (path) removeMigrationCopy(path);
  return checkpoint(database);
}

/** The number of migrations that the database has had. Throws if a newer version of the program wrote it. */
export function knownVersion(database: DatabaseSync, path: string, migrations: string[]): number {
  const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
  if (version <= migrations.length) return version;
  throw new NewerDataError(path);
}

/** Runs `work` in a transaction, and rolls back if it throws. */
export function inTransaction<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } finally {
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}

/**
 * A transaction that does not wait for the disk, in a database that otherwise does. It outlasts a kill at once, and a
 * power cut from the next ordinary write, which syncs the whole write-ahead log. Inside another, it joins that one.
 */
export function inUnsyncedTransaction<Result>(database: DatabaseSync, work: () => Result): Result {
  if (database.isOpen && database.isTransaction) return work();
  database.exec("PRAGMA synchronous = NORMAL");
  try {
    return inTransaction(database, work);
  } finally {
    database.exec("PRAGMA synchronous = FULL");
  }
}

/**
 * Writes a table's rows into fresh pages, and frees all the old ones. `secure_delete` alone leaves copies of deleted
 * rows where a page was once split, and VACUUM needs more than the sandbox allows.
 */
export function rewriteTable(database: DatabaseSync, table: string): void {
  database.exec(
    `CREATE TABLE kept AS SELECT * FROM ${table}; DELETE FROM ${table};
    INSERT INTO ${table} SELECT * FROM kept; DROP TABLE kept`,
  );
}
