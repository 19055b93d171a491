import type { APIMessage } from "discord-api-types/v10";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { SearchRequest } from "../gateway/search/search.ts";
import { expressionOf, facet, filterFor, type IndexFilter, passes } from "./facets.ts";
import { spanOf } from "./merging.ts";
import {
  formsOf,
  type IndexedDocument,
  type Lookup,
  rankList,
  readQuestion,
  type Table,
  tokenise,
} from "./ranking/mod.ts";
import type { RankingQueries, RankingRow, TitleRow } from "./ranking_queries.ts";
import type { ArchiveReader } from "./reader.ts";
import type { QueryScope } from "./scope.ts";
import { overlap, pointAt, type Span } from "./span.ts";
import { wordsOf } from "./words.ts";

/** How many of the newest messages show the rate from which the number of all is estimated. */
const SAMPLE = 2000;
/** How many threads a search may find by their titles alone. */
const MAX_TITLES = 25;
/** Of the titles that have a word, only this many of the newest are ranked. */
const TITLES_PER_WORD = 100;

/** Like `tokenise`, as far as a search for a part of a token can tell, and much faster for ASCII. */
const fold = (title: string): string => /^[ -~]*$/.test(title) ? title.toLowerCase() : tokenise(title);

export interface RankedMessage extends IndexedDocument {
  id: bigint;
  placeId: bigint;
  /** False for a neighbour that fails the search's filters, and so is only evidence for others. */
  isWanted: boolean;
}

/** The messages that one search may find in the archive, as a table to rank. */
export class MessageTable implements Table<bigint, RankedMessage> {
  /** The index holds words as they were written, so each term is looked up in all its forms. */
  readonly formsOf = formsOf;
  readonly #queries: RankingQueries;
  readonly #span: Span;
  /** The places that are searched and may be read. */
  readonly #places: IndexFilter;
  /** The search's other filters. */
  readonly #kinds: IndexFilter;
  /** Both, as each lookup in the index applies them. */
  readonly #lookups: IndexFilter;
  readonly #titles = new Map<bigint, string>();

  constructor(private readonly reader: ArchiveReader, scope: QueryScope, search: SearchRequest) {
    this.#queries = reader.queries.ranking;
    this.#span = spanOf(search);
    const places = this.#places = reader.restrictFilter({ ...scope, query: "" });
    const kinds = this.#kinds = filterFor({ ...search, query: "" });
    // Every message has its server's token, which makes it the dearest to match, so it is left out where it is implied.
    const isServerImplied = scope.all.length > 0 || !this.#queries.holdsOtherServers(reader.guildId);
    this.#lookups = {
      query: "",
      all: [...kinds.all, ...isServerImplied ? scope.all : places.all],
      none: [...kinds.none, ...places.none],
    };
  }

  get size(): number {
    const sample = this.find({ limit: SAMPLE });
    if (sample.length < SAMPLE) return sample.length;
    const [oldest] = this.#queries.find(this.#expression(), this.#span, "first", 1);
    const reachTo = (id: bigint | undefined): number => Number(sample[0]) - Number(id) + 1;
    return SAMPLE * reachTo(oldest) / reachTo(sample.at(-1));
  }

  find({ match, period, limit }: Lookup): bigint[] {
    const span = period
      ? overlap(this.#span, { from: pointAt(period.from), until: pointAt(period.until) })
      : this.#span;
    return this.#queries.find(this.#expression(match), span, "last", limit);
  }

  load(ids: bigint[]): RankedMessage[] {
    return this.#served(this.#queries.rows(ids));
  }

  neighbours({ id, placeId }: RankedMessage, reach: number): { before: RankedMessage[]; after: RankedMessage[] } {
    const beside = (side: "before" | "after"): RankedMessage[] =>
      this.#served(this.#queries.beside(placeId, id, side, reach));
    return { before: beside("before"), after: beside("after") };
  }

  /** The first wanted message of each thread whose title fits the question best. Titles are not in the index. */
  byTitle(question: string): RankedMessage[] {
    const { guildId } = this.reader;
    // Without its last letter, a stem is the start of every form of its word.
    const pieces = readQuestion(question).terms.map(({ stem }) => stem.replace(/(?<=[a-z]{3})[a-z]$/, ""));
    const isSearched = ({ id, rootId }: TitleRow): boolean =>
      passes(`${facet("server", guildId)} ${facet("in", `${id}`)} ${facet("under", `${rootId}`)}`, this.#places);
    const all = this.#queries.titlesWith(guildId, pieces).map((row) => ({ ...row, folded: fold(row.title) }));
    const likely = new Set(
      pieces.flatMap((piece) =>
        all.values().filter((one) => one.folded.includes(piece) && isSearched(one)).take(TITLES_PER_WORD).toArray()
      ),
    );
    const best = rankList([...likely], question, ({ title }) => ({ text: title })).slice(0, MAX_TITLES);
    return this.load(best.flatMap(({ item }) => this.#firstIn(item.id)));
  }

  /** A message that Discord's search found, and so has passed the filters. */
  fromDiscord(message: APIMessage, title = ""): RankedMessage {
    const { id, channel_id: placeId, author } = message;
    return {
      id: BigInt(id),
      placeId: BigInt(placeId),
      isWanted: true,
      terms: wordsOf(message),
      titleTerms: tokenise(title),
      author: namesOf(message),
      authorTerm: facet("by", author.id),
      at: timeOf(id),
    };
  }

  #expression(match?: string): string {
    // FTS5 needs something that must match.
    const everything = this.#lookups.all.length > 0 ? undefined : `"${facet("server", this.reader.guildId)}"`;
    return expressionOf(this.#lookups, match ?? everything);
  }

  /** Each row is checked, since the neighbours of a hit from Discord have passed no filter of the index. */
  #served(rows: RankingRow[]): RankedMessage[] {
    const { guard } = this.reader.view.first.bot;
    return rows.filter((row) => passes(row.tokens, this.#places) && !guard.isProgress?.(row.authorId, row.content)).map(
      (row) => this.#fromRow(row),
    );
  }

  #firstIn(placeId: bigint): bigint[] {
    const { all, none } = this.#kinds;
    const expression = expressionOf({ query: "", all: [...all, [facet("in", `${placeId}`)]], none });
    return this.#queries.find(expression, this.#span, "first", 1);
  }

  #fromRow({ id, placeId, tokens, authorId, names }: RankingRow): RankedMessage {
    return {
      id,
      placeId,
      isWanted: id >= this.#span.from && id < this.#span.until && passes(tokens, this.#kinds),
      terms: tokens.slice(0, Math.max(0, tokens.indexOf("§") - 1)),
      titleTerms: this.#titles.getOrInsertComputed(placeId, () => tokenise(this.#queries.titleOf(placeId) ?? "")),
      author: `${names} ${authorId}`,
      authorTerm: facet("by", authorId),
      at: timeOf(`${id}`),
    };
  }
}

/** An author's names. The ID is among them, since a question may name someone by a mention. */
export const namesOf = ({ author }: APIMessage): string =>
  `${author.username} ${author.global_name ?? ""} ${author.id}`;
