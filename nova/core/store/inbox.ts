import type { DatabaseSync } from "node:sqlite";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import type { Person } from "../../api/actor.ts";
import type { Request } from "../../api/turns.ts";
import type { Rule, Unanswered } from "./rules.ts";

const DAY_MS = 24 * 3_600_000;
/** Far longer than a catch-up reaches back, so that nothing it finds can have been forgotten. */
const KEPT_MS = 7 * DAY_MS;
const MAX_PLACES_TALKED_IN = 100;

/** A request that was admitted and has not been finished. */
export interface OpenRequest extends Pick<Request, "id" | "channelId" | "guildId" | "addressed" | "again"> {
  messageIds: string[];
  askerId?: string;
  /** How many turns have been started for it. */
  turns: number;
  /** Known once the model has finished writing. */
  expectedParts: number | null;
}

/** Which messages have been admitted, and what became of each. It holds IDs, and never text. */
export class Inbox {
  constructor(
    private readonly database: DatabaseSync,
    private readonly unanswered: Unanswered,
    private readonly onFinish: (requestId: string, error?: string) => void,
  ) {}

  /** False if it has been here before. With an outcome, it needs no turn. */
  add(
    messageId: string,
    { id, channelId, guildId, addressed, again, asker }: Omit<Request, "scope" | "messages">,
    outcome?: Rule,
  ): boolean {
    const { changes } = this.database.prepare(
      `INSERT OR IGNORE INTO inbox (message_id, request_id, channel_id, guild_id, addressed, again, outcome, received_at, asker_id)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ).run(
      messageId,
      id,
      channelId,
      guildId ?? null,
      Number(addressed),
      again ? JSON.stringify(again) : null,
      outcome ?? null,
      discordNow(),
      asker?.id ?? null,
    );
    if (changes && outcome === "paused" && !asker) {
      this.unanswered.add({ guildId, channelId, messageId, rule: outcome });
    }
    if (changes) this.noteTalk(channelId, guildId, asker);
    return changes > 0;
  }

  /** From now on, what is missed in that channel is looked for. Members' places never push the owner's out. */
  noteTalk(channelId: string, guildId: string | undefined, asker?: Person): void {
    if (!guildId) return;
    this.database.prepare(`INSERT OR REPLACE INTO ${asker ? "members_" : ""}talked_in VALUES (?, ?, ?)`).run(
      channelId,
      guildId,
      discordNow(),
    );
  }

  merge(from: string, into: string): void {
    this.database.prepare("UPDATE inbox SET request_id = ? WHERE request_id = ?").run(into, from);
  }

  move({ id, channelId, guildId, again, asker }: Request): void {
    this.database.prepare("UPDATE inbox SET channel_id = ?, again = ? WHERE request_id = ?").run(
      channelId,
      JSON.stringify(again),
      id,
    );
    this.noteTalk(channelId, guildId, asker);
  }

  /** Where its messages are, if it was moved to a thread. */
  originOf(requestId: string): string | undefined {
    return this.database.prepare("SELECT again ->> 'from' AS origin FROM inbox WHERE request_id = ?").get(requestId)
      ?.origin?.toString();
  }

  /** Undefined for the owner. */
  askerOf(requestId: string): string | undefined {
    return this.database.prepare("SELECT asker_id FROM inbox WHERE request_id = ?").get(requestId)?.asker_id
      ?.toString();
  }

  /** When members' requests were taken in a server over the last day, oldest first. */
  askedIn(guildId: string): number[] {
    return this.database.prepare(
      `SELECT received_at FROM inbox WHERE guild_id = ? AND asker_id NOT NULL AND received_at > ?
      AND coalesce(outcome, '') NOT IN ('paused', 'over-limit') ORDER BY received_at`,
    ).all(guildId, discordNow() - DAY_MS).map(({ received_at }) => Number(received_at));
  }

  /** Their requests stay counted, as nobody's. */
  forgetAsker(userId: string): void {
    this.database.prepare(
      "UPDATE inbox SET asker_id = '-', outcome = coalesce(outcome, 'withdrawn') WHERE asker_id = ?",
    ).run(userId);
  }

  begin({ id }: Request): void {
    this.database.prepare("UPDATE inbox SET turns = turns + 1, expected_parts = NULL WHERE request_id = ?").run(id);
  }

  expect(requestId: string, parts: number): void {
    this.database.prepare("UPDATE inbox SET expected_parts = ? WHERE request_id = ?").run(parts, requestId);
  }

  /** `error` says why the request failed, in words for the owner. It is passed to `onFinish`, and not stored. */
  finish(requestId: string, outcome: Rule, error?: string): void {
    const row = this.database.prepare("UPDATE inbox SET outcome = ? WHERE request_id = ? RETURNING *").all(
      outcome,
      requestId,
    ).at(-1);
    this.onFinish(requestId, error);
    if (!row || row.again || row.asker_id !== null || outcome === "answered") return;
    this.unanswered.add({
      guildId: row.guild_id?.toString(),
      channelId: `${row.channel_id}`,
      messageId: `${row.message_id}`,
      rule: outcome,
    });
  }

  outcomeOf(messageId: string): Rule | undefined {
    return this.database.prepare("SELECT coalesce(outcome, 'open') AS rule FROM inbox WHERE message_id = ?").get(
      messageId,
    )?.rule as Rule | undefined;
  }

  latestMessageId(): string | undefined {
    return this.database.prepare("SELECT message_id FROM inbox ORDER BY CAST(message_id AS INTEGER) DESC LIMIT 1").get()
      ?.message_id?.toString();
  }

  /** The messages that a request was made of, oldest first. */
  messagesOf(requestId: string): string[] {
    const rows = this.database.prepare("SELECT message_id, again FROM inbox WHERE request_id = ? ORDER BY received_at")
      .all(requestId);
    return [
      ...new Set(
        rows.flatMap(({ message_id, again }): string[] =>
          again ? JSON.parse(`${again}`).messageIds : [`${message_id}`]
        ),
      ),
    ];
  }

  /** Oldest first. */
  open(): OpenRequest[] {
    const rows = this.database.prepare(
      `SELECT request_id, channel_id, guild_id, asker_id, max(addressed) AS addressed, max(turns) AS turns,
        max(expected_parts) AS parts, max(again) AS again
      FROM inbox WHERE outcome IS NULL GROUP BY request_id ORDER BY min(received_at)`,
    ).all();
    return rows.map((row) => ({
      id: `${row.request_id}`,
      channelId: `${row.channel_id}`,
      guildId: row.guild_id === null ? undefined : `${row.guild_id}`,
      askerId: row.asker_id?.toString(),
      addressed: row.addressed === 1,
      messageIds: this.messagesOf(`${row.request_id}`),
      again: row.again ? JSON.parse(`${row.again}`) : undefined,
      turns: Number(row.turns),
      expectedParts: row.parts === null ? null : Number(row.parts),
    }));
  }

  /** The server channels in which Nova was most recently asked something. */
  talkedIn(): { channelId: string; guildId: string }[] {
    return ["talked_in", "members_talked_in"].flatMap((table) =>
      this.database.prepare(`SELECT * FROM ${table} ORDER BY at DESC LIMIT ?`).all(MAX_PLACES_TALKED_IN)
    )
      .map((row) => ({ channelId: `${row.channel_id}`, guildId: `${row.guild_id}` }));
  }

  prune(): void {
    this.database.prepare("DELETE FROM inbox WHERE received_at < ?").run(discordNow() - KEPT_MS);
  }
}
