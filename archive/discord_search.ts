import type { Bot } from "../gateway/bot.ts";
import type { ProgressCallback } from "../gateway/channels/thread_scan.ts";
import { searchMessages, type SearchRequest, type SearchResult } from "../gateway/search/search.ts";
import { matchesTerms, readQuery } from "./words.ts";

/** The most that Discord allows. The archive takes the words wherever they stand, and so should it. */
const ANY_DISTANCE = 100;

export interface FilteredResult extends SearchResult {
  /** More match than were counted. */
  totalIsLowerBound?: boolean;
  /** How far it has looked, if that is beyond its last hit and there is more. */
  frontier?: string;
}

/** Searches Discord as the archive would. Discord knows only whole words, so its hits are sifted for the rest. */
export async function searchDiscord(
  bot: Bot,
  search: SearchRequest,
  progress?: ProgressCallback,
): Promise<FilteredResult> {
  const terms = readQuery(search.query);
  const isPlain = terms.every(({ isPhrase, isPrefix, isExcluded }) => !isPhrase && !isPrefix && !isExcluded);
  const words = terms.filter(({ isPrefix, isExcluded }) => !isPrefix && !isExcluded).map(({ written }) => written);
  const query = isPlain ? search.query : words.join(" ");
  const found = await searchMessages(bot, { ...search, query, slop: ANY_DISTANCE }, progress);
  if (isPlain) return found;
  const hits = found.hits.filter(({ message }) => matchesTerms(message, terms));
  const hasMore = found.nextOffset !== undefined;
  return {
    ...found,
    hits,
    total: hits.length,
    totalIsLowerBound: hasMore || search.offset > 0,
    frontier: hasMore ? found.hits.at(-1)?.message.id : undefined,
  };
}
