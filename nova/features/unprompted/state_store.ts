import { DAY_MS } from "../../../gateway/time/time.ts";
import type { Store } from "../../api/store.ts";
import { type Decision, emptyState, type Sample, type ServerState } from "./state.ts";

const HISTORY_MS = 7 * DAY_MS;

/** Each server's state, with a week of its decisions and samples. Nothing is cached, so an erasure is seen at once. */
export class StateStore {
  constructor(private readonly store: Pick<Store, "database" | "transaction">) {}

  read(guildId: string): ServerState {
    const row = this.store.database.prepare("SELECT state FROM unprompted_states WHERE guild_id = ?").get(guildId);
    return { ...emptyState(), ...row && JSON.parse(`${row.state}`) };
  }

  /** Saves what `work` changes in the state. Whatever else it stores is part of the same transaction. */
  change<Result>(guildId: string, work: (state: ServerState) => Result): Result {
    const state = this.read(guildId);
    const before = JSON.stringify(state);
    return this.store.transaction(() => {
      const result = work(state);
      const after = JSON.stringify(state);
      if (after !== before) {
        this.store.database.prepare("INSERT OR REPLACE INTO unprompted_states VALUES (?, ?)").run(guildId, after);
      }
      return result;
    });
  }

  /** Newest first. */
  decisions(guildId: string, limit: number): Decision[] {
    return this.store.database
      .prepare("SELECT record FROM unprompted_decisions WHERE guild_id = ? ORDER BY id DESC LIMIT ?")
      .all(guildId, limit).map(({ record }) => JSON.parse(`${record}`));
  }

  /** Gives an ID for `amendDecision`. */
  addDecision(guildId: string, decision: Decision): number {
    const { lastInsertRowid } = this.store.database
      .prepare("INSERT INTO unprompted_decisions (guild_id, at, record) VALUES (?, ?, ?)")
      .run(guildId, Math.round(decision.at), JSON.stringify(decision));
    return Number(lastInsertRowid);
  }

  amendDecision(id: number, changes: Partial<Decision>): void {
    this.store.database.prepare("UPDATE unprompted_decisions SET record = json_patch(record, ?) WHERE id = ?")
      .run(JSON.stringify(changes), id);
  }

  /** Oldest first. There is one every few minutes while any topic has pressure, and none otherwise. */
  samples(guildId: string, since: number): Sample[] {
    return this.store.database
      .prepare("SELECT sample FROM unprompted_samples WHERE guild_id = ? AND at >= ? ORDER BY at")
      .all(guildId, since).map(({ sample }) => JSON.parse(`${sample}`));
  }

  addSample(guildId: string, sample: Sample): void {
    this.store.database.prepare("INSERT OR REPLACE INTO unprompted_samples VALUES (?, ?, ?)")
      .run(guildId, Math.round(sample.at), JSON.stringify(sample));
  }

  prune(now: number): void {
    for (const table of ["unprompted_decisions", "unprompted_samples"]) {
      this.store.database.prepare(`DELETE FROM ${table} WHERE at < ?`).run(now - HISTORY_MS);
    }
  }
}
