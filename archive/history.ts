import type { APIMessage } from "discord-api-types/v10";
import type { HistorySource, MessageBatch } from "../gateway/activity/history.ts";
import type { TimeWindow } from "../gateway/activity/window.ts";
import type { Bot } from "../gateway/bot.ts";
import type { ThreadList } from "../gateway/channels/archived_threads.ts";
import type { Channel } from "../gateway/protocol/channel.ts";
import { DiscordError } from "../gateway/protocol/errors.ts";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { ServerView } from "../gateway/server_view.ts";
import type { ArchiveReader, Provenance } from "./reader.ts";
import { describeMissing } from "./scope.ts";
import { ALWAYS, END, isEmpty, latest, overlap, pointAt, type Span } from "./span.ts";

const BATCH_SIZE = 500;

/** Reads a time window from the archive, and from Discord for the parts before and after the stored span. */
export class ArchivedHistory implements HistorySource {
  #askedDiscord = false;

  constructor(private readonly reader: ArchiveReader, private readonly discord: HistorySource) {}

  provenance(places: Channel[]): Provenance & { warnings?: string[] } {
    const { reader } = this;
    const isUsed = places.some((place) => reader.trustedSpan(place));
    const rest = reader.readable.filter((one) => places.includes(one) && !reader.spanOf(one));
    const warning = describeMissing(reader, rest.map(({ id }) => id));
    return {
      ...isUsed ? reader.provenance(places, this.#askedDiscord) : { source: "discord" },
      warnings: warning ? [warning] : undefined,
    };
  }

  mayHaveMessages(place: Channel, window: TimeWindow): boolean {
    const { newer, held, older } = this.#splitWindow(place, window);
    return (newer && this.#hasNewMessages(place, newer)) ||
      (older && this.discord.mayHaveMessages(place, windowOf(older))) ||
      (held !== undefined && this.reader.queries.history(place.id, held, "last", 1).length > 0);
  }

  async *read(
    bot: Bot,
    place: Channel,
    window: TimeWindow,
    options: { refresh: boolean },
  ): AsyncGenerator<MessageBatch> {
    const { reader } = this;
    const { newer, held, older } = this.#splitWindow(place, window);
    if (!await reader.checkThreads(held ? [place] : [])) return yield { messages: [], isLast: true };
    if (newer && this.#hasNewMessages(place, newer)) yield* this.#fetch(bot, place, newer, options, !held && !older);
    for (let left = held; left;) {
      const messages = reader.queries.history(place.id, left, "last", BATCH_SIZE + 1);
      const [beyond] = messages.splice(0, messages.length - BATCH_SIZE);
      left = beyond && { from: left.from, until: BigInt(beyond.id) + 1n };
      yield { messages: await reader.applyGuard(place.id, messages, bot), isLast: !left && !older };
    }
    if (older) yield* this.#fetch(bot, place, older, options, true);
  }

  async listArchivedThreads(view: ServerView, parent: Channel, window: TimeWindow): Promise<ThreadList["threads"]> {
    const { reader } = this;
    const whole = reader.trustedSpan(parent);
    if (!whole && reader.options.isOnlySource) return [];
    const wanted = spanOf(window);
    const isCovered = whole && whole.from <= wanted.from && wanted.until <= whole.until;
    const since = whole && whole.from <= wanted.from ? Math.max(window.since, timeOf(`${whole.until}`)) : window.since;
    const listed = isCovered ? [] : await this.discord.listArchivedThreads(view, parent, { ...window, since });
    this.#askedDiscord ||= !isCovered;
    const stored = whole ? reader.queries.threads(parent.id, wanted) : [];
    await reader.checkThreads(stored);
    const [bot] = view.readers(parent);
    return [
      ...listed,
      ...bot ? stored.filter((thread) => reader.canServe(thread)).map((thread) => ({ thread, reader: bot })) : [],
    ];
  }

  async *#fetch(
    bot: Bot,
    place: Channel,
    span: Span,
    options: { refresh: boolean },
    isEnd: boolean,
  ): AsyncGenerator<MessageBatch> {
    if (this.reader.options.isOnlySource) throw new DiscordError("rejected", "The archive does not hold it.");
    this.#askedDiscord = true;
    for await (const batch of this.discord.read(bot, place, windowOf(span), options)) {
      const messages = batch.messages.filter(({ id }) => BigInt(id) >= span.from && BigInt(id) < span.until);
      yield { ...batch, messages, isLast: batch.isLast && isEnd };
    }
  }

  #hasNewMessages(place: Channel, span: Span): boolean {
    const last = place.last_message_id;
    return last ? BigInt(last) >= span.from : this.discord.mayHaveMessages(place, windowOf(span));
  }

  #splitWindow(place: Channel, window: TimeWindow): Partial<Record<"newer" | "held" | "older", Span>> {
    const wanted = spanOf(window);
    const whole = this.reader.trustedSpan(place);
    if (!whole) return { newer: wanted };
    // A single channel or thread may be synced further than the span that the channel shares with all its threads.
    const until = latest(whole.until, this.reader.queries.spanOf(place.id)?.until ?? 0n);
    const part = (span: Span): Span | undefined => isEmpty(overlap(span, wanted)) ? undefined : overlap(span, wanted);
    return {
      newer: part({ from: latest(until, whole.from), until: END }),
      held: part({ from: whole.from, until }),
      older: part({ from: 0n, until: whole.from }),
    };
  }
}

/** Returns the messages around `messageId`, if the archive holds all of them. */
export async function archivedAround(
  reader: ArchiveReader,
  placeId: string,
  messageId: string,
  limit: number,
): Promise<{ channel: Channel; messages: APIMessage[] } | undefined> {
  const { queries, view } = reader;
  const [stored] = queries.places([placeId]);
  const whole = stored && await reader.checkThreads([stored]) && reader.trustedSpan(stored);
  if (!stored || !whole) return undefined;
  const [at, olderWanted] = [BigInt(messageId), Math.floor(limit / 2)];
  const older = queries.history(placeId, overlap(whole, { ...ALWAYS, until: at }), "last", olderWanted);
  const newer = queries.history(placeId, overlap(whole, { ...ALWAYS, from: at }), "first", limit - olderWanted);
  const isWhole = newer[0]?.id === messageId && (older.length === olderWanted || whole.from === 0n) &&
    (newer.length === limit - olderWanted || whole.until === END);
  return isWhole
    ? { channel: view.find(placeId) ?? stored, messages: await reader.applyGuard(placeId, [...older, ...newer]) }
    : undefined;
}

export function spanOf({ since, until, open }: TimeWindow): Span {
  return { from: pointAt(since), until: open ? END : pointAt(until) };
}

function windowOf({ from, until }: Span): TimeWindow {
  const open = until === END;
  return { since: timeOf(`${from}`), until: open ? Date.now() : timeOf(`${until - 1n}`) + 1, open };
}
