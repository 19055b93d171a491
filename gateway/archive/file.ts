import { existsSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { atomically, Database, knownVersion, openDatabase } from "../../host/database.ts";
import { messageOf, UserError } from "../../host/user_error.ts";

/** Add to the end, and never change one that has been released. */
const MIGRATIONS = [
  `-- A listener keeps a server current. version changes whenever what a bot may read there might have.
  CREATE TABLE keepers (guild_id INTEGER PRIMARY KEY, bot_id INTEGER NOT NULL, heard_at INTEGER NOT NULL, version TEXT NOT NULL) STRICT;
  -- In this span, every message of the channel and of its threads is held.
  CREATE TABLE channels (
    id INTEGER PRIMARY KEY, guild_id INTEGER NOT NULL, from_id INTEGER, until_id INTEGER, is_followed INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  -- Each channel and thread, and how far it alone has been read.
  CREATE TABLE places (
    id INTEGER PRIMARY KEY, root_id INTEGER NOT NULL, is_private INTEGER NOT NULL, channel TEXT NOT NULL, from_id INTEGER, until_id INTEGER
  ) STRICT;
  CREATE INDEX places_root ON places (root_id);
  CREATE INDEX places_private ON places (root_id) WHERE is_private;
  CREATE TABLE messages (id INTEGER PRIMARY KEY, place_id INTEGER NOT NULL, tokens TEXT NOT NULL, body TEXT NOT NULL) STRICT;
  CREATE INDEX messages_place ON messages (place_id);
  CREATE VIRTUAL TABLE search USING fts5(tokens, content = messages, content_rowid = id, tokenize = ascii);
  INSERT INTO search (search, rank) VALUES ('secure-delete', 1), ('automerge', 8);
  -- Places whose messages are being erased, and are served no more.
  CREATE TABLE lost (id INTEGER PRIMARY KEY) STRICT;
  -- It has a row if something was erased since the file was last written anew.
  CREATE TABLE remnants (id INTEGER PRIMARY KEY) STRICT;
  -- So that a page of history that was already on its way does not bring one back.
  CREATE TABLE deleted (id INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT`,
];
/** A power cut may lose the last writes, which the next sync makes again. */
const PRAGMAS = [
  "auto_vacuum = FULL",
  "secure_delete = ON",
  "synchronous = NORMAL",
  "wal_autocheckpoint = 8000",
  "cache_size = -8000",
]
  .map((pragma) => `PRAGMA ${pragma}`).join(";");
const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

export const pathIn = (folder: string): string => join(folder, "archive.sqlite");

/** The archive cannot be used just now. Nothing else depends on it. */
export class ArchiveError extends UserError {
  readonly isDamage: boolean;

  constructor(cause: unknown) {
    const isDamage = cause instanceof SyntaxError ||
      [SQLITE_CORRUPT, SQLITE_NOTADB].includes(Object(cause).errcode & 0xff);
    const fix = isDamage ? ' Run "discord-nova archive forget --all", then sync again.' : "";
    super(`The archive ${isDamage ? "is damaged" : "failed"}: ${messageOf(cause).replace(/\.$/, "")}.${fix}`, {
      cause,
    });
    this.isDamage = isDamage;
  }
}

export function onFile<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw cause instanceof ArchiveError ? cause : new ArchiveError(cause);
  }
}

/** One connection to the archive. It reads integers as `bigint`, and all that it throws is an `ArchiveError`. */
export class ArchiveFile implements Disposable {
  private constructor(private readonly database: DatabaseSync, readonly folder: string) {}

  static forWriting(folder: string): ArchiveFile {
    return onFile(() => {
      Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
      return new ArchiveFile(openDatabase(pathIn(folder), MIGRATIONS, PRAGMAS), folder);
    });
  }

  /** Undefined before the first sync. */
  static forReading(folder: string): ArchiveFile | undefined {
    const path = pathIn(folder);
    if (!existsSync(path)) return undefined;
    return onFile(() => {
      using stack = new DisposableStack();
      const database = stack.use(new Database(path, { readOnly: true, timeout: 1000 }));
      if (knownVersion(database, path, MIGRATIONS) < MIGRATIONS.length) return undefined;
      stack.move();
      return new ArchiveFile(database, folder);
    });
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return onFile(() => this.#prepare(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: SQLInputValue[]): number {
    return onFile(() => Number(this.#prepare(sql).run(...values).changes));
  }

  atomically<Result>(work: () => Result): Result {
    return this.database.isTransaction ? work() : onFile(() => atomically(this.database, work));
  }

  /** Until this succeeds, what was deleted is still in the write-ahead log. */
  flush(): boolean {
    return this.get<{ busy: bigint }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy === 0n;
  }

  [Symbol.dispose](): void {
    if (this.database.isOpen) this.database.close();
  }

  #prepare(sql: string): StatementSync {
    const statement = this.database.prepare(sql);
    statement.setReadBigInts(true);
    return statement;
  }
}
