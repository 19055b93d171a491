import type { DatabaseSync } from "node:sqlite";
import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { readHistory } from "../../../gateway/channels/history.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError, DiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { compareIds, idAt, isId, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { RateLimited } from "../../../gateway/rest/rate_limited.ts";
import type { MessagePart } from "../../../gateway/send/compose.ts";
import { fingerprint } from "../../../gateway/send/fingerprint.ts";
import { partNonce } from "../../../gateway/send/nonce.ts";
import { sendPart } from "../../../gateway/send/send.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { Clock } from "../../../host/clock.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import { backOffMs } from "../../../host/wait.ts";
import { sha256 } from "../../api/digest.ts";
import type { MessageKind, UncertainDelivery } from "../../api/messenger.ts";
import { isStorageAlert } from "./storage_alert.ts";

const MAX_ENTRIES = 2000;
const KEPT_MS = 7 * DAY_MS;
/** How long a send is retried with the same nonce. Discord remembers a nonce for "a few minutes". */
const REPEAT_WITHIN_MS = 60_000;
const CLOCK_SKEW_MS = 60_000;
const MAX_HISTORY_SEARCHED = 1000;

export interface OutboxMessage {
  requestId: string;
  kind: MessageKind;
  /** The message's index among the request's messages of this kind. The same slot always has the same nonce. */
  slot: number;
  channel: Channel;
  part: MessagePart;
  /** Whether to give up on the message. Asked while it waits for a rate limit to lift. */
  isAbandoned?(): boolean;
}

interface OutboxRow {
  nonce: string;
  request_id: string;
  kind: MessageKind;
  channel_id: string;
  digest: string;
  sent: number;
  message_id: string | null;
  created_at: number;
}

/**
 * Records each message before sending it, so that after a crash every message is known to be either sent or uncertain.
 */
export class Outbox {
  readonly #inFlight = new Set<string>();

  constructor(private readonly database: DatabaseSync, private readonly clock: Clock) {}

  /**
   * Sends a message and returns its ID. A slot that has been sent is not sent again. Throws `outcome_unknown` if
   * delivery is uncertain.
   */
  async send(bot: Bot, outgoing: OutboxMessage): Promise<string | null> {
    const { requestId, kind, slot, channel, part } = outgoing;
    const nonce = nonceOf(requestId, kind, slot);
    const earlier = this.#entry(nonce);
    if (earlier?.sent) return earlier.message_id;
    this.database.prepare("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?, ?, 0, NULL, ?)")
      .run(nonce, requestId, kind, channel.id, digestOf(part.body), discordNow());
    this.#inFlight.add(nonce);
    try {
      return await this.#deliver(bot, outgoing, nonce);
    } finally {
      this.#inFlight.delete(nonce);
    }
  }

  /** Marks a message as sent when the Gateway echoes it back with its nonce. */
  confirmByEcho({ nonce, id }: APIMessage): void {
    if (nonce !== undefined) this.#confirm(`${nonce}`, id);
  }

  /**
   * Searches the channel for a request's uncertain messages. Returns false if an answer or a notice is still uncertain.
   */
  async settle(bot: Bot, requestId: string): Promise<boolean> {
    const unconfirmed = this.#entries("request_id = ? AND NOT sent ORDER BY kind <> 'aside'", requestId);
    for (const entry of unconfirmed) {
      const found = await this.#findInChannel(bot, entry);
      // Forgetting is safe even if the message is still on its way: sending its slot again reuses the nonce, which
      // Discord deduplicates.
      if (found === false) this.#forget(entry.nonce);
      else if (found === undefined && entry.kind !== "aside") return false;
    }
    return true;
  }

  /** The ID of the message in one slot, once it is known to have been posted. */
  messageIn(requestId: string, kind: MessageKind, slot: number): string | undefined {
    return this.#entry(nonceOf(requestId, kind, slot))?.message_id ?? undefined;
  }

  hasSent(requestId: string, kind: MessageKind, slot: number): boolean {
    return Boolean(this.#entry(nonceOf(requestId, kind, slot))?.sent);
  }

  sentCount(requestId: string, kind: MessageKind): number {
    return this.#entries("request_id = ? AND kind = ? AND sent", requestId, kind).length;
  }

  /** The IDs of a request's posted messages of one kind, oldest first. */
  messagesOf(requestId: string, kind: MessageKind): string[] {
    return this.#entries("request_id = ? AND kind = ?", requestId, kind).flatMap(({ message_id }) => message_id ?? [])
      .sort(compareIds);
  }

  kindOf(messageId: string): MessageKind | undefined {
    return this.#entries("message_id = ?", messageId)[0]?.kind;
  }

  /** Whether another program with the bot's token posted it. For a message too old to have a record, it says no. */
  isFromElsewhere(message: APIMessage): boolean {
    const { id, webhook_id: isReplyToSlashCommand } = message;
    return !this.kindOf(id) && !isReplyToSlashCommand && !isStorageAlert(message) &&
      timeOf(id) > discordNow() - KEPT_MS;
  }

  requestOf(messageId: string): string | undefined {
    return this.#entries("message_id = ?", messageId)[0]?.request_id;
  }

  /** The request or notification of the last answer or notice that was posted in a channel before that message. */
  latestBefore({ id, channel_id }: Pick<APIMessage, "id" | "channel_id">): string | undefined {
    const where = `channel_id = ? AND kind <> 'aside' AND CAST(message_id AS INTEGER) < CAST(? AS INTEGER)
      ORDER BY CAST(message_id AS INTEGER) DESC LIMIT 1`;
    return this.#entries(where, channel_id, id)[0]?.request_id;
  }

  channelOf(messageId: string): string | undefined {
    return this.#entries("message_id = ?", messageId)[0]?.channel_id;
  }

  /** The answers and notices that may or may not have been posted: those of one request, or by default all. */
  uncertain(requestId?: string): UncertainDelivery[] {
    return this.#entries("NOT sent AND kind <> 'aside'")
      .filter((entry) => !this.#inFlight.has(entry.nonce) && entry.request_id === (requestId ?? entry.request_id))
      .map((entry) => ({
        id: shortId(entry.nonce),
        channelId: entry.channel_id,
        requestId: entry.request_id,
        at: new Date(entry.created_at).toISOString(),
      }));
  }

  /** Records the owner's word on whether an uncertain message was posted. Returns false if there is no such entry. */
  resolve(id: string, delivered: boolean): boolean {
    const entry = this.#entries("NOT sent").find(({ nonce }) => shortId(nonce) === id && !this.#inFlight.has(nonce));
    if (entry && delivered) this.#confirm(entry.nonce, null);
    else if (entry) this.#forget(entry.nonce);
    return entry !== undefined;
  }

  /** Keeps what an owed notification or a proposal still needs. */
  prune(): void {
    this.database.prepare(
      `DELETE FROM outbox WHERE request_id NOT IN (SELECT id FROM letters)
        AND request_id NOT IN (SELECT coalesce(record ->> 'letterId', '') FROM proposals) AND (created_at < ?
        OR (rowid NOT IN (SELECT rowid FROM outbox ORDER BY created_at DESC LIMIT ?)
          AND request_id NOT IN (SELECT request_id FROM inbox WHERE outcome IS NULL)))`,
    ).run(discordNow() - KEPT_MS, MAX_ENTRIES);
  }

  /** Retries a send for as long as its nonce makes that safe, and waits out a rate limit of any length. */
  async #deliver(bot: Bot, outgoing: OutboxMessage, nonce: string): Promise<string | null> {
    const { requestId, kind, channel, part, isAbandoned } = outgoing;
    const retryForMs = kind === "aside" ? 0 : REPEAT_WITHIN_MS;
    const wasOwed = this.#isOwed(requestId);
    const isWanted = (): boolean => kind !== "aside" && !isAbandoned?.() && (!wasOwed || this.#isOwed(requestId));
    let started = steadyNow();
    let unknownOutcome: DiscordError | undefined;
    for (let attempt = 0;; attempt++) {
      const sender = unknownOutcome ? bot.within(started + REPEAT_WITHIN_MS - steadyNow()) : bot;
      const outcome = await sendPart(sender, channel, part, nonce).catch(asDiscordError);
      if (!(outcome instanceof DiscordError)) return this.#confirm(nonce, outcome.message.id);

      if (outcome.kind === "outcome_unknown") unknownOutcome = outcome;
      const hasLifted = outcome instanceof RateLimited && await outcome.waitOut(isWanted, bot.signal);
      const mayRetry = ["outcome_unknown", "unreachable"].includes(outcome.kind) && steadyNow() - started < retryForMs;
      if (mayRetry && !this.#entry(nonce)?.sent) await this.clock.sleep(backOffMs(attempt), bot.signal);
      const entry = unknownOutcome && this.#entry(nonce);
      const isPosted = entry ? Boolean(entry.sent) || await this.#findInChannel(bot.withShortTimeout, entry) : false;
      if (isPosted) return this.#entry(nonce)?.message_id ?? null;
      // Discord may have forgotten the nonce by now, so send again only if the message is known not to be in the
      // channel.
      if (hasLifted && isPosted === false) [started, unknownOutcome] = [steadyNow(), undefined];
      else if (!mayRetry || steadyNow() - started >= retryForMs) {
        if (!unknownOutcome) this.#forget(nonce);
        throw unknownOutcome ?? outcome;
      }
    }
  }

  /** Whether that request is still open, or that notification still to be delivered. */
  #isOwed(id: string): boolean {
    return this.database.prepare(
      "SELECT 1 FROM inbox WHERE request_id = ?1 AND outcome IS NULL UNION ALL SELECT 1 FROM letters WHERE id = ?1",
    ).get(id) !== undefined;
  }

  /**
   * Whether a message is in its channel, or undefined if that cannot be told. History has no nonces, so this compares a
   * digest of the text.
   */
  async #findInChannel(bot: Bot, entry: OutboxRow): Promise<boolean | undefined> {
    const after = [entry.request_id, idAt(entry.created_at - CLOCK_SKEW_MS)].filter(isId).sort(compareIds).at(-1);
    const read = async (): Promise<APIMessage[] | undefined> => {
      const [self, channel] = await Promise.all([bot.cached.self(), bot.cached.channel(entry.channel_id)]);
      const history = await readHistory(bot, channel, { after }, MAX_HISTORY_SEARCHED);
      if (history.length === MAX_HISTORY_SEARCHED) return undefined;
      return history.filter((one) =>
        one.author.id === self.id && isOrdinary(one) && !one.webhook_id && !this.kindOf(one.id) && !isStorageAlert(one)
      );
    };
    const unrecorded = await read().catch(ignoreFailure);
    const match = unrecorded?.find((message) => digestOf(message) === entry.digest);
    if (match) this.#confirm(entry.nonce, match.id);
    if (this.#entry(entry.nonce)?.sent) return true;
    // Discord may have altered the words, so any message of the bot's that is not accounted for could be this one.
    const others = this.#entries("NOT sent").map(({ digest }) => digest);
    return unrecorded?.every((message) => others.includes(digestOf(message))) ? false : undefined;
  }

  #confirm(nonce: string, messageId: string | null): string | null {
    this.database.prepare("UPDATE outbox SET sent = 1, message_id = ? WHERE nonce = ? AND NOT sent").run(
      messageId,
      nonce,
    );
    return messageId;
  }

  #forget(nonce: string): void {
    this.database.prepare("DELETE FROM outbox WHERE nonce = ? AND NOT sent").run(nonce);
  }

  #entry(nonce: string): OutboxRow | undefined {
    return this.#entries("nonce = ?", nonce)[0];
  }

  #entries(where: string, ...values: string[]): OutboxRow[] {
    return this.database.prepare(`SELECT * FROM outbox WHERE ${where}`).all(...values) as unknown as OutboxRow[];
  }
}

function nonceOf(requestId: string, kind: MessageKind, slot: number): string {
  return partNonce(`${requestId} ${kind}`, slot + 1);
}

function digestOf({ content }: { content?: string }): string {
  return sha256(fingerprint(content)).slice(0, 16);
}

function shortId(nonce: string): string {
  return sha256(nonce).slice(0, 8);
}
