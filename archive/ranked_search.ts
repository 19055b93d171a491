import { type APIMessage, Routes } from "discord-api-types/v10";
import { isThread } from "../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError } from "../gateway/protocol/errors.ts";
import { compareIds, timeOf, uniqueById } from "../gateway/protocol/snowflake.ts";
import type { SearchRequest, SearchResult } from "../gateway/search/search.ts";
import type { ClockReading } from "../gateway/time/time.ts";
import type { ArchiveRequest } from "./archive.ts";
import { type MergedResult, missingParts, narrowedTo } from "./merging.ts";
import { MessageTable, namesOf } from "./message_table.ts";
import { rankList, rankTable } from "./ranking/mod.ts";
import type { ArchiveReader } from "./reader.ts";
import { describeMissing, type QueryScope, scopeOf } from "./scope.ts";
import type { SearchContext } from "./search.ts";
import { HITS_PER_WORD, joinHits, mainWords, searchEachWord, type WordHits } from "./word_searches.ts";
import { wordsOf } from "./words.ts";

/** Both are fixed, whatever the offset, so that every page ranks the same messages. */
const DEPTH = 500;
const BREADTH = 100;

type RankedContext = SearchContext & { clock: ClockReading };

/** Searches for a whole question, the most relevant message first. Discord is asked for what the archive lacks. */
export function searchRanked(
  context: RankedContext,
  { source, ...search }: SearchRequest & Pick<ArchiveRequest, "source">,
): Promise<MergedResult> {
  const { archive, discord, bot: { accountId } } = context;
  return archive.withReader(discord, { guildId: search.guildId, source, accountId }, async (reader, notes) => {
    const scope = reader && await scopeOf(reader, search, { withThreads: true });
    return reader && scope && (scope.places.length > 0 || reader.options.isOnlySource)
      ? fromArchive(context, reader, scope, search)
      : fromDiscord(context, search, notes);
  });
}

async function fromDiscord(
  { bot, clock }: RankedContext,
  search: SearchRequest,
  notes: string[],
): Promise<MergedResult> {
  const words = mainWords(search.query, clock);
  const found = await searchEachWord(bot, search, words);
  const newestFirst = found.messages.toSorted((a, b) => compareIds(b.id, a.id));
  const ranked = rankList(newestFirst, search.query, (message) => ({
    text: wordsOf(message),
    title: titleOf(message, found),
    author: namesOf(message),
    at: timeOf(message.id),
  }), clock).map(({ item }) => item);
  const note = `No archive was searched, so this ranks Discord's best ${HITS_PER_WORD} hits for each of these words: ` +
    `${words.join(", ")}. An archive also finds other forms of a word, thread titles and the answers next to a match.`;
  return {
    ...pageOf(ranked.map(({ id }) => id), ranked, search),
    threads: found.threads,
    totalIsLowerBound: found.isPartial,
    pages: found.pages,
    stillIndexing: found.stillIndexing,
    warnings: [...notes, note, ...found.warnings],
    provenance: { source: "discord" },
  };
}

async function fromArchive(
  { clock }: RankedContext,
  reader: ArchiveReader,
  scope: QueryScope,
  search: SearchRequest,
): Promise<MergedResult> {
  const { queries, view: { first: { bot } } } = reader;
  const { query, offset, limit } = search;
  const parts = reader.options.isOnlySource ? [] : missingParts(reader, scope, search);
  const outcomes = await Promise.all(
    parts.map((part) => searchEachWord(bot, narrowedTo(part, search), mainWords(query, clock)).catch(asDiscordError)),
  );
  const failures = outcomes.filter((outcome) => outcome instanceof DiscordError);
  const fresh = joinHits(outcomes.filter((outcome): outcome is WordHits => !(outcome instanceof DiscordError)));
  const freshIds = new Set(fresh.messages.map(({ id }) => id));

  for (;;) {
    const table = new MessageTable(reader, scope, search);
    const also = [...table.byTitle(query), ...fresh.messages.map((one) => table.fromDiscord(one, titleOf(one, fresh)))];
    const ranked = rankTable(table, query, { clock, depth: DEPTH, breadth: BREADTH, also })
      .flatMap(({ item }) => item.isWanted ? [{ id: `${item.id}`, placeId: `${item.placeId}` }] : []);
    const isHeld = ({ id }: { id: string }): boolean => !freshIds.has(id);
    const placeIds = new Set(ranked.slice(0, offset + limit).filter(isHeld).map(({ placeId }) => placeId));
    const threads = queries.places([...placeIds]).filter(isThread);
    // If a thread of this page or an earlier one turns out to be gone, rank again without it.
    if (!await reader.checkThreads(threads)) continue;

    const held = queries.messages(ranked.slice(offset, offset + limit).filter(isHeld).map(({ id }) => id));
    const { messages } = await bot.applyGuard(Routes.guildMessagesSearch(search.guildId), {
      messages: held.map((message) => [message]),
      threads,
    });
    return {
      ...pageOf(ranked.map(({ id }) => id), [...messages.flat(), ...fresh.messages], search),
      threads: uniqueById([...fresh.threads, ...threads]),
      totalIsLowerBound: fresh.isPartial || ranked.length >= BREADTH,
      pages: fresh.pages,
      stillIndexing: fresh.stillIndexing,
      warnings: [
        ...new Set([
          describeMissing(reader, scope.missingIds) ?? [],
          failures.map(({ message }) => `What the archive does not hold was not searched. ${message}`),
          fresh.warnings,
        ].flat()),
      ],
      provenance: reader.provenance(scope.places, failures.length < parts.length),
    };
  }
}

function titleOf({ channel_id }: APIMessage, { threads }: WordHits): string | undefined {
  return threads.find(({ id }) => id === channel_id)?.name ?? undefined;
}

/** The asked page of a ranking. An ID of that page with no message was refused by the call's guard. */
function pageOf(
  rankedIds: string[],
  messages: APIMessage[],
  { offset, limit }: SearchRequest,
): Pick<SearchResult, "hits" | "total" | "nextOffset"> {
  const byId = new Map(messages.map((message) => [message.id, message]));
  const ids = rankedIds.slice(offset, offset + limit);
  const hits = ids.flatMap((id, index) => {
    const message = byId.get(id);
    return message ? [{ message, offset: offset + index }] : [];
  });
  return {
    hits,
    total: rankedIds.length - (ids.length - hits.length),
    nextOffset: offset + limit < rankedIds.length ? offset + limit : undefined,
  };
}
