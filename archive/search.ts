import { type APIMessage, Routes } from "discord-api-types/v10";
import type { Bot } from "../gateway/bot.ts";
import type { ProgressCallback } from "../gateway/channels/thread_scan.ts";
import type { Discord } from "../gateway/discord.ts";
import { isThread } from "../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError } from "../gateway/protocol/errors.ts";
import { compareIds, uniqueById } from "../gateway/protocol/snowflake.ts";
import { searchMessages, type SearchRequest } from "../gateway/search/search.ts";
import type { Archive, ArchiveRequest } from "./archive.ts";
import { type FilteredResult, searchDiscord } from "./discord_search.ts";
import { filterFor, type IndexFilter } from "./facets.ts";
import { type DiscordPart, type MergedResult, missingParts, narrowedTo, spanOf } from "./merging.ts";
import { MAX_COUNTED } from "./queries.ts";
import type { ArchiveReader } from "./reader.ts";
import { describeMissing, type QueryScope, scopeOf } from "./scope.ts";
import type { Span } from "./span.ts";
import { matchesTerms, readQuery } from "./words.ts";

/** How many of Discord's hits are merged in when sorting by relevance. Fixed, so that every page ranks the same set. */
const RANKED_BY_DISCORD = 250;

export interface SearchContext {
  archive: Archive;
  discord: Discord;
  bot: Bot;
  progress?: ProgressCallback;
}

type DiscordAnswer = DiscordPart & { found: FilteredResult; fresh: APIMessage[] };

/** Searches the archive for the messages that it holds, and Discord for the rest. */
export function search(
  { archive, discord, bot, progress }: SearchContext,
  { source, ...wanted }: SearchRequest & Pick<ArchiveRequest, "source">,
): Promise<MergedResult> {
  const { guildId } = wanted;
  return archive.withReader(discord, { guildId, source, accountId: bot.accountId }, async (reader, notes) => {
    const scope = reader && await scopeOf(reader, wanted, { withThreads: true });
    const merged = reader && scope && await new MergedSearch(reader, wanted, scope, progress).run();
    if (merged) return merged;
    const found = await (archive.isOnFor(guildId) ? searchDiscord : searchMessages)(bot, wanted, progress);
    return { ...found, warnings: [...notes, ...found.warnings], provenance: { source: "discord" } };
  });
}

/** Builds one page of hits from the archive and Discord, in one order. */
class MergedSearch {
  readonly #span: Span;
  readonly #order: "asc" | "desc" | "relevance";
  readonly #warnings: string[] = [];
  /** The index's answers, since deciding whether to ask Discord needs the same hits as the page. */
  readonly #found = new Map<string, string[]>();
  #gap?: DiscordError;

  constructor(
    private readonly reader: ArchiveReader,
    private readonly search: SearchRequest,
    private readonly scope: QueryScope,
    private readonly progress?: ProgressCallback,
  ) {
    const { sortBy, sortOrder = "desc" } = search;
    this.#span = spanOf(search);
    this.#order = sortBy === "relevance" ? sortBy : sortOrder;
  }

  /** Returns `undefined` when Discord alone should answer. */
  async run(): Promise<MergedResult | undefined> {
    const { reader, scope, search } = this;
    const { isOnlySource } = reader.options;
    if (!isOnlySource && scope.places.length === 0) return undefined;
    const rest = describeMissing(reader, scope.missingIds);
    if (rest) this.#warnings.push(rest);

    const parts = isOnlySource ? [] : missingParts(reader, scope, search);
    const needed = parts.filter((part) => !this.#liesBeyondPage(part));
    const answers = (await Promise.all(needed.map((part) => this.#ask(part)))).flat();
    // The archive may have changed while Discord was asked.
    if (needed.length > 0) this.#found.clear();
    for (;;) {
      // Hits in hidden threads must not count towards the offset, so check the earlier pages' threads first.
      if (
        search.offset > 0 &&
        !await reader.checkThreads(reader.queries.placesOfFirst(this.#filter, this.#span, this.#order, search.offset))
      ) continue;
      const page = this.#page(answers);
      if (!page) return undefined;
      const held = reader.queries.messages(page.ids);
      const places = reader.queries.places([...new Set(held.map(({ channel_id }) => channel_id))]);
      // If a thread turns out to be gone, build the page again without it.
      if (!await reader.checkThreads(places)) continue;

      const { bot } = reader.view.first;
      const { messages } = await bot.applyGuard(Routes.guildMessagesSearch(search.guildId), {
        messages: held.map((message) => [message]),
        threads: places.filter(isThread),
      });
      const byId = new Map([...messages.flat(), ...answers.flatMap(({ fresh }) => fresh)].map((one) => [one.id, one]));
      const { total, isExact } = this.#total(answers);
      return {
        hits: page.ids.flatMap((id, index) => {
          const message = byId.get(id);
          return message ? [{ message, offset: search.offset + index }] : [];
        }),
        threads: uniqueById([...answers.flatMap(({ found }) => found.threads), ...places.filter(isThread)]),
        total: total - (held.length - messages.length),
        totalIsLowerBound: !isExact || needed.length < parts.length,
        nextOffset: page.hasMore ? search.offset + page.ids.length : undefined,
        frontier: page.frontier,
        pages: answers.reduce((sum, { found }) => sum + found.pages, 0),
        stillIndexing: answers.some(({ found }) => found.stillIndexing),
        gap: this.#gap,
        warnings: [...new Set([...this.#warnings, ...answers.flatMap(({ found }) => found.warnings)])],
        provenance: reader.provenance(scope.places, answers.length > 0),
      };
    }
  }

  get #filter(): IndexFilter {
    const { all, none, query } = filterFor(this.search);
    return this.reader.restrictFilter({ query, all: [...all, ...this.scope.all], none: [...none, ...this.scope.none] });
  }

  /** Whether the archive alone overfills this page before the part's time span begins. */
  #liesBeyondPage({ span }: DiscordPart): boolean {
    if (this.#order === "relevance") return false;
    const { offset, limit } = this.search;
    const next = this.#find(offset, limit + 1)[limit];
    return next !== undefined && (this.#order === "desc" ? BigInt(next) >= span.until : BigInt(next) < span.from);
  }

  #find(offset: number, limit: number): string[] {
    const filter = this.#filter;
    return this.#found.getOrInsertComputed(
      JSON.stringify([offset, limit, filter]),
      () => this.reader.queries.find(filter, this.#span, this.#order, offset, limit),
    );
  }

  async #ask(part: DiscordPart): Promise<DiscordAnswer[]> {
    const { reader: { view, queries }, search } = this;
    const found = await searchDiscord(view.first.bot, {
      ...narrowedTo(part, search),
      offset: 0,
      limit: this.#order === "relevance" ? RANKED_BY_DISCORD : search.offset + search.limit,
    }, this.progress).catch(asDiscordError);
    if (found instanceof DiscordError) {
      if (found.kind === "unreachable" || found.kind === "rate_limited" || found.details.status === 202) {
        this.#gap = found;
      }
      this.#warnings.push(`What the archive does not hold was not searched. ${found.message}`);
      return [];
    }
    const hits = found.hits.map(({ message }) => message);
    const terms = readQuery(search.query);
    // A stored copy from before an edit may not match the query.
    const isHit = (copy: APIMessage): boolean => this.#isServed(copy) && matchesTerms(copy, terms);
    const held = new Set(queries.messages(hits.map(({ id }) => id)).filter(isHit).map(({ id }) => id));
    if (this.#order === "relevance" && found.nextOffset !== undefined) {
      this.#warnings.push(`Of Discord's hits, only the best ${RANKED_BY_DISCORD} are here. Sort by timestamp for all.`);
    }
    return [{ ...part, found, fresh: hits.filter(({ id }) => !held.has(id)) }];
  }

  #isServed({ channel_id }: APIMessage): boolean {
    return this.reader.queries.places([channel_id]).some((place) => this.reader.canServe(place));
  }

  /** Merges one page. Returns `undefined` if the page lies beyond the hits that could be fetched from Discord. */
  #page(answers: DiscordAnswer[]): { ids: string[]; hasMore: boolean; frontier?: string } | undefined {
    const { offset, limit } = this.search;
    const fresh = uniqueById(answers.flatMap((answer) => answer.fresh)).map(({ id }) => id);
    // The first `skipped` archive hits come before this page, wherever Discord's hits fall.
    const skipped = Math.max(0, offset - fresh.length);
    const held = this.#find(skipped, offset - skipped + limit + 1);
    const unfinished = answers.filter(({ found }) => found.nextOffset !== undefined && this.#order !== "relevance");

    let [merged, frontier]: [string[], string?] = [[]];
    if (this.#order === "relevance") {
      // The two rankings cannot be compared, so they are interleaved.
      const ranked = [
        ...held.map((id, rank) => ({ id, rank: skipped + rank })),
        ...fresh.map((id, rank) => ({ id, rank })),
      ];
      merged = ranked.sort((a, b) => a.rank - b.rank).map(({ id }) => id);
    } else {
      const inOrder = (a: string, b: string): number => compareIds(a, b) * (this.#order === "asc" ? 1 : -1);
      // Stop at the last hit that Discord returned, since it may have unseen hits after that.
      const [last] = unfinished.flatMap(({ found }) => found.frontier ?? found.hits.at(-1)?.message.id ?? []).sort(
        inOrder,
      );
      merged = [...held, ...fresh].sort(inOrder).filter((id) => !last || inOrder(id, last) <= 0);
      frontier = last;
    }
    const ids = merged.slice(offset - skipped, offset - skipped + limit);
    if (ids.length === 0 && unfinished.length > 0 && offset > 0) return undefined;
    const hasMore = unfinished.length > 0 || merged.length > offset - skipped + limit;
    return { ids, hasMore, frontier: ids.length < limit ? frontier : undefined };
  }

  #total(answers: DiscordAnswer[]): { total: number; isExact: boolean } {
    const { queries } = this.reader;
    const held = queries.count(this.#filter, this.#span);
    const others = answers.map(({ span, channelIds, found, fresh }) => {
      if (found.nextOffset === undefined) return fresh.length;
      const twice = channelIds === this.scope.missingIds ? 0 : queries.count(this.#filter, span);
      return Math.max(fresh.length, found.total - twice);
    });
    const isFiltered = answers.some(({ found }) => found.totalIsLowerBound);
    return { total: others.reduce((sum, count) => sum + count, held), isExact: held < MAX_COUNTED && !isFiltered };
  }
}
