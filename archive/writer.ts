import { type APIMessage, ChannelType } from "discord-api-types/v10";
import { type Channel, isThread } from "../gateway/protocol/channel.ts";
import { oldestFirst } from "../gateway/protocol/snowflake.ts";
import { tokensOf } from "./facets.ts";
import type { ArchiveFile } from "./file.ts";
import { ForgottenIds } from "./forgotten.ts";
import { editedAt, pack, unpack } from "./record.ts";
import { type ArchiveSettings, cutoffOf, END, type Span } from "./span.ts";
import { Tallies } from "./tallies.ts";

export interface MessageRow {
  id: bigint;
  place_id: bigint;
  tokens: string;
  body: string;
}

export interface FetchedPage {
  placeId: string;
  messages: APIMessage[];
  /** The span in which `messages` are all that the place has. The place's stored span is extended to cover it. */
  read?: Span;
  /** From this ID on, an imported message that `read` lacks is erased like any other. By default it stays. */
  checksImportedFrom?: bigint;
}

/** Replaces a forgotten user's details on a thread, since the title is text that they wrote. */
const ANONYMISED = { name: undefined, owner_id: undefined };

type PlaceParents = { guildId: string; rootId: string };

/** Makes every change to the archive's messages, and keeps the search index in step. */
export class ArchiveWriter {
  readonly tallies = new Tallies();

  constructor(readonly file: ArchiveFile, private readonly settings?: ArchiveSettings) {}

  /** Starts storing the messages of a channel or thread. A thread is accepted only if its channel is registered. */
  register(place: Channel, guildId: string): void {
    const { file } = this;
    const rootId = isThread(place) ? place.parent_id ?? "" : place.id;
    file.atomically(() => {
      const forgotten = new ForgottenIds(file.folder, "places").read();
      if ([place.id, rootId, guildId].some((id) => forgotten.has(id))) return;
      const isOwnerForgotten = new ForgottenIds(file.folder, "users").read().has(place.owner_id ?? "");
      if (!isThread(place)) file.run("INSERT OR IGNORE INTO channels (id, guild_id) VALUES (?, ?)", rootId, guildId);
      file.run(
        `INSERT INTO places (id, root_id, is_private, channel) SELECT ?, id, ?, ? FROM channels WHERE id = ?
        ON CONFLICT DO UPDATE SET channel = excluded.channel`,
        place.id,
        Number(place.type === ChannelType.PrivateThread),
        JSON.stringify({
          ...place,
          guild_id: guildId,
          permission_overwrites: undefined,
          ...isOwnerForgotten && ANONYMISED,
        }),
        rootId,
      );
      if (this.knows(place.id)) file.run("DELETE FROM lost WHERE id = ?", place.id);
    });
  }

  knows(placeId: string): boolean {
    return this.file.get("SELECT 1 FROM places WHERE id = ?", placeId) !== undefined;
  }

  holds(messageId: string): boolean {
    return this.#row(messageId) !== undefined;
  }

  /** The IDs, among these, whose deletion the Gateway has announced lately. */
  deletedAmong(messageIds: string[]): Set<string> {
    return new Set(this.#among("deleted", messageIds).map(({ id }) => `${id}`));
  }

  store(...pages: FetchedPage[]): void {
    const { file } = this;
    // Most of a listener's messages may be from channels that are not archived, and must not wait for the lock.
    if (!pages.some(({ placeId }) => this.knows(placeId))) return;
    file.atomically(() => {
      const forgotten = new ForgottenIds(file.folder, "users").read();
      const cutoff = this.settings ? cutoffOf(this.settings) : 0n;
      const parentsByPlace = new Map(pages.map(({ placeId }) => [placeId, this.#parentsOf(placeId)]));
      const all = pages.flatMap(({ placeId, messages, read, checksImportedFrom = END }) => {
        const kept = messages.filter(({ id, author }) => BigInt(id) >= cutoff && !forgotten.has(author.id));
        if (read && parentsByPlace.get(placeId)) this.#markRead(placeId, read, kept, checksImportedFrom);
        return kept;
      });
      const ids = all.map(({ id }) => id);
      const held = new Map(this.#among("messages", ids).map((row) => [`${row.id}`, row]));
      const deleted = this.deletedAmong(ids);
      const unindexed = oldestFirst(all).filter((message) => {
        const parents = parentsByPlace.get(message.channel_id);
        return parents && !deleted.has(message.id) &&
          this.#put(withoutPeople(message, forgotten), parents, held.get(message.id));
      });
      // In order, and in one statement: FTS5 writes out a segment whenever an ID is lower than the one before, and
      // before a statement that has a trigger.
      file.run(
        `INSERT INTO search (rowid, tokens)
        SELECT id, tokens FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`,
        `[${unindexed.map(({ id }) => id)}]`,
      );
    });
  }

  /** Edits a stored message. Returns false if the message is not stored. */
  change(messageId: string, edit: (held: APIMessage) => APIMessage): boolean {
    return this.holds(messageId) && this.file.atomically(() => {
      const row = this.#row(messageId);
      const placeId = `${row?.place_id}`;
      if (row) this.store({ placeId, messages: [edit(unpack(messageId, placeId, row.body))] });
      return true;
    });
  }

  delete(placeId: string, messageIds: string[]): void {
    if (!this.knows(placeId)) return;
    this.file.atomically(() => {
      for (const id of messageIds) this.file.run("INSERT OR IGNORE INTO deleted VALUES (?, ?)", id, Date.now());
      this.erase(messageIds.flatMap((id) => this.#row(id) ?? []));
    });
  }

  /** Deletes rows and their index entries. Call it inside a transaction. */
  erase(rows: Pick<MessageRow, "id" | "tokens">[]): void {
    if (rows.length > 0) this.file.run("INSERT OR IGNORE INTO remnants VALUES (1)");
    for (const { id, tokens } of rows) {
      this.file.run("INSERT INTO search (search, rowid, tokens) VALUES ('delete', ?, ?)", id, tokens);
    }
    for (const { id } of rows) this.file.run("DELETE FROM messages WHERE id = ?", id);
  }

  #markRead(placeId: string, { from, until }: Span, messages: APIMessage[], checksImportedFrom: bigint): void {
    const ids = new Set(messages.map(({ id }) => id));
    const inSpan = `SELECT id, tokens FROM messages WHERE place_id = ? AND id >= ? AND id < ?
      AND (id >= ? OR body ->> 'exported_at' IS NULL)`;
    const held = this.file.all<MessageRow>(inSpan, placeId, from, until, checksImportedFrom);
    this.erase(held.filter(({ id }) => !ids.has(`${id}`)));
    this.file.run(
      "UPDATE places SET from_id = min(coalesce(from_id, ?1), ?1), until_id = max(coalesce(until_id, 0), ?2) WHERE id = ?3",
      from,
      until,
      placeId,
    );
  }

  /** Writes a message's row. Returns true if it has yet to be indexed. */
  #put(message: APIMessage, { guildId, rootId }: PlaceParents, held: MessageRow | undefined): boolean {
    const { file } = this;
    const [id, body, tokens] = [BigInt(message.id), pack(message), tokensOf(message, guildId, rootId)];
    if (held?.body === body) return false;
    // A page of history may be older than an edit that the Gateway has announced meanwhile.
    if (held && editedAt(JSON.parse(held.body)) > editedAt(message)) return false;
    if (held?.tokens === tokens) {
      file.run("UPDATE messages SET body = ? WHERE id = ?", body, id);
      return false;
    }
    if (held) this.erase([held]);
    // OR FAIL spares SQLite a journal for each row. A failure rolls back the whole transaction anyway.
    file.run("INSERT OR FAIL INTO messages VALUES (?, ?, ?, ?)", id, message.channel_id, tokens, body);
    return true;
  }

  #among(table: "messages" | "deleted", ids: string[]): MessageRow[] {
    return this.file.all(`SELECT * FROM ${table} WHERE id IN (SELECT value FROM json_each(?))`, `[${ids}]`);
  }

  #row(id: string): MessageRow | undefined {
    return this.file.get("SELECT * FROM messages WHERE id = ?", id);
  }

  #parentsOf(placeId: string): PlaceParents | undefined {
    return this.file.get(
      `SELECT CAST(guild_id AS TEXT) AS guildId, CAST(root_id AS TEXT) AS rootId
      FROM places JOIN channels ON channels.id = root_id WHERE places.id = ?`,
      placeId,
    );
  }
}

/** Removes forgotten users from a message's mentions, its forwards' mentions and its command's caller. */
export function withoutPeople(message: APIMessage, ids: Set<string>): APIMessage {
  if (ids.size === 0) return message;
  const others = <Person extends { id: string }>(people: Person[] = []): Person[] =>
    people.filter(({ id }) => !ids.has(id));
  const { mentions, interaction_metadata: caller, message_snapshots: forwards } = message;
  return {
    ...message,
    mentions: others(mentions),
    interaction_metadata: caller && !ids.has(caller.user.id) ? caller : undefined,
    message_snapshots: forwards?.map((one) => ({
      message: { ...one.message, mentions: others(one.message.mentions) },
    })),
  };
}
