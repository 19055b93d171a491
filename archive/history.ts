import type { APIMessage } from "discord-api-types/v10";
import type { History, Stretch } from "../gateway/activity/history.ts";
import type { Window } from "../gateway/activity/window.ts";
import type { Bot } from "../gateway/bot.ts";
import type { ThreadList } from "../gateway/channels/archived_threads.ts";
import type { Channel } from "../gateway/protocol/channel.ts";
import { DiscordError } from "../gateway/protocol/errors.ts";
import { timeOf } from "../gateway/protocol/snowflake.ts";
import type { ServerView } from "../gateway/server_view.ts";
import type { Holdings, Provenance } from "./reader.ts";
import { describeRest } from "./scope.ts";
import { ALWAYS, END, isEmpty, latest, overlap, pointAt, type Span } from "./span.ts";

const STRETCH = 500;

/** A window's messages from the archive, and from Discord before and after what the archive holds. */
export class HeldHistory implements History {
  #askedDiscord = false;

  constructor(private readonly holdings: Holdings, private readonly discord: History) {}

  provenance(places: Channel[]): Provenance & { warnings?: string[] } {
    const { holdings } = this;
    const isUsed = places.some((place) => holdings.trustedSpan(place));
    const rest = holdings.readable.filter((one) => places.includes(one) && !holdings.spanOf(one));
    const warning = describeRest(holdings, rest.map(({ id }) => id));
    return {
      ...isUsed ? holdings.provenance(places, this.#askedDiscord) : { source: "discord" },
      warnings: warning ? [warning] : undefined,
    };
  }

  mayHaveMessages(place: Channel, window: Window): boolean {
    const { newer, held, older } = this.#divide(place, window);
    return (newer && this.#hasNews(place, newer)) || (older && this.discord.mayHaveMessages(place, windowOf(older))) ||
      (held !== undefined && this.holdings.reader.history(place.id, held, "last", 1).length > 0);
  }

  async *read(bot: Bot, place: Channel, window: Window, options: { refresh: boolean }): AsyncGenerator<Stretch> {
    const { holdings } = this;
    const { newer, held, older } = this.#divide(place, window);
    if (!await holdings.check(held ? [place] : [])) return yield { messages: [], isLast: true };
    if (newer && this.#hasNews(place, newer)) yield* this.#fetch(bot, place, newer, options, !held && !older);
    for (let left = held; left;) {
      const messages = holdings.reader.history(place.id, left, "last", STRETCH + 1);
      const [beyond] = messages.splice(0, messages.length - STRETCH);
      left = beyond && { from: left.from, until: BigInt(beyond.id) + 1n };
      yield { messages: await holdings.vet(place.id, messages, bot), isLast: !left && !older };
    }
    if (older) yield* this.#fetch(bot, place, older, options, true);
  }

  async closedThreads(view: ServerView, parent: Channel, window: Window): Promise<ThreadList["threads"]> {
    const { holdings } = this;
    const whole = holdings.trustedSpan(parent);
    if (!whole && holdings.terms.isOnlySource) return [];
    const wanted = spanOf(window);
    const isCovered = whole && whole.from <= wanted.from && wanted.until <= whole.until;
    const since = whole && whole.from <= wanted.from ? Math.max(window.since, timeOf(`${whole.until}`)) : window.since;
    const listed = isCovered ? [] : await this.discord.closedThreads(view, parent, { ...window, since });
    this.#askedDiscord ||= !isCovered;
    const stored = whole ? holdings.reader.threads(parent.id, wanted) : [];
    await holdings.check(stored);
    const [reader] = view.readers(parent);
    return [
      ...listed,
      ...reader ? stored.filter((thread) => holdings.serves(thread)).map((thread) => ({ thread, reader })) : [],
    ];
  }

  async *#fetch(
    bot: Bot,
    place: Channel,
    span: Span,
    options: { refresh: boolean },
    isEnd: boolean,
  ): AsyncGenerator<Stretch> {
    if (this.holdings.terms.isOnlySource) throw new DiscordError("rejected", "The archive does not hold it.");
    this.#askedDiscord = true;
    for await (const stretch of this.discord.read(bot, place, windowOf(span), options)) {
      const messages = stretch.messages.filter(({ id }) => BigInt(id) >= span.from && BigInt(id) < span.until);
      yield { ...stretch, messages, isLast: stretch.isLast && isEnd };
    }
  }

  #hasNews(place: Channel, span: Span): boolean {
    const last = place.last_message_id;
    return last ? BigInt(last) >= span.from : this.discord.mayHaveMessages(place, windowOf(span));
  }

  #divide(place: Channel, window: Window): Partial<Record<"newer" | "held" | "older", Span>> {
    const wanted = spanOf(window);
    const whole = this.holdings.trustedSpan(place);
    if (!whole) return { newer: wanted };
    // The place itself may have been read further than all of its channel.
    const until = latest(whole.until, this.holdings.reader.spanOf(place.id)?.until ?? 0n);
    const part = (span: Span): Span | undefined => isEmpty(overlap(span, wanted)) ? undefined : overlap(span, wanted);
    return {
      newer: part({ from: latest(until, whole.from), until: END }),
      held: part({ from: whole.from, until }),
      older: part({ from: 0n, until: whole.from }),
    };
  }
}

/** The conversation around a message, if the archive holds all of it. */
export async function heldAround(
  holdings: Holdings,
  placeId: string,
  messageId: string,
  limit: number,
): Promise<{ channel: Channel; messages: APIMessage[] } | undefined> {
  const { reader, view } = holdings;
  const [stored] = reader.places([placeId]);
  const whole = stored && await holdings.check([stored]) && holdings.trustedSpan(stored);
  if (!stored || !whole) return undefined;
  const [at, olderWanted] = [BigInt(messageId), Math.floor(limit / 2)];
  const older = reader.history(placeId, overlap(whole, { ...ALWAYS, until: at }), "last", olderWanted);
  const newer = reader.history(placeId, overlap(whole, { ...ALWAYS, from: at }), "first", limit - olderWanted);
  const isWhole = newer[0]?.id === messageId && (older.length === olderWanted || whole.from === 0n) &&
    (newer.length === limit - olderWanted || whole.until === END);
  return isWhole
    ? { channel: view.find(placeId) ?? stored, messages: await holdings.vet(placeId, [...older, ...newer]) }
    : undefined;
}

export function spanOf({ since, until, open }: Window): Span {
  return { from: pointAt(since), until: open ? END : pointAt(until) };
}

function windowOf({ from, until }: Span): Window {
  const open = until === END;
  return { since: timeOf(`${from}`), until: open ? Date.now() : timeOf(`${until - 1n}`) + 1, open };
}
