import type { MemoryContext } from "../api/part.ts";
import { type LogEntry, requestOf } from "../log/entry.ts";
import type { Log } from "../log/log.ts";
import type { Backlog, PendingText } from "./backlog.ts";
import { MAX_TEXT_LENGTH } from "./model.ts";
import { SignIndex } from "./sign_index.ts";
import { storedIn, type StoredVector, type Vector } from "./vector.ts";

/** How many vectors a search reads whole. */
const SHORTLIST = 200;

/** One vector for each of the log's entries that has been answered. */
export class LogVectors implements Backlog {
  /** The entries that need a vector, the oldest first. */
  #missing: number[] = [];
  #signs?: SignIndex;

  constructor(private readonly context: MemoryContext, private readonly log: Log, onPending: () => void) {
    const renew = ({ id }: LogEntry): void => {
      context.store.database.prepare("DELETE FROM memory_log_vectors WHERE entry_id = ?").run(id);
      this.#signs?.invalidate(id);
      if (!this.#missing.includes(id)) this.#missing.push(id);
      onPending();
    };
    log.listen({ onAnswer: renew, onRetract: renew });
  }

  open(dimensions: number): void {
    this.#signs = new SignIndex(
      dimensions,
      (from, until) => this.#select("entry_id >= ? AND entry_id < ?", from, until),
    );
    this.#load(this.#signs, 0);
    const missing = "SELECT json_group_array(id) AS ids FROM (" +
      "SELECT id FROM memory_log WHERE id NOT IN (SELECT entry_id FROM memory_log_vectors) ORDER BY id)";
    this.#missing = JSON.parse(`${this.context.store.database.prepare(missing).get()?.ids}`);
  }

  /** The newest first, since those are the likeliest to be asked about. */
  pending(limit: number): PendingText[] {
    return this.#missing.slice(-limit).map((id) => {
      const text = this.#textOf(id);
      return { text, settle: (vector) => this.#textOf(id) === text && this.#save(id, vector) };
    });
  }

  /** The vectors of those of these entries that seem nearest. */
  nearest(question: Vector, ids: number[]): { id: number; vector: StoredVector }[] {
    const shortlist = ids.length > SHORTLIST ? this.#signs?.nearest(question, ids, SHORTLIST) ?? [] : ids;
    return this.#select("entry_id IN (SELECT value FROM json_each(?))", JSON.stringify(shortlist));
  }

  /** Reads the signs from this ID on, a page at a time, so that neither the listener nor a search waits for them all. */
  #load(signs: SignIndex, from: number): void {
    const { clock, store: { database } } = this.context;
    const id = database.prepare("SELECT min(entry_id) AS id FROM memory_log_vectors WHERE entry_id >= ?").get(from)?.id;
    if (id) clock.after(0, () => signs === this.#signs && this.#load(signs, signs.load(Number(id))));
  }

  /** Empty for an entry that is gone, whose turn has not ended, or that nobody can recall. */
  #textOf(id: number): string {
    const [entry] = this.log.entries([id]);
    if (entry?.answer === undefined || !this.#isRecallable(entry)) return "";
    // A long request leaves some room for its answer.
    const room = Math.max(MAX_TEXT_LENGTH * 0.6, MAX_TEXT_LENGTH - entry.answer.length);
    return `${requestOf(entry).slice(0, room)}\n${entry.answer}`.trim();
  }

  #isRecallable({ personId, isMember, guildId }: LogEntry): boolean {
    const { owner, settings, servers } = this.context;
    return personId === owner.id ? settings.log : isMember && servers.settingsOf(guildId)?.memory === true;
  }

  #save(id: number, vector: StoredVector | undefined): void {
    const place = this.#missing.lastIndexOf(id);
    if (place >= 0) this.#missing.splice(place, 1);
    if (!vector) return;
    this.context.store.database.prepare("INSERT OR REPLACE INTO memory_log_vectors VALUES (?, ?)").run(id, vector);
    this.#signs?.invalidate(id);
  }

  #select(condition: string, ...values: (string | number)[]): { id: number; vector: StoredVector }[] {
    return this.context.store.database.prepare(`SELECT entry_id, vector FROM memory_log_vectors WHERE ${condition}`)
      .all(...values)
      .map((row) => ({ id: Number(row.entry_id), vector: storedIn(row.vector) }));
  }
}
