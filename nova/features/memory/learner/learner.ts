import { QuotaError } from "../../../../agents/mod.ts";
import { HOUR_MS, zoned } from "../../../../gateway/time/time.ts";
import type { Timer } from "../../../../host/clock.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LogEntry } from "../log/entry.ts";
import type { Log } from "../log/log.ts";
import { type Fact, factsIn, type Said, saidIn } from "./facts.ts";

/** A conversation has paused when it has had no answer for this long. */
export const PAUSE_MS = 5 * 60_000;
/** How long to wait after the first and the second failure. After a third, those words are left unlearned. */
const RETRY_DELAYS_MS = [HOUR_MS, 6 * HOUR_MS];
/** A cap can be raised, and credits added, at any time. */
const REFUSED_WAIT_MS = HOUR_MS;
/** How much of a person's words one call of the model gets. The rest waits for the next. */
const MAX_BATCH_LENGTH = 12_000;

/** Where facts from some people's words go: the owner's notes, or members' cards. */
export interface LearningTarget {
  /** Whether an entry may be learned from just now. */
  accepts(entry: LogEntry): boolean;
  /** `entry` is one of the conversation's. */
  prepare(entry: LogEntry, said: Said[]): LearningTask;
}

export interface LearningTask {
  instructions: string;
  /** What is known already. A fact's `replaces` counts these from 1. */
  known: string[];
  /** Called in the transaction that marks the words as learned. */
  save(facts: Fact[]): void;
  afterSave?(): void;
}

/**
 * Asks a model with no tools what is worth keeping of a person's own words, once their conversation has paused. It
 * never sees an answer, a paste or anyone else's text, so nothing that was planted in those can reach it.
 */
export class Learner {
  readonly #targets: LearningTarget[] = [];
  #timer?: Timer;
  #isWorking = false;

  constructor(private readonly context: MemoryContext, private readonly log: Log) {
    log.listen({ onAnswer: (entry) => this.#enqueue(entry) });
  }

  addTarget(target: LearningTarget): void {
    this.#targets.push(target);
  }

  /** A restart is a pause too, so whatever was left is due at once. */
  start(): void {
    const { store, clock } = this.context;
    store.database.prepare("UPDATE memory_unlearned SET due_at = ?").run(clock.now());
    this.#schedule();
  }

  /** Learns nothing from what a person has said so far, in one server or anywhere, even if a model is reading it. */
  dropWordsOf(personId: string, guildId?: string): void {
    const ids = "SELECT id FROM memory_log WHERE id = entry_id AND guild_id = ?2";
    this.context.store.database
      .prepare(`DELETE FROM memory_unlearned WHERE person_id = ?1 AND (?2 IS NULL OR EXISTS (${ids}))`)
      .run(personId, guildId ?? null);
  }

  #enqueue(entry: LogEntry): void {
    const { store: { database }, clock } = this.context;
    // A request that is tried again has the same words as before.
    const isNew = ({ messageId }: Said): boolean =>
      !messageId || this.log.ofMessage(messageId, "request").every(({ id }) => id >= entry.id);
    if (!this.#targetOf(entry) || !saidIn(entry).some(isNew)) return;
    const dueAt = clock.now() + PAUSE_MS;
    database.prepare("INSERT OR IGNORE INTO memory_unlearned VALUES (?, ?, ?, ?, 0)")
      .run(entry.id, entry.personId, entry.conversationKey, dueAt);
    // Earlier words go with these, so that an older fact never lands after a newer one.
    database.prepare("UPDATE memory_unlearned SET due_at = ? WHERE conversation = ?").run(dueAt, entry.conversationKey);
    this.#schedule();
  }

  #targetOf(entry: LogEntry): LearningTarget | undefined {
    return this.#targets.find((target) => target.accepts(entry));
  }

  #schedule(): void {
    const { store, clock, signal } = this.context;
    if (this.#isWorking || signal.aborted) return;
    this.#timer?.cancel();
    const next = store.database.prepare("SELECT * FROM memory_unlearned ORDER BY due_at, entry_id LIMIT 1").get();
    if (!next) return;
    this.#timer = clock.at(Number(next.due_at), async () => {
      this.#isWorking = true;
      await this.#learnOrPostpone(`${next.conversation}`, `${next.person_id}`).finally(() => this.#isWorking = false);
      this.#schedule();
    });
  }

  async #learnOrPostpone(conversation: string, personId: string): Promise<void> {
    const { store: { database }, clock, signal, log } = this.context;
    const ids = this.#nextBatch(conversation, personId);
    // The try is counted first, so that even one that crashes the listener is not repeated for ever.
    const counted = database
      .prepare(
        "UPDATE memory_unlearned SET tries = tries + 1 WHERE entry_id IN (SELECT value FROM json_each(?)) RETURNING tries",
      )
      .all(JSON.stringify(ids));
    try {
      if (counted.length > 0) await this.#learn(ids);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof SpendingRefusedError) return this.#waitForMoney(conversation, ids);
      const tries = Math.min(...counted.map((row) => Number(row.tries)));
      const delay = RETRY_DELAYS_MS[tries - 1] ?? 0;
      const retryAt = error instanceof QuotaError && error.retryAt || 0;
      database.prepare("UPDATE memory_unlearned SET due_at = ? WHERE conversation = ?")
        .run(Math.ceil(Math.max(clock.now() + delay, retryAt)), conversation);
      // An error's own words may quote the model's answer.
      log.warn("the learner failed", { tries, kind: error instanceof Error ? error.name : "" });
    }
  }

  /** No model was asked, so the try does not count. */
  #waitForMoney(conversation: string, ids: number[]): void {
    const { store: { database }, clock } = this.context;
    database.prepare(
      `UPDATE memory_unlearned SET due_at = ?, tries = tries - (entry_id IN (SELECT value FROM json_each(?)))
        WHERE conversation = ?`,
    ).run(Math.ceil(clock.now() + REFUSED_WAIT_MS), JSON.stringify(ids), conversation);
  }

  /** The IDs of a conversation's oldest waiting entries. It drops those that are gone, barred or tried too often. */
  #nextBatch(conversation: string, personId: string): number[] {
    const rows = this.context.store.database
      .prepare(
        "SELECT entry_id, tries FROM memory_unlearned WHERE conversation = ? AND person_id = ? ORDER BY entry_id",
      )
      .all(conversation, personId);
    const untried = rows.filter(({ tries }) => Number(tries) <= RETRY_DELAYS_MS.length);
    const entries = this.#stillWaiting(untried.map((row) => Number(row.entry_id)));
    this.#dequeue(rows.map((row) => Number(row.entry_id)).filter((id) => !entries.some((entry) => entry.id === id)));
    let length = 0;
    return entries.filter((entry, index) => {
      length += saidIn(entry).reduce((sum, { text }) => sum + text.length, 0);
      return index === 0 || length <= MAX_BATCH_LENGTH;
    }).map(({ id }) => id);
  }

  async #learn(ids: number[]): Promise<void> {
    const { models, store, host } = this.context;
    const entries = this.log.entries(ids);
    const [[first], said] = [entries, entries.flatMap(saidIn)];
    const task = first && said.length > 0 && this.#targetOf(first)?.prepare(first, said);
    if (!task) return this.#dequeue(ids);
    const answer = await models.ask({
      instructions: task.instructions,
      data: {
        notes: task.known.map((text, index) => ({ number: index + 1, text })),
        said: said.map(({ at, text }) => ({ date: zoned(at, host.timeZone).toPlainDate().toString(), text })),
      },
      isUtility: true,
      forMembersOf: first.isMember ? first.guildId : undefined,
      spender: { userId: first.personId, guildId: first.guildId, channelId: first.channelId },
    });
    // Meanwhile the words may have been edited, deleted or wiped, or learning turned off.
    const facts = factsIn(host.redact(answer), this.#stillWaiting(ids).flatMap(saidIn));
    store.transaction(() => {
      task.save(facts);
      this.#dequeue(ids);
    });
    task.afterSave?.();
  }

  #stillWaiting(ids: number[]): LogEntry[] {
    const waiting = "SELECT entry_id FROM memory_unlearned WHERE entry_id IN (SELECT value FROM json_each(?))";
    return this.log.select(`id IN (${waiting}) ORDER BY id`, JSON.stringify(ids)).filter((one) => this.#targetOf(one));
  }

  #dequeue(ids: number[]): void {
    this.context.store.database.prepare(
      "DELETE FROM memory_unlearned WHERE entry_id IN (SELECT value FROM json_each(?))",
    )
      .run(JSON.stringify(ids));
  }
}
