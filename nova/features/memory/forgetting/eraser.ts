import { DAY_MS, HOUR_MS } from "../../../../gateway/time/time.ts";
import { purgeErased } from "../../../../host/database.ts";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import type { MemoryContext } from "../api/part.ts";
import { MEMBER_RETENTION_DAYS } from "../api/settings.ts";
import { scrubCards } from "../cards/tables.ts";
import type { LogEntry } from "../log/entry.ts";
import { type Log, REMOVAL_BATCH } from "../log/log.ts";
import { scrubLog } from "../log/tables.ts";
import { scrubSummaries } from "../working/tables.ts";
import { scrubVectors } from "../vectors/tables.ts";

const EXPIRE_EVERY_MS = HOUR_MS;
/** Anyone can delete a message, so that must not make Nova write the whole log anew more than about once a day. */
const SCRUB_AFTER_MS = DAY_MS - EXPIRE_EVERY_MS;

/** Takes entries out of the log, when asked and when they expire, and their bytes out of the file. */
export class Eraser {
  constructor(private readonly context: MemoryContext, private readonly log: Log) {
    const { store: { database }, clock } = context;
    const noteRemnants = "INSERT OR IGNORE INTO memory_remnants VALUES (1, ?)";
    log.listen({ onRetract: () => database.prepare(noteRemnants).run(clock.now()) });
  }

  start(): void {
    const { clock } = this.context;
    this.#expire();
    clock.every(EXPIRE_EVERY_MS, () => this.#expire());
  }

  erase(entries: LogEntry[]): void {
    this.log.remove(entries);
    this.scrub();
  }

  /** Writes the log anew, which takes about a second for each 10,000 entries. */
  scrub(): void {
    const { store } = this.context;
    store.transaction(() => {
      scrubLog(store.database);
      scrubCards(store.database);
      scrubSummaries(store.database);
      scrubVectors(store.database);
    });
    purgeErased(store.database);
  }

  #expire(): void {
    const { log, context: { settings: { retentionDays = Infinity }, clock } } = this;
    // Discord's time, since a machine whose clock is years ahead would otherwise erase everything.
    const before = (days: number): number => Math.max(0, discordNow() - days * DAY_MS);
    const expired = log.select("at < ? LIMIT ?", before(retentionDays), REMOVAL_BATCH);
    const due = expired.length > 0
      ? expired
      : log.select("is_member AND at < ? LIMIT ?", before(MEMBER_RETENTION_DAYS), REMOVAL_BATCH);
    if (due.length === 0) return this.#scrubIfDue();
    log.remove(due);
    clock.after(0, () => this.#expire());
  }

  #scrubIfDue(): void {
    const { store: { database }, clock } = this.context;
    if (database.prepare("SELECT 1 FROM memory_remnants WHERE since <= ?").get(clock.now() - SCRUB_AFTER_MS)) {
      this.scrub();
    }
  }
}
