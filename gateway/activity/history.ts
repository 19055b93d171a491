import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import type { ThreadList } from "../channels/archived_threads.ts";
import type { Channel } from "../protocol/channel.ts";
import type { ServerView } from "../server_view.ts";
import type { TimeWindow } from "./window.ts";

export interface MessageBatch {
  /** The messages, oldest first. */
  messages: APIMessage[];
  /** When the messages were fetched, if they come from the cache. */
  reusedFrom?: number;
  isLast: boolean;
}

/** Where a sweep gets its messages: from Discord, or also from the archive. */
export interface HistorySource {
  /** Whether the channel or thread may have messages in the window. Makes no request. */
  mayHaveMessages(place: Channel, window: TimeWindow): boolean;
  /** Yields the window's messages from the newest back. */
  read(bot: Bot, place: Channel, window: TimeWindow, options: { refresh: boolean }): AsyncGenerator<MessageBatch>;
  /** Lists a channel's archived threads that may have a message in the window. */
  listArchivedThreads(view: ServerView, parent: Channel, window: TimeWindow): Promise<ThreadList["threads"]>;
}
