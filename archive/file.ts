import { join } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import {
  checkPages,
  checkpoint,
  Database,
  inTransaction,
  isDamage,
  knownVersion,
  openDatabase,
} from "../host/database.ts";
import { existsSync } from "../host/lazy_node.ts";
import { expireMigrationCopy } from "../host/database_copy.ts";
import { obstacleOf } from "../host/storage.ts";
import { messageOf, UserError } from "../host/user_error.ts";

/** Append new migrations, and never change one that has been released. */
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
  `-- See blocks.ts. Triggers keep it right even while a listener from before this migration goes on writing.
  CREATE TABLE blocks (
    until_id INTEGER PRIMARY KEY, from_id INTEGER NOT NULL, places TEXT NOT NULL, authors TEXT NOT NULL, messages BLOB NOT NULL
  ) STRICT;
  CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
    DELETE FROM blocks WHERE until_id = (SELECT min(until_id) FROM blocks WHERE until_id > new.id) AND from_id <= new.id;
  END;
  CREATE TRIGGER message_changed AFTER UPDATE ON messages BEGIN
    DELETE FROM blocks WHERE until_id = (SELECT min(until_id) FROM blocks WHERE until_id > old.id) AND from_id <= old.id;
  END;
  CREATE TRIGGER message_erased AFTER DELETE ON messages BEGIN
    DELETE FROM blocks WHERE until_id = (SELECT min(until_id) FROM blocks WHERE until_id > old.id) AND from_id <= old.id;
  END`,
];
/** A reader cannot migrate, so it reads the first version too, which has no blocks. */
const VERSION_WITH_BLOCKS = 2;
/** With `synchronous = NORMAL`, a power cut may lose the last writes. The next sync repeats them. */
const PRAGMAS = [
  "auto_vacuum = FULL",
  "secure_delete = ON",
  "synchronous = NORMAL",
  "wal_autocheckpoint = 8000",
  "cache_size = -8000",
];
const WRITER_WAIT_MS = 5000;
export const READER_WAIT_MS = 1000;
export const LOCK_RETRY_MS = 50;

export const pathIn = (folder: string): string => join(folder, "archive.sqlite");

/** Thrown when the archive file cannot be used. The rest of the product keeps working without it. */
export class ArchiveError extends UserError {
  readonly isDamage: boolean;
  /** What blocked the operation, when the archive is not damaged. */
  readonly obstacle: "full" | "read-only" | "locked" | undefined;

  constructor(cause: unknown) {
    const isDamaged = cause instanceof SyntaxError || isDamage(cause);
    const obstacle = isDamaged ? undefined : obstacleOf(cause);
    const detail = messageOf(cause).replace(/\.$/, "");
    super(
      isDamaged
        ? `The archive is damaged: ${detail}. Run "discord-nova archive forget --all", then sync again.`
        : `The archive failed: ${obstacle ? `${obstacle.why}. ${obstacle.fix}` : `${detail}.`}`,
      { cause },
    );
    this.isDamage = isDamaged;
    this.obstacle = obstacle?.kind;
  }
}

export const isLocked = (error: unknown): boolean => error instanceof ArchiveError && error.obstacle === "locked";

/**
 * Retries `work` while the archive is locked. Use a connection that does not wait for locks, so that the event loop is
 * free between tries.
 */
export async function whenUnlocked<Result>(
  work: () => Result | Promise<Result>,
  isWorthWaiting: () => boolean,
): Promise<Result> {
  for (;; await delay(LOCK_RETRY_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isLocked(error) || !isWorthWaiting()) throw error;
    }
  }
}

export function withArchiveErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw cause instanceof ArchiveError ? cause : new ArchiveError(cause);
  }
}

/** One SQLite connection to the archive. Reads integers as `bigint`, and throws only `ArchiveError`. */
export class ArchiveFile implements Disposable {
  private constructor(private readonly database: DatabaseSync, readonly folder: string, readonly hasBlocks = true) {}

  /** `waitMs` is how long a statement may block on another process's lock. The listener passes 0. */
  static forWriting(folder: string, waitMs: number = WRITER_WAIT_MS): ArchiveFile {
    return withArchiveErrors(() => {
      Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
      return new ArchiveFile(openDatabase(pathIn(folder), MIGRATIONS, { pragmas: PRAGMAS, waitMs }), folder);
    });
  }

  /** Returns `undefined` if no sync has created the archive yet. */
  static forReading(folder: string, waitMs: number = READER_WAIT_MS): ArchiveFile | undefined {
    const path = pathIn(folder);
    if (!existsSync(path)) return undefined;
    return withArchiveErrors(() => {
      using stack = new DisposableStack();
      const database = stack.use(new Database(path, { readOnly: true, waitMs }));
      const version = knownVersion(database, path, MIGRATIONS);
      if (version === 0) return undefined;
      stack.move();
      return new ArchiveFile(database, folder, version >= VERSION_WITH_BLOCKS);
    });
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return withArchiveErrors(() => this.#prepare(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: SQLInputValue[]): number {
    return withArchiveErrors(() => Number(this.#prepare(sql).run(...values).changes));
  }

  atomically<Result>(work: () => Result): Result {
    return this.database.isTransaction ? work() : withArchiveErrors(() => inTransaction(this.database, work));
  }

  /** Checkpoints the write-ahead log, which still holds deleted text until this returns true. */
  flush(): boolean {
    withArchiveErrors(() => expireMigrationCopy(pathIn(this.folder)));
    return withArchiveErrors(() => checkpoint(this.database));
  }

  /** Reads the whole file, and throws if any of it is damaged. */
  verify(): void {
    withArchiveErrors(() => {
      checkPages(this.database);
      // SQLite cannot tell when the last page of a long row has been overwritten.
      if (this.get("SELECT 1 FROM messages WHERE NOT json_valid(body) OR instr(CAST(body AS BLOB), x'00') LIMIT 1")) {
        throw new Error("a message in it is malformed");
      }
    });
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
