import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { checkPages, checkpoint, Database, isDamage, openDatabase } from "../database.ts";
import { obstacleOf, probeDatabase, probeFolder, StorageError } from "../storage.ts";
import { messageOf, UserError } from "../user_error.ts";

/** Enough for another program's single write. The listener does nothing else meanwhile. */
const LISTENER_WAIT_MS = 100;
const TERMINAL_WAIT_MS = 1000;
/** What someone has had erased is overwritten. */
const PRAGMAS = ["synchronous = FULL", "secure_delete = ON"];

const statePath = (folder: string): string => join(folder, "nova.sqlite");
/** Holds the database's latest revision number. A database with a lower one has lost changes. */
const revisionPath = (folder: string): string => join(folder, "revision");

/** Thrown at work that uses the database after its listener has stopped. */
export class StateClosed extends Error {
  override name = "StateClosed";
}

/** A listener's database, nova.sqlite, which cannot be made again from anything else. */
export class StateFile {
  readonly database: Database;
  /** What was found to have vanished since the last run, in words for the owner. */
  readonly loss: string | undefined;
  /** The revision that was noted when it was opened. */
  readonly #noted: number;

  /** After `onFailure` nothing more is written, so the file stays as a crash would have left it. */
  constructor(
    private readonly folder: string,
    migrations: string[],
    private readonly onFailure: (error: StorageError) => void,
  ) {
    const path = statePath(folder);
    // SQLite would open a read-only file without a word, and leave read-only journals beside it.
    const refusal = probeDatabase(path);
    if (refusal) throw refusal;
    using stack = new DisposableStack();
    try {
      this.database = stack.use(openDatabase(path, migrations, { pragmas: PRAGMAS, waitMs: LISTENER_WAIT_MS }));
      checkPages(this.database);
      this.#noted = notedRevision(folder);
      this.loss = lossOf(folder, this.database);
    } catch (error) {
      throw explain(folder, error);
    }
    stack.move();
    this.database.mapError = (error) => obstacleOf(error) ? this.#fail(error) : error;
  }

  /** Takes the next revision number, and notes it beside the database. */
  advance(): void {
    // SQLite would go on writing to the deleted file.
    if (!existsSync(statePath(this.folder))) throw this.#fail(new Error("it has been deleted"));
    // The count never starts again after a loss, or a backup that is restored later would look up to date.
    const [row] = this.database.prepare("UPDATE revision SET number = max(number, ?) + 1 RETURNING number")
      .all(this.#noted);
    try {
      Deno.writeTextFileSync(`${revisionPath(this.folder)}.new`, `${row?.number}`, { mode: 0o600 });
      Deno.renameSync(`${revisionPath(this.folder)}.new`, revisionPath(this.folder));
    } catch {
      // The note stays behind the database, which is never taken for a loss.
    }
  }

  close(): void {
    this.database.mapError = () => new StateClosed("The listener's database is closed.");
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

/** Leaves all of a stopped listener's state in nova.sqlite. Gives a warning if some is still in the log beside it. */
export function consolidateState(folder: string): string | undefined {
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

/** What is wrong with a listener's database, if anything. It changes nothing in it. */
export function checkState(folder: string): string | undefined {
  const path = statePath(folder);
  const unwritable = probeFolder(folder) ?? probeDatabase(path);
  if (unwritable) return unwritable.message;
  try {
    if (!existsSync(path)) return lossOf(folder, undefined);
    using database = new Database(path, { waitMs: TERMINAL_WAIT_MS, readOnly: true });
    checkPages(database);
    return lossOf(folder, database);
  } catch (error) {
    return explain(folder, error).message;
  }
}

function explain(folder: string, cause: unknown): UserError {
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

/** Undefined for a database in which nothing has been saved. */
function revisionOf(database: DatabaseSync): number | undefined {
  const firstRowOf = (table: string): Record<string, unknown> | undefined =>
    database.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(table) &&
    database.prepare(`SELECT * FROM ${table} LIMIT 1`).get();
  // Version 3.0.0 counted no revisions, but noted each time that it connected.
  return Number(firstRowOf("revision")?.number) || (firstRowOf("identifies") ? 0 : undefined);
}

function notedRevision(folder: string): number {
  const noted = existsSync(revisionPath(folder)) ? Number(Deno.readTextFileSync(revisionPath(folder))) : 0;
  return Number.isSafeInteger(noted) ? noted : 0;
}

function lossOf(folder: string, database: DatabaseSync | undefined): string | undefined {
  // The note is read first, since a running listener moves the database ahead of it.
  const noted = notedRevision(folder);
  const revision = database && revisionOf(database);
  if ((revision ?? 0) >= noted) return undefined;
  const what = revision === undefined
    ? `${statePath(folder)} was deleted or emptied, or has lost its -wal file, so Nova's saved state is gone`
    : `${statePath(folder)} is an older copy, or has lost its -wal file, so Nova's latest changes are gone`;
  return `${what}. Check your schedules, approvals and settings, or stop Nova and restore a newer copy.`;
}
