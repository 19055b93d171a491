import type { SQLInputValue } from "node:sqlite";
import { setImmediate } from "node:timers/promises";
import { HOUR_MS } from "../gateway/time/time.ts";
import { facet } from "./facets.ts";
import type { ArchiveFile } from "./file.ts";
import { ArchiveWriter, type MessageRow } from "./writer.ts";

/** Messages erased per transaction. Each takes about a millisecond, and other writers wait meanwhile. */
const BATCH = 50;
const MATCHING = "id IN (SELECT rowid FROM search WHERE search MATCH ?)";

/**
 * Erases messages in bulk. A stored span shrinks before its messages are deleted, so after a crash no span claims
 * messages that are gone.
 */
export class Eraser {
  /** How many messages have been erased so far. */
  count = 0;
  readonly #writer: ArchiveWriter;

  /**
   * When `rewritesAt` or more messages are to go, the tables are rewritten without them, which blocks other writers.
   */
  constructor(private readonly file: ArchiveFile, private readonly rewritesAt = Infinity) {
    this.#writer = new ArchiveWriter(file);
  }

  async expired(cutoff: bigint): Promise<void> {
    const { file } = this;
    file.atomically(() => {
      const losing = "SELECT DISTINCT place_id FROM messages NOT INDEXED WHERE id < ?1";
      file.run(
        `UPDATE places SET from_id = max(from_id, ?1), until_id = max(until_id, ?1) WHERE id IN (${losing})`,
        cutoff,
      );
      file.run(
        `UPDATE channels SET from_id = max(from_id, ?1) WHERE id IN (SELECT root_id FROM places WHERE id IN (${losing}))`,
        cutoff,
      );
      file.run("DELETE FROM deleted WHERE at < ?", Date.now() - HOUR_MS);
    });
    await this.#erase("id < ?", cutoff);
  }

  /**
   * Erases a user's messages, their threads' titles, and their name in other people's messages. Add the user to
   * `ForgottenIds` first.
   */
  async user(userId: string): Promise<void> {
    const { file } = this;
    const [own, mention, quote] = [facet("by", userId), facet("mentions", userId), facet("is", "quoting")];
    file.atomically(() => {
      const naming = file.all<MessageRow>(
        `SELECT id FROM messages WHERE ${MATCHING} AND instr(body, ?)`,
        `("${mention}" OR "${quote}") NOT "${own}"`,
        `"id":"${userId}"`,
      );
      file.run(
        "UPDATE places SET channel = json_remove(channel, '$.name', '$.owner_id') WHERE channel ->> 'owner_id' = ?",
        userId,
      );
      for (const { id } of naming) this.#writer.change(`${id}`, (message) => message);
    });
    await this.#erase(MATCHING, `"${own}"`);
  }

  /**
   * Erases threads, and channels with their threads. Also finishes any earlier erasure of places that was interrupted.
   */
  async places(ids: string[]): Promise<void> {
    const { file } = this;
    file.atomically(() => {
      for (const id of ids) {
        file.run("DELETE FROM channels WHERE id = ?", id);
        file.run("INSERT OR IGNORE INTO lost SELECT id FROM places WHERE id = ?1 OR root_id = ?1", id);
        file.run("DELETE FROM places WHERE id = ?1 OR root_id = ?1", id);
      }
    });
    const lost = `[${file.all<MessageRow>("SELECT id FROM lost").map(({ id }) => id)}]`;
    const stillLost = "(SELECT id FROM lost WHERE id IN (SELECT value FROM json_each(?)))";
    await this.#erase(`place_id IN ${stillLost}`, lost);
    file.run(`DELETE FROM lost WHERE id IN ${stillLost}`, lost);
  }

  /** Erases the stored channels for which `shouldErase` is true. */
  channels(shouldErase: (channelId: string, guildId: string) => boolean): Promise<void> {
    const all = this.file.all<{ id: bigint; guild_id: bigint }>("SELECT id, guild_id FROM channels");
    return this.places(all.filter(({ id, guild_id }) => shouldErase(`${id}`, `${guild_id}`)).map(({ id }) => `${id}`));
  }

  /** Whether the file's free space may still hold a copy of erased text. */
  get hasRemnants(): boolean {
    return this.file.get("SELECT 1 FROM remnants") !== undefined;
  }

  remnants(): void {
    this.#rewriteWithout("id = ?", null);
  }

  async #erase(condition: string, value: SQLInputValue): Promise<void> {
    const { file, rewritesAt } = this;
    const some = (limit: number): string => `FROM messages WHERE ${condition} LIMIT ${limit}`;
    if (rewritesAt < Infinity) {
      const found = file.get<{ count: bigint }>(`SELECT count(*) AS count FROM (SELECT 1 ${some(rewritesAt)})`, value);
      if (Number(found?.count) >= rewritesAt) return this.#rewriteWithout(condition, value);
    }
    for (let erased = BATCH; erased === BATCH; await setImmediate()) {
      this.count += erased = file.atomically(() => {
        const rows = file.all<MessageRow>(`SELECT id, tokens ${some(BATCH)}`, value);
        this.#writer.erase(rows);
        return rows.length;
      });
    }
  }

  /** SQLite zeroes a deleted row, but not the copy that it may have left behind when it moved that row between pages. */
  #rewriteWithout(condition: string, value: SQLInputValue): void {
    const { file } = this;
    file.atomically(() => {
      // With a trigger, SQLite empties a table row by row, and does not clear its first page.
      const triggers = file.all<{ name: string; sql: string }>(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'",
      );
      for (const { name } of triggers) file.run(`DROP TRIGGER ${name}`);
      file.run("DELETE FROM blocks");
      this.count += file.run(`DELETE FROM messages WHERE ${condition}`, value);
      for (const table of ["messages", "places"]) {
        file.run(`CREATE TABLE kept AS SELECT * FROM ${table}`);
        file.run(`DELETE FROM ${table}`);
        file.run(`INSERT INTO ${table} SELECT * FROM kept`);
        file.run("DROP TABLE kept");
      }
      file.run("INSERT INTO search (search) VALUES ('rebuild')");
      file.run("DELETE FROM remnants");
      for (const { sql } of triggers) file.run(sql);
    });
  }
}
