import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import type { ThreadList } from "../channels/archived_threads.ts";
import type { Channel } from "../protocol/channel.ts";
import type { ServerView } from "../server_view.ts";
import type { Window } from "./window.ts";

export interface Stretch {
  /** Oldest first. */
  messages: APIMessage[];
  /** When these were fetched, if not just now. */
  reusedFrom?: number;
  isLast: boolean;
}

/** Where a sweep gets its messages: from Discord, or also from the archive. */
export interface History {
  /** It costs no request. */
  mayHaveMessages(place: Channel, window: Window): boolean;
  /** Yields the window's messages from the newest back. */
  read(bot: Bot, place: Channel, window: Window, options: { refresh: boolean }): AsyncGenerator<Stretch>;
  /** A channel's archived threads that may have a message in the window. */
  closedThreads(view: ServerView, parent: Channel, window: Window): Promise<ThreadList["threads"]>;
}
