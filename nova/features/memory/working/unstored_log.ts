import { Database, inTransaction } from "../../../../host/database.ts";
import type { MemoryContext } from "../api/part.ts";
import { Log } from "../log/log.ts";
import { Recorder } from "../log/recorder.ts";
import { eraseLogOf, LOG_TABLES } from "../log/tables.ts";
import type { MemoryTables } from "./conversation_memory.ts";
import { Summaries } from "./summaries.ts";
import { eraseSummariesOf, WORKING_TABLES } from "./tables.ts";

/** At this many entries the older half goes. Each removal costs a summary, so they are not removed one by one. */
const MAX_ENTRIES = 1000;

/** While `memory.log` is off, the owner's conversations go on from these tables, which are in no file. */
export class UnstoredLog implements MemoryTables {
  readonly isStored = false;
  readonly log: Log;
  readonly summaries: Summaries;
  readonly recorder: Recorder;
  readonly #database = new Database(":memory:", { waitMs: 0 });

  constructor(private readonly context: MemoryContext) {
    const database = this.#database;
    database.exec(`PRAGMA temp_store = MEMORY; ${LOG_TABLES}; ${WORKING_TABLES}`);
    this.log = new Log({
      database,
      transaction: (work) => database.isTransaction ? work() : inTransaction(database, work),
    });
    this.summaries = new Summaries(database);
    this.recorder = new Recorder(context, this.log, (actor) => actor.kind === "owner");
    this.log.listen({ onAnswer: ({ id }) => this.#trim(id) });
  }

  wipe(): void {
    eraseLogOf(this.#database, this.context.owner.id);
    eraseSummariesOf(this.#database, this.context.owner.id);
  }

  #trim(newestId: number): void {
    if (this.log.select("id <= ? LIMIT 1", newestId - MAX_ENTRIES).length === 0) return;
    this.log.remove(this.log.select("id <= ?", newestId - MAX_ENTRIES / 2));
  }
}
