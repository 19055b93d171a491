import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../gateway/bot.ts";
import type { Channel } from "../gateway/protocol/channel.ts";
import { uniqueById } from "../gateway/protocol/snowflake.ts";
import { searchMessages, type SearchRequest } from "../gateway/search/search.ts";
import type { ClockReading } from "../gateway/time/time.ts";
import { ANY_DISTANCE } from "./discord_search.ts";
import { readQuestion } from "./ranking/mod.ts";

/** Each word costs a request, and Discord allows few searches a second. */
const MAX_WORDS = 4;
/** One page of Discord's. */
export const HITS_PER_WORD = 25;

export interface WordHits {
  messages: APIMessage[];
  threads: Channel[];
  /** Whether Discord has more hits for some word. */
  isPartial: boolean;
  pages: number;
  stillIndexing: boolean;
  warnings: string[];
}

/** The words of a question that Discord is asked for: not filler if there are others, and long ones before short. */
export function mainWords(question: string, clock: ClockReading): string[] {
  const { terms } = readQuestion(question, clock);
  const telling = terms.filter(({ isFiller }) => !isFiller);
  const words = new Set((telling.length > 0 ? telling : terms).map(({ word }) => word));
  return [...words].sort((a, b) => b.length - a.length).slice(0, MAX_WORDS);
}

/** Discord's search needs all of its words to match, so this searches for them together and then for each alone. */
export async function searchEachWord(bot: Bot, search: SearchRequest, words: string[]): Promise<WordHits> {
  const queries = words.length > 1 ? [words.join(" "), ...words] : words;
  const page = { sortBy: "relevance", slop: ANY_DISTANCE, offset: 0, limit: HITS_PER_WORD } as const;
  const results = await Promise.all(queries.map((query) => searchMessages(bot, { ...search, ...page, query })));
  return joinHits(results.map((result) => ({
    ...result,
    messages: result.hits.map(({ message }) => message),
    isPartial: result.nextOffset !== undefined,
  })));
}

export function joinHits(all: WordHits[]): WordHits {
  return {
    messages: uniqueById(all.flatMap(({ messages }) => messages)),
    threads: uniqueById(all.flatMap(({ threads }) => threads)),
    isPartial: all.some(({ isPartial }) => isPartial),
    pages: all.reduce((sum, { pages }) => sum + pages, 0),
    stillIndexing: all.some(({ stillIndexing }) => stillIndexing),
    warnings: [...new Set(all.flatMap(({ warnings }) => warnings))],
  };
}
