import type { APIMessage } from "discord-api-types/v10";
import type { HistorySource, MessageBatch } from "../../../../gateway/activity/history.ts";
import type { TimeWindow } from "../../../../gateway/activity/window.ts";
import type { Bot } from "../../../../gateway/bot.ts";
import { archivedThreads, type ThreadList } from "../../../../gateway/channels/archived_threads.ts";
import { MESSAGES_PER_PAGE, readPage } from "../../../../gateway/channels/history.ts";
import { type Channel, isThread, lastActivity } from "../../../../gateway/protocol/channel.ts";
import { asDiscordError, type DiscordError, isRetryable } from "../../../../gateway/protocol/errors.ts";
import { idAt, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import type { ServerView } from "../../../../gateway/server_view.ts";
import type { GatewayActivity } from "./gateway_activity.ts";

/** One run keeps this many messages, beyond each place's newest page. */
const MAX_KEPT = 15_000;
/** The same for the messages that it looks through, most of which a filter may drop. */
const MAX_READ = 40_000;

/** Discord's history, with no cache: a watch reads each period once. */
export class DiscordHistory implements HistorySource {
  readonly #lookups = new Map<string, Promise<Channel | undefined>>();

  constructor(private readonly activity: GatewayActivity) {}

  mayHaveMessages(place: Channel, { since }: TimeWindow): boolean {
    return lastActivity(place) >= since;
  }

  async *read(bot: Bot, place: Channel, { since, until, open }: TimeWindow): AsyncGenerator<MessageBatch> {
    for (let before = open ? undefined : idAt(until), isLast = false; !isLast;) {
      const page = await readPage(bot, place, { before }, MESSAGES_PER_PAGE);
      before = page[0]?.id ?? "0";
      isLast = page.length < MESSAGES_PER_PAGE || timeOf(before) < since;
      yield { messages: page.filter(({ id }) => timeOf(id) >= since), isLast };
    }
  }

  /** A place that had a message, and that the server's lists lack, is an archived thread or has been deleted. */
  async listArchivedThreads(view: ServerView, parent: Channel, { since }: TimeWindow): Promise<ThreadList["threads"]> {
    const [reader, another] = view.readers(parent);
    const activeIds = reader && !another && this.activity.placesSince(reader.accountId, view.first.guild.id, since);
    if (!activeIds) return (await archivedThreads(view, parent, { since })).threads;
    const unlisted = await Promise.all(activeIds.filter((id) => !view.find(id)).map((id) => this.#lookUp(reader, id)));
    return unlisted.flatMap((thread) =>
      thread && isThread(thread) && thread.parent_id === parent.id ? [{ thread, reader }] : []
    );
  }

  #lookUp(bot: Bot, channelId: string): Promise<Channel | undefined> {
    return this.#lookups.getOrInsertComputed(
      channelId,
      () =>
        bot.channel(channelId).catch((error) => isRetryable(asDiscordError(error)) ? Promise.reject(error) : undefined),
    );
  }
}

/**
 * Filters and limits another history, and records what it could not give. Every place gets its newest page whatever the
 * limit, so a flood in one channel crowds out no other.
 */
export class LimitedHistory implements HistorySource {
  /** The places whose earlier messages were not read, because of the limit. */
  readonly cutIds: string[] = [];
  readonly failures = new Map<string, DiscordError>();
  #kept = 0;
  #read = 0;

  constructor(private readonly source: HistorySource, private readonly isWanted: (message: APIMessage) => boolean) {}

  mayHaveMessages(place: Channel, window: TimeWindow): boolean {
    return this.source.mayHaveMessages(place, window);
  }

  async *read(bot: Bot, place: Channel, window: TimeWindow): AsyncGenerator<MessageBatch> {
    try {
      for await (const batch of this.source.read(bot, place, window, { refresh: true })) {
        const messages = batch.messages.filter(this.isWanted);
        this.#kept += messages.length;
        this.#read += batch.messages.length;
        yield { ...batch, messages };
        if (!batch.isLast && (this.#kept >= MAX_KEPT || this.#read >= MAX_READ)) return void this.cutIds.push(place.id);
      }
    } catch (error) {
      this.failures.set(place.id, asDiscordError(error));
    }
  }

  listArchivedThreads(view: ServerView, parent: Channel, window: TimeWindow): Promise<ThreadList["threads"]> {
    return this.source.listArchivedThreads(view, parent, window).catch((error) => {
      this.failures.set(parent.id, asDiscordError(error));
      return [];
    });
  }
}
