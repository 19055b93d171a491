import type { SQLInputValue, SQLOutputValue } from "node:sqlite";
import { indexTerms } from "../../../../archive/ranking/mod.ts";
import type { Store } from "../../../api/store.ts";
import { type LogEntry, requestOf } from "./entry.ts";
import { facet, facetsOf } from "./facets.ts";

/** Many entries are removed this many at a time, so that the listener is not held up. */
export const REMOVAL_BATCH = 200;

/** What other parts of memory do when the log changes. Each is called inside the change's transaction. */
export interface LogListener {
  /** A turn has ended, and its entry is complete. */
  onAnswer?(entry: LogEntry): void;
  /** This entry's words no longer stand: it was edited, deleted or has expired. Drop whatever was made from them. */
  onRetract?(entry: LogEntry): void;
}

/** An entry before its answer. */
export type LoggedRequest = Omit<LogEntry, "id" | "answer" | "exposure">;

/** The table of requests and answers, with its index. */
export class Log {
  readonly #listeners: LogListener[] = [];
  #changeCount = 0;

  constructor(private readonly store: Pick<Store, "database" | "transaction">) {}

  /** How often an entry has been written or removed since the start. */
  get changeCount(): number {
    return this.#changeCount;
  }

  listen(listener: LogListener): void {
    this.#listeners.push(listener);
  }

  /** `condition` is SQL over `memory_log`, and may end with an order and a limit. */
  select(condition: string, ...values: SQLInputValue[]): LogEntry[] {
    return this.store.database.prepare(`SELECT * FROM memory_log WHERE ${condition}`).all(...values).map(entryIn);
  }

  /** In the order of `ids`, without those that are gone. */
  entries(ids: number[]): LogEntry[] {
    const found = this.select("id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
    return ids.flatMap((id) => found.find((entry) => entry.id === id) ?? []);
  }

  ofRequest(requestId: string): LogEntry | undefined {
    return this.select("request_id = ?", requestId)[0];
  }

  ofChannel(channelId: string, limit: number): LogEntry[] {
    const ids = "SELECT rowid FROM memory_index WHERE memory_index MATCH ? LIMIT ?";
    return this.select(`id IN (${ids})`, `"${facet("in", channelId)}"`, limit);
  }

  /** The entries that a Discord message is a part of. A request that was tried again has several. */
  ofMessage(messageId: string, role: "request" | "answer"): LogEntry[] {
    const ids = "SELECT entry_id FROM memory_messages WHERE message_id = ? AND is_answer = ?";
    return this.select(`id IN (${ids})`, messageId, Number(role === "answer"));
  }

  /** The Discord messages that an entry's answer was posted as. */
  answerMessageIds({ id }: LogEntry): string[] {
    return this.store.database.prepare("SELECT message_id FROM memory_messages WHERE entry_id = ? AND is_answer")
      .all(id).map((row) => `${row.message_id}`);
  }

  /** Writes a request down. A request that runs again, as after a crash or an edit, keeps its entry. */
  saveRequest(request: LoggedRequest): void {
    const { database } = this.store;
    const earlier = this.ofRequest(request.requestId);
    if (earlier && JSON.stringify(earlier.parts) === JSON.stringify(request.parts)) return;
    this.store.transaction(() => {
      if (earlier) return this.#write({ ...earlier, ...request }, earlier);
      const { requestId, personId, personName, isMember, conversationKey, channelId, guildId = null, at } = request;
      const { lastInsertRowid } = database.prepare(
        `INSERT INTO memory_log (
          request_id, person_id, person_name, is_member, conversation, channel_id, guild_id, at,
          is_posted, parts, terms, facets
        ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, '[]', '', '')`,
      ).run(requestId, personId, personName, Number(isMember), conversationKey, channelId, guildId, at);
      this.#write({ ...request, id: Number(lastInsertRowid) });
    });
  }

  /** Reads the log as it will be once that request has been saved, and stores nothing. */
  readAsIfSaved<Result>(request: LoggedRequest | undefined, read: () => Result): Result {
    if (!request) return read();
    const [{ database }, changeCount] = [this.store, this.#changeCount];
    database.exec("BEGIN IMMEDIATE");
    try {
      this.saveRequest(request);
      return read();
    } finally {
      this.#changeCount = changeCount;
      if (database.isTransaction) database.exec("ROLLBACK");
    }
  }

  saveAnswer(entry: LogEntry, answer: Pick<LogEntry, "answer" | "exposure">, messageIds: string[]): void {
    this.store.transaction(() => {
      const answered = { ...entry, ...answer };
      this.#write(answered, entry);
      this.#link(entry.id, messageIds, "answer");
      for (const listener of this.#listeners) listener.onAnswer?.(answered);
    });
  }

  /** Replaces an entry's words, after an edit. */
  revise(entry: LogEntry, changes: Partial<Pick<LogEntry, "parts" | "answer" | "isPosted">>): void {
    this.store.transaction(() => {
      this.#write({ ...entry, ...changes }, entry);
      for (const listener of this.#listeners) listener.onRetract?.(entry);
    });
  }

  remove(entries: LogEntry[]): void {
    const { database } = this.store;
    this.store.transaction(() => {
      for (const entry of entries) {
        this.#changeCount++;
        this.#unindex(entry.id);
        database.prepare("DELETE FROM memory_log WHERE id = ?").run(entry.id);
        database.prepare("DELETE FROM memory_messages WHERE entry_id = ?").run(entry.id);
        for (const listener of this.#listeners) listener.onRetract?.(entry);
      }
    });
  }

  #write(entry: LogEntry, earlier?: LogEntry): void {
    const { database } = this.store;
    const { id, parts, answer = null, exposure, isPosted } = entry;
    const [terms, facets] = [indexTerms(`${requestOf(entry)}\n${answer ?? ""}`), facetsOf(entry)];
    this.#changeCount++;
    if (earlier) this.#unindex(id);
    database.prepare(
      "UPDATE memory_log SET parts = ?, answer = ?, exposure = ?, is_posted = ?, terms = ?, facets = ? WHERE id = ?",
    ).run(JSON.stringify(parts), answer, exposure ? JSON.stringify(exposure) : null, +isPosted, terms, facets, id);
    database.prepare("INSERT INTO memory_index (rowid, terms, facets) VALUES (?, ?, ?)").run(id, terms, facets);
    this.#link(id, parts.flatMap(({ messageId }) => messageId ?? []), "request");
  }

  #link(entryId: number, messageIds: string[], role: "request" | "answer"): void {
    this.store.database.prepare("INSERT OR IGNORE INTO memory_messages SELECT value, ?, ? FROM json_each(?)")
      .run(entryId, Number(role === "answer"), JSON.stringify(messageIds));
  }

  #unindex(id: number): void {
    this.store.database.prepare(
      `INSERT INTO memory_index (memory_index, rowid, terms, facets)
      SELECT 'delete', id, terms, facets FROM memory_log WHERE id = ?`,
    ).run(id);
  }
}

function entryIn(row: Record<string, SQLOutputValue>): LogEntry {
  return {
    id: Number(row.id),
    requestId: `${row.request_id}`,
    personId: `${row.person_id}`,
    personName: `${row.person_name}`,
    isMember: row.is_member === 1,
    conversationKey: `${row.conversation}`,
    channelId: `${row.channel_id}`,
    guildId: row.guild_id?.toString(),
    at: Number(row.at),
    isPosted: row.is_posted === 1,
    parts: JSON.parse(`${row.parts}`),
    answer: row.answer?.toString(),
    exposure: row.exposure === null ? undefined : JSON.parse(`${row.exposure}`),
  };
}
