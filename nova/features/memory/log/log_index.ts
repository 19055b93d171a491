import type { DatabaseSync } from "node:sqlite";
import type { IndexedDocument, Lookup, Period, Table } from "../../../../archive/ranking/mod.ts";
import type { FacetSet } from "./facet_set.ts";

/** Turns that are further apart than this are not one exchange, so neither is evidence for the other. */
const MAX_NEIGHBOUR_GAP_MS = 60 * 60_000;
/** If less of the log than this passes a filter, FTS5 is the quicker at applying it. */
const MIN_SHARE_FOR_SET = 0.5;
const COLUMNS = "id, terms, person_name AS author, at, conversation, channel_id AS channelId";

export interface IndexedEntry extends IndexedDocument {
  id: number;
  at: number;
  conversation: string;
  channelId: string;
}

/** Which entries a search may see. */
export interface LogFilter {
  /** An FTS5 expression over facets. */
  facets: string;
  /** The entries that pass `facets`, if they are known. It only saves time. */
  passing?: FacetSet;
  period?: Period;
}

/** The part of the log that passes a filter, as the ranked search reads it. */
export class LogIndex implements Table<number, IndexedEntry> {
  constructor(private readonly database: DatabaseSync, private readonly filter: LogFilter) {}

  get size(): number {
    const ends = "SELECT (SELECT max(id) FROM memory_log) - (SELECT min(id) FROM memory_log) + 1 AS size";
    return Number(this.database.prepare(ends).get()?.size ?? 0);
  }

  find({ match, period, limit }: Lookup): number[] {
    const { facets, passing } = this.filter;
    if (match && passing && passing.share >= MIN_SHARE_FOR_SET) {
      const asked = Math.ceil(limit / passing.share ** 2);
      const unfiltered = this.#newest(match, period, asked);
      const ids = unfiltered.filter((id) => passing.has(id));
      if (ids.length >= limit || unfiltered.length < asked) return ids.slice(0, limit);
    }
    return this.#newest(match ? `(${match}) AND (${facets})` : facets, period, limit);
  }

  /** Every ID that passes the filter, the oldest first. FTS5 reads forwards twice as fast as backwards. */
  all(period?: Period): number[] {
    const row = this.database.prepare(
      "SELECT json_group_array(rowid) AS ids FROM memory_index WHERE memory_index MATCH ? AND rowid BETWEEN ? AND ?",
    ).get(this.filter.facets, ...this.#boundsOf(period));
    return JSON.parse(`${row?.ids}`);
  }

  load(ids: number[]): IndexedEntry[] {
    return this.#select("id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  /** Neighbours are not filtered, so the caller must check each result before it shows it. */
  neighbours({ id, at, conversation }: IndexedEntry, reach: number): { before: IndexedEntry[]; after: IndexedEntry[] } {
    const side = (rest: string): IndexedEntry[] =>
      this.#select(`conversation = ? AND ${rest} LIMIT ?`, conversation, id, reach)
        .filter((other) => Math.abs(other.at - at) <= MAX_NEIGHBOUR_GAP_MS);
    return { before: side("id < ? ORDER BY id DESC"), after: side("id > ? ORDER BY id") };
  }

  #newest(expression: string, period: Period | undefined, limit: number): number[] {
    const row = this.database.prepare(
      `SELECT json_group_array(rowid) AS ids FROM (
        SELECT rowid FROM memory_index WHERE memory_index MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?
      )`,
    ).get(expression, ...this.#boundsOf(period), limit);
    return JSON.parse(`${row?.ids}`);
  }

  #select(condition: string, ...values: (string | number)[]): IndexedEntry[] {
    const rows = this.database.prepare(`SELECT ${COLUMNS} FROM memory_log WHERE ${condition}`).all(...values);
    return rows as unknown as IndexedEntry[];
  }

  /** FTS5 ignores a bound on the row ID that is not an integer, which a JavaScript number is not. */
  #boundsOf(period: Period | undefined): [bigint, bigint] {
    const ranges = [period, this.filter.period].flatMap((one) => one ? [this.#idsIn(one)] : []);
    const first = Math.max(0, ...ranges.map(([from]) => from));
    const last = Math.min(Number.MAX_SAFE_INTEGER, ...ranges.map(([, to]) => to));
    return [BigInt(first), BigInt(last)];
  }

  /** The first and the last ID of a period. The first is above the last if it has no entries. */
  #idsIn({ from, until }: Period): [number, number] {
    const end = (order: string): unknown =>
      this.database.prepare(`SELECT id FROM memory_log WHERE at >= ? AND at < ? ORDER BY at ${order} LIMIT 1`)
        .get(from, until)?.id;
    return [Number(end("ASC") ?? 1), Number(end("DESC") ?? 0)];
  }
}
