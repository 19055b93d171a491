import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import {
  checkPages,
  checkpoint,
  checkSmallTables,
  Database,
  type ExtraMigrations,
  isDamage,
  openDatabase,
} from "../database.ts";
import { expireMigrationCopy } from "../database_copy.ts";
import { renameFile } from "../rename.ts";
import { obstacleOf, probeDatabase, probeFolder, StorageError } from "../storage.ts";
import { messageOf, UserError } from "../user_error.ts";
import { clearRestoreMark, readRestoreMark, type RestoreMark } from "./restore_mark.ts";

/** Long enough for another program's single write. The wait blocks the listener. */
const LISTENER_WAIT_MS = 100;
const TERMINAL_WAIT_MS = 1000;
/** `secure_delete` overwrites deleted rows, so that what someone has asked to erase leaves the file. */
const PRAGMAS = ["synchronous = FULL", "secure_delete = ON"];
/** A check takes about 3 ms for each MiB, so a start leaves a large file's longest tables to `doctor`. */
const MAX_BYTES_CHECKED_WHOLE = 32 * 2 ** 20;
const MAX_ROWS_CHECKED = 50_000;

const statePath = (folder: string): string => join(folder, "nova.sqlite");
/** The file that holds the database's latest revision number. A database with a lower number has lost changes. */
const revisionPath = (folder: string): string => join(folder, "revision");

/** Thrown when the database is used after its listener has stopped. */
export class StateClosedError extends Error {
  override name = "StateClosedError";
}

/** A listener's database, nova.sqlite. Nothing else can rebuild it, so lost changes are detected and reported. */
export class StateFile {
  readonly database: Database;
  /** A message for the owner, if state has been lost since the last run. */
  readonly loss: string | undefined;
  /** Set if `restore` has put this database here since the last run. */
  readonly restore: RestoreMark | undefined;
  /** The number in the revision file when the database was opened. */
  readonly #revisionAtOpen: number;

  /** After `onFailure` nothing more is written, so the file stays as a crash would have left it. */
  constructor(
    private readonly folder: string,
    migrations: string[],
    private readonly onFailure: (error: StorageError) => void,
    extra?: ExtraMigrations,
  ) {
    const path = statePath(folder);
    // SQLite would silently open a read-only file, and leave read-only journals beside it.
    const unwritable = probeDatabase(path);
    if (unwritable) throw unwritable;
    this.restore = readRestoreMark(folder);
    using stack = new DisposableStack();
    try {
      this.database = stack.use(openDatabase(path, migrations, { pragmas: PRAGMAS, waitMs: LISTENER_WAIT_MS, extra }));
      if (statSync(path).size <= MAX_BYTES_CHECKED_WHOLE) checkPages(this.database);
      else checkSmallTables(this.database, MAX_ROWS_CHECKED);
      this.#revisionAtOpen = readRevisionFile(folder);
      this.loss = describeLoss(folder, this.database);
    } catch (error) {
      throw toOpenError(folder, error);
    }
    stack.move();
    this.database.mapError = (error) => obstacleOf(error) ? this.#fail(error) : error;
  }

  /** Increments the revision number, in the database and in the revision file beside it. */
  advance(): void {
    // SQLite would go on writing to the deleted file.
    if (!existsSync(statePath(this.folder))) throw this.#fail(new Error("it has been deleted"));
    // The count continues after a loss. If it restarted, a backup that is restored later would look up to date.
    const [row] = this.database.prepare("UPDATE revision SET number = max(number, ?) + 1 RETURNING number")
      .all(this.#revisionAtOpen);
    try {
      Deno.writeTextFileSync(`${revisionPath(this.folder)}.new`, `${row?.number}`, { mode: 0o600 });
      renameFile(`${revisionPath(this.folder)}.new`, revisionPath(this.folder));
    } catch {
      // The revision file then lags behind the database, which never counts as a loss.
    }
    if (this.restore) clearRestoreMark(this.folder);
    expireMigrationCopy(statePath(this.folder));
  }

  close(): void {
    this.database.mapError = () => new StateClosedError("The listener's database is closed.");
    if (this.database.isOpen) this.database.close();
  }

  #fail(cause: unknown): StorageError {
    const failure = new StorageError(statePath(this.folder), cause);
    this.database.mapError = () => failure;
    this.database.exec("PRAGMA query_only = ON");
    this.onFailure(failure);
    return failure;
  }
}

/** Moves a stopped listener's write-ahead log into nova.sqlite. Returns a warning if some of it remains. */
export function checkpointState(folder: string): string | undefined {
  const path = statePath(folder);
  if (!existsSync(path) || !existsSync(`${path}-wal`)) return undefined;
  const warning = (why: string): string | undefined =>
    statSync(`${path}-wal`, { throwIfNoEntry: false })?.size
      ? `The latest changes are still in ${path}-wal, because ${why}. Copy or move the two files together.`
      : undefined;
  try {
    using database = new Database(path, { waitMs: TERMINAL_WAIT_MS });
    return checkpoint(database) ? undefined : warning("another program is using the database");
  } catch (error) {
    return warning(obstacleOf(error)?.why ?? messageOf(error));
  }
}

/** What is wrong with a listener's database, if anything. The check changes nothing. */
export function checkState(folder: string): string | undefined {
  const path = statePath(folder);
  const unwritable = probeFolder(folder) ?? probeDatabase(path);
  if (unwritable) return unwritable.message;
  try {
    if (!existsSync(path)) return describeLoss(folder, undefined);
    using database = new Database(path, { waitMs: TERMINAL_WAIT_MS, readOnly: true });
    checkPages(database);
    return describeLoss(folder, database);
  } catch (error) {
    return toOpenError(folder, error).message;
  }
}

function toOpenError(folder: string, cause: unknown): UserError {
  const path = statePath(folder);
  if (cause instanceof UserError) return cause;
  if (isDamage(cause)) {
    const fix = "It is damaged: restore it, or move it away to start afresh.";
    return new UserError(`Cannot open ${path}: ${messageOf(cause)}. ${fix}`, { cause });
  }
  // SQLite's own words are often only "disk I/O error" or "unable to open database file".
  return probeFolder(folder) ??
    (obstacleOf(cause)
      ? new StorageError(path, cause)
      : new UserError(`Cannot open ${path}: ${messageOf(cause)}.`, { cause }));
}

/** The database's revision number. Undefined if nothing has ever been saved in it. */
function revisionOf(database: DatabaseSync): number | undefined {
  const firstRowOf = (table: string): Record<string, unknown> | undefined =>
    database.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(table) &&
    database.prepare(`SELECT * FROM ${table} LIMIT 1`).get();
  // Version 3.0.0 counted no revisions, but noted each time that it connected.
  return Number(firstRowOf("revision")?.number) || (firstRowOf("identifies") ? 0 : undefined);
}

function readRevisionFile(folder: string): number {
  const recorded = existsSync(revisionPath(folder)) ? Number(Deno.readTextFileSync(revisionPath(folder))) : 0;
  return Number.isSafeInteger(recorded) ? recorded : 0;
}

function describeLoss(folder: string, database: DatabaseSync | undefined): string | undefined {
  if (readRestoreMark(folder)) return undefined;
  // Read the revision file first, since a running listener advances the database before the file.
  const recorded = readRevisionFile(folder);
  const revision = database && revisionOf(database);
  if ((revision ?? 0) >= recorded) return undefined;
  const what = revision === undefined
    ? `${statePath(folder)} was deleted or emptied, or has lost its -wal file, so Nova's saved state is gone`
    : `${statePath(folder)} is an older copy, or has lost its -wal file, so Nova's latest changes are gone`;
  return `${what}. Check your schedules, approvals and settings, or stop Nova and restore a newer copy.`;
}
