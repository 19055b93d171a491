import type { APIMessage } from "discord-api-types/v10";
import type { Channel } from "../gateway/protocol/channel.ts";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { BlockRow } from "./blocks.ts";
import { expressionOf, facet, type IndexFilter, withoutServer } from "./facets.ts";
import { type ArchiveFile, withArchiveErrors } from "./file.ts";
import { RankingQueries } from "./ranking_queries.ts";
import { unpack } from "./record.ts";
import { ALWAYS, isEmpty, overlap, type Span } from "./span.ts";
import type { MessageRow } from "./writer.ts";

export const MAX_COUNTED = 10_000;
const IN_LIST = "IN (SELECT value FROM json_each(?))";
const FOUND = "search MATCH ? AND search.rowid >= ? AND search.rowid < ?";
/**
 * `FOUND`, given a server's ID and the expression with and without that server. In an archive of one server every row
 * has its token, and stepping through them takes a third of a search. The statement itself decides, so that no other
 * server can arrive in between.
 */
const FOUND_IN_SERVER = `search MATCH iif(
  EXISTS (SELECT 1 FROM channels WHERE guild_id <> ?) OR EXISTS (SELECT 1 FROM lost), ?, ?
) AND search.rowid >= ? AND search.rowid < ?`;
const ORDERS = { desc: "rowid DESC", asc: "rowid", relevance: "rank, rowid DESC" };
/** The message types that Discord returns with their parent: replies, thread starters and context-menu commands. */
const TYPES_WITH_PARENT = [19, 21, 23];
/** Fifteen minutes, as a difference of IDs. Every time zone's offset is a multiple of fifteen minutes. */
export const QUARTER_HOUR = 900_000n << 22n;
/** A row's reactions, of all emoji together. Most messages have none, and `instr` rules them out without parsing them. */
export const REACTION_COUNT =
  `iif(instr(body, '"reactions":'), (SELECT sum(value ->> 'count') FROM json_each(body, '$.reactions')), 0)`;
/** The hits, each with its stored row. */
const FOUND_ROWS = "search JOIN messages ON id = search.rowid";

export interface StoredChannel {
  id: string;
  /** The IDs that are stored in full. Unset until the channel's first sync has finished. */
  span?: Span;
  isFollowed: boolean;
}

type SpanRow = { from_id: bigint | null; until_id: bigint | null };

/** The archive's SQL queries. They never return an expired message, and check no access: `ArchiveReader` does that. */
export class ArchiveQueries {
  readonly ranking: RankingQueries;
  readonly #retained: Span;

  constructor(private readonly file: ArchiveFile, cutoff: bigint) {
    this.#retained = { ...ALWAYS, from: cutoff };
    this.ranking = new RankingQueries(file, cutoff);
  }

  channels(guildId: string): StoredChannel[] {
    const { from: cutoff } = this.#retained;
    const hasExpired = this.file.get("SELECT 1 FROM messages WHERE id < ? LIMIT 1", cutoff);
    return this.file.all<SpanRow & { id: bigint; is_followed: bigint }>(
      "SELECT * FROM channels WHERE guild_id = ?",
      guildId,
    )
      .map((row) => {
        const span = spanIn(row);
        return {
          id: `${row.id}`,
          span: span && hasExpired ? overlap(span, this.#retained) : span,
          isFollowed: row.is_followed > 0n,
        };
      });
  }

  /** The span that has been synced for this one channel or thread, not counting any threads under it. */
  spanOf(placeId: string): Span | undefined {
    return spanIn(this.file.get("SELECT from_id, until_id FROM places WHERE id = ?", placeId));
  }

  places(ids: string[]): Channel[] {
    return this.#places(`id ${IN_LIST}`, `[${ids}]`);
  }

  /** Returns the IDs, among these, of the channels and threads that have been synced at all. */
  readAmong(ids: string[]): Set<string> {
    const rows = this.file.all<MessageRow>(
      `SELECT id FROM places WHERE from_id NOT NULL AND id ${IN_LIST}`,
      `[${ids}]`,
    );
    return new Set(rows.map(({ id }) => `${id}`));
  }

  lostPlaces(): string[] {
    return this.file.all<MessageRow>("SELECT id FROM lost").map(({ id }) => `${id}`);
  }

  privateThreads(channelIds: string[]): Channel[] {
    return this.#places(`is_private AND root_id ${IN_LIST}`, `[${channelIds}]`);
  }

  /** A channel's stored threads. With `span`, only the threads that have a message in that span. */
  threads(channelId: string, span?: Span): Channel[] {
    if (!span) return this.#places("root_id = ?1 AND id <> ?1", channelId);
    const having = "EXISTS (SELECT 1 FROM messages WHERE place_id = places.id AND id >= ?2 AND id < ?3)";
    return this.#places(`root_id = ?1 AND id <> ?1 AND ${having}`, channelId, ...this.#bounds(span));
  }

  /** The first or last messages of a channel or thread within a span, oldest first. */
  history(placeId: string, span: Span, end: "first" | "last", limit: number): APIMessage[] {
    const rows = this.file.all<MessageRow>(
      `SELECT id, place_id, body FROM messages WHERE place_id = ? AND id >= ? AND id < ?
      ORDER BY id ${end === "last" ? "DESC" : ""} LIMIT ?`,
      placeId,
      ...this.#bounds(span),
      limit,
    );
    return this.#withParents(end === "last" ? rows.reverse() : rows);
  }

  /** The stored messages with these IDs, in any order. */
  messages(ids: string[]): APIMessage[] {
    return this.#withParents(this.#rows(ids));
  }

  find(filter: IndexFilter, span: Span, order: keyof typeof ORDERS, offset: number, limit: number): string[] {
    return this.file.all<MessageRow>(
      `SELECT rowid AS id FROM search WHERE ${FOUND_IN_SERVER} ORDER BY ${ORDERS[order]} LIMIT ? OFFSET ?`,
      // FTS5 ranks by every token of the expression.
      ...expressionsOf(filter, order === "relevance" ? undefined : withoutServer(filter)),
      ...this.#bounds(span),
      limit,
      offset,
    ).map(({ id }) => `${id}`);
  }

  /** The channels and threads that hold the first `limit` hits. */
  placesOfFirst(filter: IndexFilter, span: Span, order: keyof typeof ORDERS, limit: number): Channel[] {
    const first = `SELECT rowid FROM search WHERE ${FOUND} ORDER BY ${ORDERS[order]} LIMIT ?`;
    const condition = `id IN (SELECT place_id FROM messages WHERE id IN (${first}))`;
    return this.#places(condition, expressionOf(filter), ...this.#bounds(span), BigInt(limit));
  }

  /** Counts the hits, up to `MAX_COUNTED`. */
  count(filter: IndexFilter, span: Span): number {
    const sql = `SELECT count(*) AS count FROM (SELECT 1 FROM search WHERE ${FOUND_IN_SERVER} LIMIT ${MAX_COUNTED})`;
    const expressions = expressionsOf(filter, withoutServer(filter));
    return Number(this.file.get<{ count: bigint }>(sql, ...expressions, ...this.#bounds(span))?.count);
  }

  countByPlace(filter: IndexFilter, span: Span): Map<string, number> {
    return new Map(this.#countBy("place_id", FOUND_ROWS, filter, span).map(([key, count]) => [`${key}`, count]));
  }

  /** Counts each author's hits. `latestId` is their newest. */
  countByAuthor(filter: IndexFilter, span: Span): { id: string; latestId: bigint; count: number }[] {
    return this.file.all<{ author: string; latest: bigint; count: bigint }>(
      `SELECT body ->> '$.author.id' AS author, max(id) AS latest, count(*) AS count FROM ${FOUND_ROWS}
      WHERE ${FOUND} GROUP BY author`,
      expressionOf(filter),
      ...this.#bounds(span),
    ).map(({ author, latest, count }) => ({ id: author, latestId: latest, count: Number(count) }));
  }

  /** The hits with the most reactions. The newer comes first in a tie. */
  mostReacted(filter: IndexFilter, span: Span, limit: number): { id: bigint; count: number }[] {
    return this.file.all<{ id: bigint; total: bigint }>(
      `SELECT id, ${REACTION_COUNT} AS total FROM ${FOUND_ROWS} WHERE ${FOUND} AND total > 0
      ORDER BY total DESC, id DESC LIMIT ?`,
      expressionOf(filter),
      ...this.#bounds(span),
      limit,
    ).map(({ id, total }) => ({ id, count: Number(total) }));
  }

  /** The oldest block that covers some of a span. It has the messages of every server and channel, even expired ones. */
  firstBlockIn(span: Span): BlockRow | undefined {
    if (!this.file.hasBlocks || isEmpty(span)) return undefined;
    const first = "SELECT min(until_id) FROM blocks WHERE until_id > ?";
    return this.file.get(`SELECT * FROM blocks WHERE until_id = (${first}) AND from_id < ?`, span.from, span.until);
  }

  /** The part of a span that has not expired. */
  retainedOf(span: Span): Span {
    return overlap(span, this.#retained);
  }

  /** For each of these posts that has one, the ID of the first message by a person other than its opener. */
  firstReplies(postIds: string[]): Map<string, string> {
    const rows = this.file.all<{ id: bigint; reply: bigint | null }>(
      `SELECT post.id, (
        SELECT id FROM messages WHERE place_id = post.id AND id > post.id
        AND NOT instr(tokens, ?) AND NOT instr(tokens, ?)
        AND body ->> '$.author.id' IS NOT coalesce(
          post.channel ->> 'owner_id', (SELECT body ->> '$.author.id' FROM messages WHERE id = post.id)
        ) ORDER BY id LIMIT 1
      ) AS reply FROM places AS post WHERE post.id ${IN_LIST}`,
      facet("is", "bot"),
      facet("is", "notice"),
      `[${postIds}]`,
    );
    return new Map(rows.flatMap(({ id, reply }) => reply ? [[`${id}`, `${reply}`]] : []));
  }

  /** Counts the hits in each quarter of an hour. `at` is the quarter's start. */
  countByTime(filter: IndexFilter, span: Span): { at: number; count: number }[] {
    return this.#countBy(`rowid / ${QUARTER_HOUR}`, "search", filter, span)
      .map(([key, count]) => ({ at: timeOf(`${key * QUARTER_HOUR}`), count }));
  }

  #countBy(key: string, source: string, filter: IndexFilter, span: Span): [bigint, number][] {
    const sql = `SELECT ${key} AS key, count(*) AS count FROM ${source} WHERE ${FOUND} GROUP BY key`;
    return this.file.all<{ key: bigint; count: bigint }>(sql, expressionOf(filter), ...this.#bounds(span))
      .map(({ key, count }) => [key, Number(count)]);
  }

  #bounds(span: Span): bigint[] {
    const { from, until } = this.retainedOf(span);
    return from < until ? [from, until] : [0n, 0n];
  }

  #places(condition: string, ...values: (string | bigint)[]): Channel[] {
    const rows = this.file.all<{ channel: string }>(`SELECT channel FROM places WHERE ${condition}`, ...values);
    return withArchiveErrors(() => rows.map(({ channel }) => JSON.parse(channel)));
  }

  #rows(ids: string[]): MessageRow[] {
    const sql = `SELECT id, place_id, body FROM messages WHERE id ${IN_LIST} AND +id >= ?`;
    return ids.length === 0 ? [] : this.file.all(sql, `[${ids}]`, this.#retained.from);
  }

  #withParents(rows: MessageRow[]): APIMessage[] {
    const read = (some: MessageRow[]): APIMessage[] =>
      withArchiveErrors(() => some.map(({ id, place_id, body }) => unpack(`${id}`, `${place_id}`, body)));
    const messages = read(rows);
    const known = new Map(messages.map((message) => [message.id, message]));
    const children = messages.filter(({ type }) => TYPES_WITH_PARENT.includes(type));
    const missing = children.flatMap(({ message_reference }) => message_reference?.message_id ?? []).filter((id) =>
      !known.has(id)
    );
    for (const parent of read(this.#rows(missing))) known.set(parent.id, parent);
    for (const child of children) {
      const { message_id: id = "0", channel_id: placeId = "0" } = child.message_reference ?? {};
      const parent = known.get(id);
      child.referenced_message = parent
        ? { ...parent, referenced_message: undefined }
        : this.#wouldHold(placeId, id)
        ? null
        : undefined;
    }
    return messages;
  }

  #wouldHold(placeId: string, messageId: string): boolean {
    const span = this.spanOf(placeId);
    return span !== undefined && BigInt(messageId) >= overlap(span, this.#retained).from;
  }
}

/** The first values for `FOUND_IN_SERVER`. */
function expressionsOf(filter: IndexFilter, split: ReturnType<typeof withoutServer>): string[] {
  const whole = expressionOf(filter);
  return [split?.guildId ?? "", whole, split ? expressionOf(split.rest) : whole];
}

function spanIn(row: SpanRow | undefined): Span | undefined {
  return !row || row.from_id === null || row.until_id === null ? undefined : { from: row.from_id, until: row.until_id };
}
