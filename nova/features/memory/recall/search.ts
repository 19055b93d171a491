import { LRUCache } from "lru-cache";
import { type Period, type Ranked, rankTable, RELEVANT } from "../../../../archive/ranking/mod.ts";
import type { ClockReading } from "../../../../gateway/time/time.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LogEntry } from "../log/entry.ts";
import { FacetSet } from "../log/facet_set.ts";
import { facet } from "../log/facets.ts";
import type { Log, LoggedRequest } from "../log/log.ts";
import { type IndexedEntry, LogIndex } from "../log/log_index.ts";
import type { EmbeddedQuestion } from "../vectors/question.ts";
import type { Reach } from "./reach.ts";

/** How often a search starts again without the closed channels that it met, which may have crowded others out. */
const MAX_ROUNDS = 5;
/** A turn waits for the search before it, so that one reads half as much as a search by tool or command. */
const EFFORT_UNASKED = { depth: 64, breadth: 12 };
/** The share of a relevant entry's score with which another is shown beside it. */
const RUNNER_UP_SHARE = 0.4;
const FOLLOW_UP_MS = 5 * 60_000;

export interface RecallQuery {
  /** A whole question. Without one, the latest entries that pass the filters are found. */
  words: string;
  /** With it, what is near in meaning is found too. */
  meaning?: EmbeddedQuestion;
  limit: number;
  /** Whether to leave out what matches too little of the question to be shown unasked. */
  isOnlyRelevant?: boolean;
  /** Whether to leave out what only stands near a match. A person who reads a list expects the words in each item. */
  isOnlyMatching?: boolean;
  /** Whether to search the notes that every prompt has, too. */
  withCoreNotes?: boolean;
  channelId?: string;
  personId?: string;
  period?: Period;
  /** It is used if it is for this question, and the log is as it foresaw. It only saves time. */
  early?: EarlyRanking;
  /** Whether to leave an entry out, as when the model has it already. */
  skips?(entry: LogEntry): boolean;
  skipsNote?(note: { text: string }): boolean;
}

/** The slow part of the search before a turn, done before that turn starts. */
export interface EarlyRanking {
  words: string;
  facets: string;
  /** The log's, once the turn's own request is in it. */
  changeCount: number;
  ranked: Ranked<IndexedEntry>[];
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

  /** Ranks by words as `find` will with `isOnlyRelevant`. The request counts too, since it changes how rare they are. */
  rankEarly(reach: Reach, words: string, request: LoggedRequest | undefined): EarlyRanking | undefined {
    if (!reach.facets) return undefined;
    const facets = filterOf(reach.facets);
    // The shared set must not learn the request's ID, which another entry may get.
    const passing = this.#passingByReach.memo(reach.facets).update().copy();
    return this.log.readAsIfSaved(request, () => {
      const index = new LogIndex(this.context.store.database, { facets, passing: passing.update() });
      return { words, facets, changeCount: this.log.changeCount, ranked: this.#rankByWords(index, words, true) };
    });
  }

  #rankByWords(index: LogIndex, words: string, isOnlyRelevant = false): Ranked<IndexedEntry>[] {
    return rankTable(index, words, { clock: clockOf(this.context), ...isOnlyRelevant && EFFORT_UNASKED });
  }

  #rank(reach: Reach, query: RecallQuery, closedIds: Set<string>): Ranked<LogEntry>[] {
    const { words, meaning, limit, isOnlyRelevant, channelId, personId, period, skips, early } = query;
    if (!reach.facets) return [];
    const wanted = [channelId && facet("in", channelId), personId && facet("by", personId)].filter(Boolean);
    const facets = filterOf(reach.facets, wanted, closedIds);
    const isNarrowed = wanted.length + closedIds.size > 0;
    const passing = isNarrowed ? undefined : this.#passingByReach.memo(reach.facets).update();
    const index = new LogIndex(this.context.store.database, { facets, passing, period });
    const isRanked = early?.words === words && early.facets === facets && early.changeCount === this.log.changeCount;
    const ranked = words.trim()
      ? this.#select(isRanked ? early.ranked : this.#rankByWords(index, words, isOnlyRelevant), query).map((hit) => ({
        ...hit,
        item: hit.item.id,
      }))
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

  #select(ranked: Ranked<IndexedEntry>[], query: RecallQuery): Ranked<IndexedEntry>[] {
    if (query.isOnlyRelevant) return this.#withRunnersUp(ranked, query);
    return query.isOnlyMatching ? onlyMatching(ranked) : ranked;
  }

  /**
   * Counts two more kinds as relevant, since the best entry alone could mislead: the turn right after it, which may
   * correct it, and a match that scores nearly as well, which may be a fact that has changed.
   */
  #withRunnersUp(ranked: Ranked<IndexedEntry>[], { skips }: RecallQuery): Ranked<IndexedEntry>[] {
    const isNew = (id: number): boolean => this.log.entries([id]).some((entry) => !skips?.(entry));
    const best = ranked.find(({ item, relevance }) => relevance >= RELEVANT && isNew(item.id));
    if (!best) return ranked;
    const { id, conversation, at } = best.item;
    const [next] = this.log.select("conversation = ? AND id > ? ORDER BY id LIMIT 1", conversation, id);
    const isRunnerUp = ({ item, score, relevance }: Ranked<IndexedEntry>): boolean =>
      item.id === next?.id && next.at - at <= FOLLOW_UP_MS || (relevance > 0 && score >= RUNNER_UP_SHARE * best.score);
    return ranked.map((hit) => isRunnerUp(hit) ? { ...hit, relevance: Math.max(hit.relevance, RELEVANT) } : hit);
  }
}

/** The FTS5 expression for the entries within reach that have all the `wanted` facets, and are in no closed channel. */
function filterOf(reach: string, wanted: (string | undefined)[] = [], closedIds: Iterable<string> = []): string {
  return `((${reach})${wanted.map((token) => ` AND "${token}"`).join("")})` +
    [...closedIds].map((id) => ` NOT "${facet("in", id)}"`).join("");
}

/** The results that have one of the question's words themselves. A question of only common words has none such. */
export function onlyMatching<Item>(ranked: Ranked<Item>[]): Ranked<Item>[] {
  const matching = ranked.filter(({ relevance }) => relevance > 0);
  return matching.length > 0 ? matching : ranked;
}

export function clockOf({ clock, host }: MemoryContext): ClockReading {
  return { now: clock.now(), timeZone: host.timeZone };
}
