import { LRUCache } from "lru-cache";
import { type Period, type Ranked, rankTable, RELEVANT } from "../../../../archive/ranking/mod.ts";
import type { ClockReading } from "../../../../gateway/time/time.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LogEntry } from "../log/entry.ts";
import { FacetSet } from "../log/facet_set.ts";
import { facet } from "../log/facets.ts";
import type { Log } from "../log/log.ts";
import { LogIndex } from "../log/log_index.ts";
import type { EmbeddedQuestion } from "../vectors/question.ts";
import type { Reach } from "./reach.ts";

/** How often a search starts again without the closed channels that it met, which may have crowded others out. */
const MAX_ROUNDS = 5;
/** How many entries are scored with their neighbours before a turn, which waits for that. A search by tool has more. */
const BREADTH_UNASKED = 12;
/** The share of a relevant entry's score with which another is shown beside it. */
const RUNNER_UP_SHARE = 0.4;

export interface RecallQuery {
  /** A whole question. Without one, the latest entries that pass the filters are found. */
  words: string;
  /** With it, what is near in meaning is found too. */
  meaning?: EmbeddedQuestion;
  limit: number;
  /** Whether to leave out what matches too little of the question to be shown unasked. */
  isOnlyRelevant?: boolean;
  /** Whether to search the notes that every prompt has, too. */
  withCoreNotes?: boolean;
  channelId?: string;
  personId?: string;
  period?: Period;
  /** Whether to leave an entry out, as when the model has it already. */
  skips?(entry: LogEntry): boolean;
  skipsNote?(note: { text: string }): boolean;
}

/** Searches the log, within one request's reach. */
export class LogSearch {
  readonly #passingByReach = new LRUCache<string, FacetSet>({
    max: 16,
    memoMethod: (facets) => new FacetSet(this.context.store.database, facets),
  });

  constructor(private readonly context: MemoryContext, private readonly log: Log) {}

  /** The best first. */
  async find(reach: Reach, query: RecallQuery): Promise<Ranked<LogEntry>[]> {
    const closedIds = new Set<string>();
    for (let round = 1;; round++) {
      const found = this.#rank(reach, query, closedIds);
      const verdicts = await Promise.all(found.map(({ item }) => reach.allows(item)));
      const allowed = found.filter((_, index) => verdicts[index]);
      const closedBefore = closedIds.size;
      for (const { item } of found.filter((_, index) => !verdicts[index])) {
        if (await reach.isClosed(item)) closedIds.add(item.channelId);
      }
      if (closedIds.size === closedBefore || round === MAX_ROUNDS) {
        // An entry may have been edited or deleted while Discord was being asked.
        const current = new Map(this.log.entries(allowed.map(({ item }) => item.id)).map((one) => [one.id, one]));
        return allowed.flatMap((hit) => {
          const item = current.get(hit.item.id);
          return item ? [{ ...hit, item }] : [];
        }).slice(0, query.limit);
      }
    }
  }

  #rank(reach: Reach, query: RecallQuery, closedIds: Set<string>): Ranked<LogEntry>[] {
    const { words, meaning, limit, isOnlyRelevant, channelId, personId, period, skips } = query;
    if (!reach.facets) return [];
    const wanted = [channelId && facet("in", channelId), personId && facet("by", personId)].filter(Boolean);
    const facets = `((${reach.facets})${wanted.map((token) => ` AND "${token}"`).join("")})` +
      [...closedIds].map((id) => ` NOT "${facet("in", id)}"`).join("");
    const isNarrowed = wanted.length + closedIds.size > 0;
    const passing = isNarrowed ? undefined : this.#passingByReach.memo(reach.facets).update();
    const index = new LogIndex(this.context.store.database, { facets, passing, period });
    const options = { clock: clockOf(this.context), breadth: isOnlyRelevant ? BREADTH_UNASKED : undefined };
    const ranked = words.trim()
      ? this.#withRunnersUp(rankTable(index, words, options).map((hit) => ({ ...hit, item: hit.item.id })), query)
      : index.find({ limit: 2 * limit }).map((item) => ({ item, score: 0, relevance: 1 }));
    const hits = (meaning?.fuseEntries(ranked, index) ?? ranked).filter(({ relevance }) =>
      !isOnlyRelevant || relevance >= RELEVANT
    );
    const entries = new Map(this.log.entries(hits.map(({ item }) => item)).map((entry) => [entry.id, entry]));
    return hits.flatMap((hit) => {
      const item = entries.get(hit.item);
      const isInPeriod = item && (!period || (item.at >= period.from && item.at < period.until));
      return item && isInPeriod && !skips?.(item) ? [{ ...hit, item }] : [];
    });
  }

  /**
   * Counts as relevant what scores nearly as well as the best relevant entry. A follow-up, or a fact that has changed,
   * has few of the question's words, and the first answer alone would mislead.
   */
  #withRunnersUp(ranked: Ranked<number>[], { skips }: RecallQuery): Ranked<number>[] {
    const isNew = (id: number): boolean => this.log.entries([id]).some((entry) => !skips?.(entry));
    const best = ranked.find(({ item, relevance }) => relevance >= RELEVANT && isNew(item));
    const least = RUNNER_UP_SHARE * (best?.score ?? Infinity);
    return ranked.map((hit) => hit.score >= least ? { ...hit, relevance: Math.max(hit.relevance, RELEVANT) } : hit);
  }
}

export function clockOf({ clock, host }: MemoryContext): ClockReading {
  return { now: clock.now(), timeZone: host.timeZone };
}
