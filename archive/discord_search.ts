import type { Bot } from "../gateway/bot.ts";
import type { ProgressCallback } from "../gateway/channels/thread_scan.ts";
import { searchMessages, type SearchRequest, type SearchResult } from "../gateway/search/search.ts";
import { matchesTerms, readQuery } from "./words.ts";

/**
 * The largest `slop` that Discord allows. The archive matches words at any distance, and Discord should do the same.
 */
export const ANY_DISTANCE = 100;

export interface FilteredResult extends SearchResult {
  /** True if more messages may match than `total` says. */
  totalIsLowerBound?: boolean;
  /** The ID of the last message examined, if there are more to examine. May lie beyond the last hit. */
  frontier?: string;
}

/**
 * Searches Discord with the archive's query syntax. Discord matches only whole words, so phrases, prefixes and
 * exclusions are applied to its hits here.
 */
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
