import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import { type Member, principalOf } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import { type Spender, spenderOf } from "../../../api/meter.ts";
import type { MemoryContext } from "../api/part.ts";
import { MEMBER_RETENTION_DAYS } from "../api/settings.ts";
import { type LogEntry, requestOf } from "../log/entry.ts";
import type { Log } from "../log/log.ts";
import type { StoredSummary, Summaries, SummaryKey } from "./summaries.ts";
import { exposureOf } from "./turn_text.ts";

/** About the most that a model's context holds. It also bounds the cost of summing up anew after a deletion. */
const MAX_UNCOVERED = { turns: 2000, characters: 800_000 };
/** An entry that expires takes its summary with it. Leaving out those that soon will keeps that from being daily. */
const SHARE_OF_RETENTION_COVERED = 0.9;

/** Where a conversation's entries and working memory are kept. */
export interface MemoryTables {
  /** False if they are in no file. Their entries' IDs then mean nothing to the rest of memory. */
  isStored: boolean;
  log: Log;
  summaries: Summaries;
}

/** One conversation's entries and working memory since its last reset. It reads them afresh at each call. */
export class ConversationMemory implements SummaryKey {
  readonly personId: string;
  /** Undefined for the owner's conversation. */
  readonly member?: Member;
  readonly spender: Spender;

  constructor(
    private readonly context: MemoryContext,
    readonly tables: MemoryTables,
    readonly conversationKey: string,
    private readonly info: ConversationInfo,
  ) {
    const person = principalOf(info.actor);
    this.personId = person.id;
    this.spender = spenderOf(info.actor, info);
    this.member = person.kind === "member" ? person : undefined;
  }

  summary(): StoredSummary | undefined {
    const summary = this.tables.summaries.latest(this);
    return summary && summary.startedAt >= this.#resetAt ? summary : undefined;
  }

  /** The entries of the turns that have ended, the newest first. */
  latestEntries(limit: number, afterId = 0): LogEntry[] {
    const resetAt = this.#resetAt;
    // The time is compared here, since SQLite would read all of a long conversation to fill the limit after a reset.
    return this.tables.log.select(
      "conversation = ? AND +person_id = ? AND id > ? AND answer IS NOT NULL ORDER BY id DESC LIMIT ?",
      this.conversationKey,
      this.personId,
      afterId,
      limit,
    ).filter(({ at }) => at >= resetAt);
  }

  /** The entries that the summary has yet to cover, the oldest first. */
  uncoveredEntries(): LogEntry[] {
    const days = Math.min(
      this.context.settings.retentionDays ?? Infinity,
      this.member ? MEMBER_RETENTION_DAYS : Infinity,
    );
    const since = discordNow() - days * DAY_MS * SHARE_OF_RETENTION_COVERED;
    let length = 0;
    return this.latestEntries(MAX_UNCOVERED.turns, this.summary()?.lastEntryId).filter((entry) => {
      const hasRoom = length < MAX_UNCOVERED.characters;
      length += requestOf(entry).length + (entry.answer?.length ?? 0);
      return hasRoom && entry.at >= since;
    }).reverse();
  }

  /** Saves what a model has made of an earlier version and some entries, unless any of those has changed meanwhile. */
  saveSummary(content: StoredSummary["content"], earlier: StoredSummary | undefined, entries: LogEntry[]): void {
    const { conversationKey, personId, tables: { log, summaries } } = this;
    const [first, last] = [entries[0], entries.at(-1)];
    const isUnchanged = this.summary()?.id === earlier?.id &&
      JSON.stringify(log.entries(entries.map(({ id }) => id))) === JSON.stringify(entries);
    if (!first || !last || !isUnchanged) return;
    const exposures = [...earlier ? [earlier.exposure] : [], ...entries.map(exposureOf)];
    summaries.add({
      conversationKey,
      personId,
      firstEntryId: earlier?.firstEntryId ?? first.id,
      lastEntryId: last.id,
      startedAt: earlier?.startedAt ?? first.at,
      content,
      exposure: {
        sources: [...new Set(exposures.flatMap(({ sources }) => sources))],
        hasReadOthers: exposures.some(({ hasReadOthers }) => hasReadOthers),
      },
    });
  }

  get #resetAt(): number {
    return this.context.conversations.resetAt(this.info) ?? 0;
  }
}
