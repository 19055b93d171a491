import type { DatabaseSync } from "node:sqlite";
import type { Request } from "../conversation/request.ts";

const DAY_MS = 24 * 3_600_000;
/** Far longer than a catch-up reaches back, so that nothing it finds can have been forgotten. */
const KEPT_MS = 7 * DAY_MS;
const MAX_PLACES_TALKED_IN = 100;

/** A request that was admitted and has not been finished. */
export interface OpenRequest extends Pick<Request, "id" | "channelId" | "guildId" | "addressed"> {
  messageIds: string[];
  /** How many turns have been started for it. */
  turns: number;
  /** Known once the model has finished writing. */
  expectedParts: number | null;
}

/** Which messages have been admitted, and how far Nova has listened. It holds IDs, and never text. */
export class Inbox {
  constructor(private readonly database: DatabaseSync) {}

  /** False if it has been here before. */
  add(messageId: string, { id, channelId, guildId, addressed }: Omit<Request, "scope" | "messages">): boolean {
    const { changes } = this.database.prepare(
      "INSERT OR IGNORE INTO inbox (message_id, request_id, channel_id, guild_id, addressed, received_at) VALUES (?, ?, ?, ?, ?, ?)",
    ).run(messageId, id, channelId, guildId ?? null, Number(addressed), Date.now());
    if (changes && guildId) {
      this.database.prepare("INSERT OR REPLACE INTO talked_in VALUES (?, ?, ?)").run(channelId, guildId, Date.now());
    }
    return changes > 0;
  }

  merge(from: string, into: string): void {
    this.database.prepare("UPDATE inbox SET request_id = ? WHERE request_id = ?").run(into, from);
  }

  begin({ id }: Request): void {
    this.database.prepare("UPDATE inbox SET turns = turns + 1, expected_parts = NULL WHERE request_id = ?").run(id);
  }

  expect(requestId: string, parts: number): void {
    this.database.prepare("UPDATE inbox SET expected_parts = ? WHERE request_id = ?").run(parts, requestId);
  }

  finish(requestId: string): void {
    this.database.prepare("UPDATE inbox SET done = 1 WHERE request_id = ?").run(requestId);
  }

  /** Oldest first. */
  open(): OpenRequest[] {
    const rows = this.database.prepare(
      `SELECT request_id, channel_id, guild_id, max(addressed) AS addressed, max(turns) AS turns,
        max(expected_parts) AS parts, group_concat(message_id) AS ids
      FROM inbox WHERE NOT done GROUP BY request_id ORDER BY min(received_at)`,
    ).all();
    return rows.map((row) => ({
      id: `${row.request_id}`,
      channelId: `${row.channel_id}`,
      guildId: row.guild_id === null ? undefined : `${row.guild_id}`,
      addressed: row.addressed === 1,
      messageIds: `${row.ids}`.split(","),
      turns: Number(row.turns),
      expectedParts: row.parts === null ? null : Number(row.parts),
    }));
  }

  /** The server channels in which Nova was most recently asked something. */
  talkedIn(): { channelId: string; guildId: string }[] {
    return this.database.prepare("SELECT * FROM talked_in ORDER BY at DESC LIMIT ?").all(MAX_PLACES_TALKED_IN)
      .map((row) => ({ channelId: `${row.channel_id}`, guildId: `${row.guild_id}` }));
  }

  /** The time up to which nothing in a scope was missed. The first time, that is now: a first start answers nothing old. */
  heardUntil(key: string): number {
    this.database.prepare("INSERT OR IGNORE INTO heard VALUES (?, ?)").run(key, Date.now());
    return Number(this.database.prepare("SELECT until FROM heard WHERE place = ?").get(key)?.until);
  }

  heard(keys: string[], until: number): void {
    this.database.prepare("UPDATE heard SET until = max(until, ?) WHERE place IN (SELECT value FROM json_each(?))").run(
      until,
      JSON.stringify(keys),
    );
  }

  forgetScope(key: string): void {
    this.database.prepare("DELETE FROM heard WHERE place = ?").run(key);
  }

  readonly identifies = {
    recent: (): number[] =>
      this.database.prepare("SELECT at FROM identifies WHERE at > ?").all(Date.now() - DAY_MS).map(({ at }) =>
        Number(at)
      ),
    add: (): void => void this.database.prepare("INSERT INTO identifies VALUES (?)").run(Date.now()),
  };

  prune(): void {
    this.database.prepare("DELETE FROM inbox WHERE received_at < ?").run(Date.now() - KEPT_MS);
    this.database.prepare("DELETE FROM identifies WHERE at < ?").run(Date.now() - DAY_MS);
  }
}
