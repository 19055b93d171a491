import type { APIMessage } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { Bot } from "../bot.ts";
import { type Channel, isThread, lastActivity } from "../channel.ts";
import { MESSAGES_PER_PAGE, readPage } from "../history.ts";
import type { ServerView } from "../server_view.ts";
import { compareIds, idAt } from "../snowflake.ts";
import { isBlank } from "../text/message_text.ts";
import { archivedThreads, type ThreadList } from "../threads.ts";
import type { History, Stretch } from "./history.ts";
import type { Window } from "./window.ts";

const REUSE_MS = 10 * 60_000;
const MAX_MESSAGES_KEPT = 25_000;

/** Every message of a channel from `fromId` on, as far as the last one held. */
interface Span {
  fromId: string;
  messages: APIMessage[];
  readAt: number;
}

/**
 * Reads a window of history, reusing what an overview has just read. Only the Gateway announces edits and
 * deletions, so the newest page, where nearly all of them happen, is always fetched again.
 */
export class RecentHistory implements History {
  readonly #spans = new LRUCache<string, Span>({
    maxSize: MAX_MESSAGES_KEPT,
    sizeCalculation: ({ messages }) => messages.length,
    ttl: REUSE_MS,
    ttlAutopurge: true,
  });

  constructor(private readonly now: () => number = Date.now) {}

  /** Most channels are quiet, and their last message's ID says so. */
  mayHaveMessages(place: Channel, { since }: Window): boolean {
    // A new thread's last_message_id can still be null while it holds its opening message.
    return (Boolean(place.last_message_id) || isThread(place)) && lastActivity(place) >= since;
  }

  async closedThreads(view: ServerView, parent: Channel, { since }: Window): Promise<ThreadList["threads"]> {
    return (await archivedThreads(view, parent, { since })).threads;
  }

  async *read(bot: Bot, channel: Channel, window: Window, { refresh = false } = {}): AsyncGenerator<Stretch> {
    const sinceId = idAt(window.since);
    const known = refresh ? undefined : this.#spans.get(channel.id);
    const span: Span = { fromId: idAt(window.until), messages: [], readAt: this.now() };
    try {
      for (let isLast = false; !isLast;) {
        const isFirst = span.messages.length === 0;
        const reusable = !isFirst && known && this.#continues(known, span.fromId) ? known : undefined;
        const before = isFirst && window.open ? undefined : span.fromId;
        const older = reusable?.messages.filter(({ id }) => compareIds(id, span.fromId) < 0) ??
          await readPage(bot, channel, { before }, MESSAGES_PER_PAGE);

        span.fromId = reusable?.fromId ?? (older.length === MESSAGES_PER_PAGE && older[0] ? older[0].id : "0");
        span.messages = [...older, ...span.messages];
        span.readAt = reusable?.readAt ?? span.readAt;
        isLast = compareIds(span.fromId, sinceId) <= 0;
        const messages = older.filter(({ id }) => compareIds(id, sinceId) >= 0);
        yield { messages, reusedFrom: reusable?.readAt, isLast };
      }
    } finally {
      // A single page is fetched again anyway, and what a missing intent has blanked must not outlive the fix.
      if (span.messages.length > MESSAGES_PER_PAGE && !span.messages.some(isBlank)) this.#spans.set(channel.id, span);
      else if (refresh) this.#spans.delete(channel.id);
    }
  }

  #continues({ fromId, messages, readAt }: Span, reachedId: string): boolean {
    const overlaps = compareIds(fromId, reachedId) < 0 && compareIds(reachedId, messages.at(-1)?.id ?? "0") <= 0;
    return overlaps && this.now() - readAt < REUSE_MS;
  }
}
