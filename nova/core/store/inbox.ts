import type { DatabaseSync } from "node:sqlite";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import { type Actor, isOwner, principalOf } from "../../api/actor.ts";
import type { Audience } from "../../api/audience.ts";
import type { Button } from "../../api/messenger.ts";
import type { TurnOutcome, TurnResult } from "../../api/output.ts";
import type { Environment } from "../environment.ts";
import type { Rule } from "./rules.ts";
import { Unanswered } from "./unanswered.ts";

/** Far longer than a catch-up reaches back, so that nothing it finds can have been forgotten. */
const KEPT_MS = 7 * DAY_MS;
const MAX_WATCHED_CHANNELS = 100;

/** How a request came about, if not as new messages in its own channel. Stored as JSON in the column `again`. */
export interface Origin {
  messageIds: string[];
  /** The channel of those messages, if the answer goes to a thread of its own. */
  from?: string;
  /** What the model is told about the request. */
  note?: string;
  /** What the audience is told after a restart, in place of an answer. */
  crashReport?: string;
  /** The button that asks again, if the request has one of its own. */
  retry?: Button;
  /** Set if the request holds what cannot be stored, so that only the feature that submitted it can do so again. */
  needsResubmit?: boolean;
  /** Set if its answer does not go to its channel. */
  hasOwnOutput?: boolean;
}

/** What is written down of a request. */
export interface InboxRequest {
  id: string;
  actor: Actor;
  audience: Audience;
  /** False if Nova was only listening, and may keep silent. */
  isAddressed: boolean;
  origin?: Origin;
}

/** A request that was admitted and has not ended. */
export interface OpenRequest extends Omit<InboxRequest, "actor"> {
  actorId: string;
  messageIds: string[];
  /** How many turns have been started for it. */
  turns: number;
  /** How many messages its answer takes. Null until the model has finished writing. */
  expectedParts: number | null;
}

/** Which messages and requests have been admitted, and what became of each. It holds no one's words. */
export class Inbox {
  readonly unanswered: Unanswered;
  readonly #database: DatabaseSync;

  constructor(private readonly environment: Pick<Environment, "store" | "owner" | "events">) {
    this.#database = environment.store.database;
    this.unanswered = new Unanswered(environment.store);
  }

  /** False if that message has been here before. With an outcome, it needs no turn. */
  add(messageId: string, { id, actor, audience, isAddressed, origin }: InboxRequest, outcome?: Rule): boolean {
    const { changes } = this.#database.prepare(
      `INSERT OR IGNORE INTO inbox (message_id, request_id, channel_id, guild_id, addressed, again, outcome, received_at, asker_id)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ).run(
      messageId,
      id,
      audience.channelId,
      audience.guildId ?? null,
      Number(isAddressed),
      origin ? JSON.stringify(origin) : null,
      outcome ?? null,
      discordNow(),
      // The stored format has a null here for the owner. `#actorIdIn` is the only code that reads it so.
      isOwner(actor) ? null : principalOf(actor).id,
    );
    if (!changes) return false;
    if (isOwner(actor)) {
      this.unanswered.remove(messageId);
      if (outcome === "paused") this.unanswered.add({ ...audience, messageId, rule: outcome, isAddressed });
    }
    this.watch(audience, actor);
    return true;
  }

  /** As `add`, for a typed command. Its `turns` is 1 until `endCommand`, so that a crash before its reply shows. */
  startCommand(request: InboxRequest): boolean {
    return this.environment.store.transaction(() => {
      const isNew = this.add(request.id, request, "command");
      if (isNew) this.countTurn(request.id, 1);
      return isNew;
    });
  }

  endCommand(messageId: string): void {
    this.countTurn(messageId, -1);
  }

  unfinishedCommands(): { id: string; channelId: string }[] {
    return this.#database.prepare("SELECT message_id, channel_id FROM inbox WHERE outcome = 'command' AND turns > 0")
      .all().map((row) => ({ id: `${row.message_id}`, channelId: `${row.channel_id}` }));
  }

  /** From now on, what is missed in that channel is looked for. Members' channels never push the owner's out. */
  watch({ channelId, guildId }: Audience, actor: Actor): void {
    if (!guildId) return;
    this.#database.prepare(`INSERT OR REPLACE INTO ${isOwner(actor) ? "" : "members_"}talked_in VALUES (?, ?, ?)`)
      .run(channelId, guildId, discordNow());
  }

  /** The server channels in which Nova was most recently asked something. */
  watched(): Audience[] {
    return ["talked_in", "members_talked_in"]
      .flatMap((table) =>
        this.#database.prepare(`SELECT * FROM ${table} ORDER BY at DESC LIMIT ?`).all(MAX_WATCHED_CHANNELS)
      )
      .map((row) => ({ channelId: `${row.channel_id}`, guildId: `${row.guild_id}` }));
  }

  /** Makes one request's messages part of another. */
  merge(from: string, into: string): void {
    this.#database.prepare("UPDATE inbox SET request_id = ? WHERE request_id = ?").run(into, from);
  }

  /** Records that a request is to be answered in another channel. */
  move({ id, actor, audience, origin }: InboxRequest): void {
    this.#database.prepare("UPDATE inbox SET channel_id = ?, again = ? WHERE request_id = ?")
      .run(audience.channelId, JSON.stringify(origin), id);
    this.watch(audience, actor);
  }

  /** Where a request was to be answered, and how it came about. Undefined once it has been forgotten. */
  find(requestId: string): Pick<InboxRequest, "audience" | "origin"> | undefined {
    const row = this.#database.prepare("SELECT * FROM inbox WHERE request_id = ? ORDER BY again IS NULL").get(
      requestId,
    );
    return row && { audience: audienceIn(row), origin: originIn(row) };
  }

  /** Undefined if there is no such request. */
  actorIdOf(requestId: string): string | undefined {
    const row = this.#database.prepare("SELECT asker_id FROM inbox WHERE request_id = ?").get(requestId);
    return row && this.#actorIdIn(row);
  }

  /** When members' requests, or one member's, were taken in a server over the last day, oldest first. */
  memberRequestTimes(guildId: string, memberId?: string): number[] {
    return this.#database.prepare(
      `SELECT received_at FROM inbox WHERE guild_id = ? AND asker_id = coalesce(?, asker_id) AND received_at > ?
      AND coalesce(outcome, '') NOT IN ('paused', 'over-limit', 'command') AND again ->> 'hasOwnOutput' IS NULL
      ORDER BY received_at`,
    ).all(guildId, memberId ?? null, discordNow() - DAY_MS).map(({ received_at }) => Number(received_at));
  }

  /** Counts a turn that starts, or with -1 takes back one that Discord's absence stopped. */
  countTurn(requestId: string, change: 1 | -1): void {
    this.#database.prepare(
      "UPDATE inbox SET turns = turns + ?1, expected_parts = iif(?1 > 0, NULL, expected_parts) WHERE request_id = ?2",
    ).run(change, requestId);
  }

  turnCount(requestId: string): number {
    return Number(
      this.#database.prepare("SELECT max(turns) AS turns FROM inbox WHERE request_id = ?").get(requestId)?.turns,
    );
  }

  expectParts(requestId: string, parts: number): void {
    this.#database.prepare("UPDATE inbox SET expected_parts = ? WHERE request_id = ?").run(parts, requestId);
  }

  /** Ends a request, unless it has ended already. Only the outcome is stored. */
  finish(requestId: string, outcome: TurnOutcome, details: Partial<TurnResult> = {}): void {
    const rows = this.#database
      .prepare("UPDATE inbox SET outcome = ? WHERE request_id = ? AND outcome IS NULL RETURNING *")
      .all(outcome, requestId);
    const row = rows.at(-1);
    if (!row) return;
    // A feature's request that was merged into this one ends too, and the feature knows only its own ID.
    const submitted = rows.filter(({ again }) => again).map(({ message_id }) => `${message_id}`);
    for (const id of new Set([requestId, ...submitted])) {
      this.environment.events.emit("turnEnd", id, { text: "", ...details, outcome });
    }
    if (this.#actorIdIn(row) !== this.environment.owner.id) return;
    if (outcome === "answered") originIn(row)?.messageIds.forEach((id) => this.unanswered.remove(id));
    else if (!row.again) {
      const messageId = `${row.message_id}`;
      this.unanswered.add({ ...audienceIn(row), messageId, rule: outcome, isAddressed: row.addressed === 1 });
    }
  }

  outcomeOf(messageId: string): Rule | undefined {
    return this.#database.prepare("SELECT coalesce(outcome, 'open') AS rule FROM inbox WHERE message_id = ?")
      .get(messageId)?.rule as Rule | undefined;
  }

  /** Whether a message of the owner's has been answered in a request's channel since that request came. */
  hasAnsweredSince(requestId: string): boolean {
    return this.#database.prepare(
      `SELECT 1 FROM inbox AS asked JOIN inbox AS later ON later.channel_id = asked.channel_id AND later.rowid > asked.rowid
      WHERE asked.request_id = ? AND later.outcome = 'answered' AND later.asker_id IS NULL
      AND (later.again IS NULL OR json_array_length(later.again, '$.messageIds') > 0)`,
    ).get(requestId) !== undefined;
  }

  latestMessageId(): string | undefined {
    return this.#database.prepare(
      "SELECT message_id FROM inbox WHERE again IS NULL ORDER BY CAST(message_id AS INTEGER) DESC LIMIT 1",
    ).get()?.message_id?.toString();
  }

  /** The messages that a request was made of, oldest first. */
  messageIdsOf(requestId: string): string[] {
    const rows = this.#database.prepare("SELECT message_id, again FROM inbox WHERE request_id = ? ORDER BY received_at")
      .all(requestId);
    return [...new Set(rows.flatMap((row) => originIn(row)?.messageIds ?? [`${row.message_id}`]))];
  }

  /** Oldest first. */
  open(): OpenRequest[] {
    const rows = this.#database.prepare(
      `SELECT request_id, channel_id, guild_id, asker_id, max(addressed) AS addressed, max(turns) AS turns,
        max(expected_parts) AS parts, max(again) AS again
      FROM inbox WHERE outcome IS NULL GROUP BY request_id ORDER BY min(received_at)`,
    ).all();
    return rows.map((row) => ({
      id: `${row.request_id}`,
      audience: audienceIn(row),
      actorId: this.#actorIdIn(row),
      isAddressed: row.addressed === 1,
      messageIds: this.messageIdsOf(`${row.request_id}`),
      origin: originIn(row),
      turns: Number(row.turns),
      expectedParts: row.parts === null ? null : Number(row.parts),
    }));
  }

  prune(): void {
    this.#database.prepare("DELETE FROM inbox WHERE received_at < ?").run(discordNow() - KEPT_MS);
  }

  #actorIdIn({ asker_id }: Row): string {
    return asker_id === null ? this.environment.owner.id : `${asker_id}`;
  }
}

type Row = Record<string, unknown>;

function audienceIn({ channel_id, guild_id }: Row): Audience {
  return { channelId: `${channel_id}`, guildId: guild_id?.toString() };
}

function originIn({ again }: Row): Origin | undefined {
  return again ? JSON.parse(`${again}`) : undefined;
}
