import type { ArchiveFile } from "./file.ts";
import { END, latest, type Span } from "./span.ts";

const COLUMNS = "id, place_id AS placeId, tokens, body ->> '$.author.id' AS authorId, " +
  "coalesce(body ->> '$.content', '') AS content, " +
  "concat_ws(' ', body ->> '$.author.username', body ->> '$.author.global_name') AS names";

/** What ranking needs of a message. */
export interface RankingRow {
  id: bigint;
  placeId: bigint;
  tokens: string;
  authorId: string;
  names: string;
  content: string;
}

export interface TitleRow {
  id: bigint;
  rootId: bigint;
  title: string;
}

/** The SQL of a ranked search. Like `ArchiveQueries`, it returns no expired message and checks no access. */
export class RankingQueries {
  constructor(private readonly file: ArchiveFile, private readonly cutoff: bigint) {}

  /** The IDs of the first or last messages that match an FTS5 expression, starting from that end. */
  find(expression: string, { from, until }: Span, end: "first" | "last", limit: number): bigint[] {
    // One row of text crosses into JavaScript several times faster than a row for each ID.
    const { ids } = this.file.get<{ ids: string | null }>(
      `SELECT group_concat(rowid) AS ids FROM (SELECT rowid FROM search WHERE search MATCH ? AND rowid >= ? AND rowid < ?
      ORDER BY rowid ${end === "last" ? "DESC" : ""} LIMIT ?)`,
      expression,
      latest(from, this.cutoff),
      until,
      limit,
    ) ?? {};
    return ids?.split(",").map(BigInt) ?? [];
  }

  holdsOtherServers(guildId: string): boolean {
    return this.file.get("SELECT 1 FROM channels WHERE guild_id <> ? LIMIT 1", guildId) !== undefined;
  }

  rows(ids: bigint[]): RankingRow[] {
    const sql = `SELECT ${COLUMNS} FROM messages WHERE id IN (SELECT value FROM json_each(?)) AND +id >= ?`;
    return this.file.all(sql, `[${ids}]`, this.cutoff);
  }

  /** The messages next to one in its channel or thread, the nearest first. */
  beside(placeId: bigint, id: bigint, side: "before" | "after", limit: number): RankingRow[] {
    const [from, until] = side === "before" ? [0n, id] : [id + 1n, END];
    return this.file.all(
      `SELECT ${COLUMNS} FROM messages WHERE place_id = ? AND id >= ? AND id < ?
      ORDER BY id ${side === "before" ? "DESC" : ""} LIMIT ?`,
      placeId,
      latest(from, this.cutoff),
      until,
      limit,
    );
  }

  /** A thread's title. A channel has none, and nor has a thread of a forgotten user. */
  titleOf(placeId: bigint): string | undefined {
    const sql = "SELECT channel ->> 'name' AS title FROM places WHERE id = ? AND id <> root_id";
    return this.file.get<{ title: string | null }>(sql, placeId)?.title ?? undefined;
  }

  /** A server's threads whose titles may have one of these pieces of text. SQLite folds only ASCII, so all others pass. */
  titlesWith(guildId: string, pieces: string[]): TitleRow[] {
    return this.file.all(
      `WITH titles AS MATERIALIZED (
        SELECT id, root_id AS rootId, channel ->> 'name' AS title FROM places
        WHERE id <> root_id AND +root_id IN (SELECT id FROM channels WHERE guild_id = ?)
      )
      SELECT * FROM titles WHERE length(title) < octet_length(title) ${" OR title LIKE ?".repeat(pieces.length)}
      ORDER BY id DESC`,
      guildId,
      ...pieces.map((piece) => `%${piece}%`),
    );
  }
}
