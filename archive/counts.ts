import { timeOf } from "../gateway/protocol/snowflake.ts";
import { type Block, unpackBlock } from "./blocks.ts";
import type { IndexFilter } from "./facets.ts";
import { withArchiveErrors } from "./file.ts";
import { type ArchiveQueries, QUARTER_HOUR } from "./queries.ts";
import { isEmpty, type Span } from "./span.ts";

const PLACE_TOKEN = /^§(server|in|under)\d+$/;
const AUTHOR_TOKEN = /^§(by\d+|isbot)$/;
const QUARTER_HOUR_MS = Number(QUARTER_HOUR >> 22n);
const FIRST_QUARTER_AT = timeOf("0");

/** The hits so far of one of a block's places or authors. */
interface Total {
  id: string;
  isWanted: boolean;
  count: number;
  latestId: bigint;
}

/**
 * Counts a filter's hits in a span. It reads the blocks where it can, and asks the index about the rest: the spans with
 * no block, and everything if the filter has words.
 */
export class MessageCounts {
  #gaps: Span[] = [];
  readonly #places = new Map<string, Total>();
  readonly #authors = new Map<string, Total>();
  readonly #quarters = new Map<number, number>();
  #reacted: { id: bigint; count: number }[] = [];
  /** A message with fewer reactions than this cannot be among the most reacted. */
  #leastReactions = 1;

  /** `topLimit` is how many messages `mostReacted` gives. */
  constructor(
    private readonly queries: ArchiveQueries,
    private readonly filter: IndexFilter,
    wanted: Span,
    private readonly topLimit: number,
  ) {
    const span = queries.retainedOf(wanted);
    const tests = testsFor(filter);
    let { from } = span;
    withArchiveErrors(() => {
      for (let row; tests && (row = queries.firstBlockIn({ ...span, from })); from = row.until_id) {
        this.#gaps.push({ from, until: row.from_id });
        this.#add(unpackBlock(row), { ...span, from }, tests);
      }
    });
    this.#gaps = [...this.#gaps, { ...span, from }].filter((gap) => !isEmpty(gap));
  }

  byPlace(): Map<string, number> {
    return sumByKey([
      ...this.#places.values().filter(({ count }) => count > 0).map(({ id, count }) => [id, count] as const),
      ...this.#gaps.flatMap((gap) => [...this.queries.countByPlace(this.filter, gap)]),
    ].sort(([a], [b]) => Number(BigInt(a) - BigInt(b))));
  }

  /** The hits in each quarter of an hour that has any, by the quarter's start, oldest first. */
  byTime(): [at: number, count: number][] {
    const quarters = new Map(this.#quarters);
    for (const { at, count } of this.#gaps.flatMap((gap) => this.queries.countByTime(this.filter, gap))) {
      const quarter = (at - FIRST_QUARTER_AT) / QUARTER_HOUR_MS;
      quarters.set(quarter, (quarters.get(quarter) ?? 0) + count);
    }
    return Array.from(quarters, ([quarter, count]): [number, number] => [
      FIRST_QUARTER_AT + quarter * QUARTER_HOUR_MS,
      count,
    ]).sort((a, b) => a[0] - b[0]);
  }

  /** Each author's hits, the most first. `latestId` is their newest hit, which has their latest name. */
  byAuthor(): { latestId: string; count: number }[] {
    const parts = [
      ...this.#authors.values().filter(({ count }) => count > 0),
      ...this.#gaps.flatMap((gap) => this.queries.countByAuthor(this.filter, gap)),
    ];
    return [...Map.groupBy(parts, ({ id }) => id).values()]
      .map((own) => ({
        id: own.reduce((newest, { latestId }) => latestId > newest ? latestId : newest, 0n),
        count: own.reduce((sum, { count }) => sum + count, 0),
      }))
      .sort(mostFirst).map(({ id, count }) => ({ latestId: `${id}`, count }));
  }

  /** The IDs of the hits with the most reactions, of all emoji together. The newer comes first in a tie. */
  mostReacted(): string[] {
    return [...this.#reacted, ...this.#gaps.flatMap((gap) => this.queries.mostReacted(this.filter, gap, this.topLimit))]
      .sort(mostFirst).slice(0, this.topLimit).map(({ id }) => `${id}`);
  }

  #add(block: Block, span: Span, tests: BlockTests): void {
    const { ids, reactionCounts, placeIndexes, authorIndexes } = block;
    const places = block.places.map((tokens) => totalFor(this.#places, tokens, "§in", tests.place));
    const authors = block.authors.map((tokens) => totalFor(this.#authors, tokens, "§by", tests.author));
    const latest = new Int32Array(authors.length).fill(-1);
    // The halves of each ID, since arithmetic on a million bigints would take longer than all the rest.
    const halves = new Uint32Array(ids.buffer, ids.byteOffset, ids.length * 2);
    let [quarter, inQuarter] = [0, 0];
    for (let index = countBelow(ids, span.from), end = countBelow(ids, span.until); index < end; index++) {
      const authorIndex = authorIndexes[index] ?? 0;
      const place = places[placeIndexes[index] ?? 0];
      const author = authors[authorIndex];
      if (!place || !author) throw new Error("a block in it is malformed");
      if (!place.isWanted || !author.isWanted) continue;
      place.count++;
      author.count++;
      latest[authorIndex] = index;
      const ms = (halves[index * 2 + 1] ?? 0) * 1024 + ((halves[index * 2] ?? 0) >>> 22);
      if (ms >= (quarter + 1) * QUARTER_HOUR_MS) {
        this.#addToQuarter(quarter, inQuarter);
        quarter = Math.floor(ms / QUARTER_HOUR_MS);
        inQuarter = 0;
      }
      inQuarter++;
      const count = reactionCounts[index] ?? 0;
      if (count >= this.#leastReactions) this.#reacted.push({ id: ids[index] ?? 0n, count });
    }
    this.#addToQuarter(quarter, inQuarter);
    authors.forEach((author, index) => author.latestId = ids[latest[index] ?? -1] ?? author.latestId);
    this.#reacted = this.#reacted.sort(mostFirst).slice(0, this.topLimit);
    this.#leastReactions = this.topLimit === 0 ? Infinity : this.#reacted[this.topLimit - 1]?.count ?? 1;
  }

  #addToQuarter(quarter: number, count: number): void {
    if (count > 0) this.#quarters.set(quarter, (this.#quarters.get(quarter) ?? 0) + count);
  }
}

export function sumByKey(counts: Iterable<readonly [string, number]>): Map<string, number> {
  const sums = new Map<string, number>();
  for (const [key, count] of counts) sums.set(key, (sums.get(key) ?? 0) + count);
  return sums;
}

type BlockTests = Record<"place" | "author", (tokens: string[]) => boolean>;

/** Splits a filter into a test of places and one of authors. Gives `undefined` if it asks about anything else. */
function testsFor({ query, all, none }: IndexFilter): BlockTests | undefined {
  const isAbout = (kind: RegExp) => (list: string[]): boolean => list.every((token) => kind.test(token));
  const isKnown = (list: string[]): boolean => isAbout(PLACE_TOKEN)(list) || isAbout(AUTHOR_TOKEN)(list);
  if (query.trim() !== "" || !all.every(isKnown) || !none.every((token) => isKnown([token]))) return undefined;
  const unwanted = new Set(none);
  const testOf = (kind: RegExp): BlockTests["place"] => {
    const lists = all.filter(isAbout(kind)).map((list) => new Set(list));
    return (tokens) =>
      lists.every((list) => tokens.some((token) => list.has(token))) && !tokens.some((token) => unwanted.has(token));
  };
  return { place: testOf(PLACE_TOKEN), author: testOf(AUTHOR_TOKEN) };
}

function totalFor(totals: Map<string, Total>, written: string, idPrefix: string, test: BlockTests["place"]): Total {
  return totals.getOrInsertComputed(written, () => {
    const tokens = written.split(" ");
    const id = tokens.find((token) => token.startsWith(idPrefix))?.slice(idPrefix.length);
    if (!id) throw new Error("a block in it is malformed");
    return { id, isWanted: test(tokens), count: 0, latestId: 0n };
  });
}

function mostFirst(a: { id: bigint; count: number }, b: { id: bigint; count: number }): number {
  return b.count - a.count || (a.id < b.id ? 1 : -1);
}

function countBelow(sorted: BigInt64Array, limit: bigint): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
