import { type APIMessage, Routes } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { Bot } from "../bot.ts";
import { archivedThreads, type ThreadList } from "../channels/archived_threads.ts";
import { MESSAGES_PER_PAGE, readPage } from "../channels/history.ts";
import { PageCache } from "../page_cache.ts";
import { type Channel, isThread, lastActivity } from "../protocol/channel.ts";
import { compareIds, idAt } from "../protocol/snowflake.ts";
import type { ServerView } from "../server_view.ts";
import { isBlank } from "../text/message_text.ts";
import type { HistorySource, MessageBatch } from "./history.ts";
import type { TimeWindow } from "./window.ts";

const REUSE_MS = 10 * 60_000;
const MAX_MESSAGES_KEPT = 25_000;
const MAX_PARENTS_KEPT = 5000;

/** Every message of a channel from `fromId` up to the last one in `messages`. */
interface CachedSpan {
  fromId: string;
  messages: APIMessage[];
  readAt: number;
  /** Where the window ended, unless it ran to the present. */
  untilId?: string;
  /** The channel's `last_message_id` when it was read. */
  lastMessageId?: string | null;
}

/** A channel's cached lists of archived threads, and the channel's state when they were fetched. */
interface CachedThreadLists {
  pages: PageCache;
  readAt: number;
  lastMessageId?: string | null;
  activeThreadIds: Set<string>;
}

/** The cache that sweeps share. */
class SweepCache {
  readonly spans = new LRUCache<string, CachedSpan>({
    maxSize: MAX_MESSAGES_KEPT,
    sizeCalculation: ({ messages }) => messages.length || 1,
    ttl: REUSE_MS,
    ttlAutopurge: true,
  });
  readonly lists = new LRUCache<string, CachedThreadLists>({
    max: MAX_PARENTS_KEPT,
    ttl: REUSE_MS,
    ttlAutopurge: true,
  });
  /** The keys of sweeps that ran out of time. */
  readonly unfinished = new LRUCache<string, true>({ max: 100, ttl: REUSE_MS });
}

/**
 * Reads a window of history, reusing what a sweep has just read. Only the Gateway announces edits and deletions, so
 * the newest page, where nearly all of them happen, is fetched again, unless an unfinished sweep is being resumed.
 */
export class RecentHistory implements HistorySource {
  /** How many channels' lists of archived threads were reused, and when the oldest was fetched. */
  reusedLists?: { channels: number; readAt: number };

  constructor(
    private readonly now: () => number = Date.now,
    private readonly cache = new SweepCache(),
    private readonly sweep = { key: "", refresh: false, resumes: false },
  ) {}

  /** Returns a history for one sweep. Sweeps of the same channels have the same `key`. */
  forSweep(key: string, { refresh }: { refresh: boolean }): RecentHistory {
    return new RecentHistory(this.now, this.cache, { key, refresh, resumes: this.cache.unfinished.has(key) });
  }

  /** Records whether the sweep ran out of time. If it did, the next sweep with its key reuses all that it read. */
  endSweep({ ranOutOfTime }: { ranOutOfTime?: boolean }): void {
    if (ranOutOfTime) this.cache.unfinished.set(this.sweep.key, true);
    else this.cache.unfinished.delete(this.sweep.key);
  }

  /** Rules out quiet channels by their last message's ID. */
  mayHaveMessages(place: Channel, { since }: TimeWindow): boolean {
    // A new thread's last_message_id can still be null while it holds its opening message.
    return (Boolean(place.last_message_id) || isThread(place)) && lastActivity(place) >= since;
  }

  async listArchivedThreads(view: ServerView, parent: Channel, { since }: TimeWindow): Promise<ThreadList["threads"]> {
    const { pages, readAt } = this.#listsOf(view, parent);
    const hitsBefore = pages.hits;
    const { threads } = await archivedThreads(view, parent, { since, cache: pages });
    if (pages.hits > hitsBefore) {
      const { channels, readAt: earliest } = this.reusedLists ?? { channels: 0, readAt };
      this.reusedLists = { channels: channels + 1, readAt: Math.min(earliest, readAt) };
    }
    return threads;
  }

  async *read(bot: Bot, channel: Channel, window: TimeWindow, { refresh = false } = {}): AsyncGenerator<MessageBatch> {
    const { spans } = this.cache;
    const [sinceId, untilId] = [idAt(window.since), window.open ? undefined : idAt(window.until)];
    const isBefore = (limit?: string) => ({ id }: APIMessage): boolean => !limit || compareIds(id, limit) < 0;
    const kept = refresh ? undefined : spans.get(channel.id);
    const known = kept && this.now() - kept.readAt < REUSE_MS ? kept : undefined;
    let span: CachedSpan | undefined;
    try {
      for (let isLast = false; !isLast;) {
        const before: string | undefined = span ? span.fromId : untilId;
        const canReuse = known &&
          (span ? continues(known, span.fromId) : this.#canReplaceNewestPage(known, channel, untilId));
        const reused = canReuse ? known : undefined;
        const older: APIMessage[] = reused
          ? await bot.applyGuard(Routes.channelMessages(channel.id), reused.messages.filter(isBefore(before)))
          : await readPage(bot, channel, { before }, MESSAGES_PER_PAGE);

        span = {
          fromId: reused?.fromId ?? (older.length === MESSAGES_PER_PAGE && older[0] ? older[0].id : "0"),
          messages: [...older, ...span?.messages ?? []],
          readAt: reused?.readAt ?? span?.readAt ?? this.now(),
          untilId,
          lastMessageId: channel.last_message_id,
        };
        isLast = compareIds(span.fromId, sinceId) <= 0;
        const messages = older.filter(({ id }) => compareIds(id, sinceId) >= 0);
        yield { messages, reusedFrom: reused?.readAt, isLast };
      }
    } finally {
      // Do not cache messages that a missing intent has blanked, or they would stay blank after the owner turns it on.
      const worthKeeping = span && trimToWindow(span, sinceId);
      if (worthKeeping && !worthKeeping.messages.some(isBlank)) spans.set(channel.id, worthKeeping);
      else if (refresh) spans.delete(channel.id);
    }
  }

  /** Whether a cached span can replace the newest page: nothing has been posted since, or the window ends within it. */
  #canReplaceNewestPage(known: CachedSpan, channel: Channel, untilId: string | undefined): boolean {
    if (!this.sweep.resumes || (untilId && compareIds(untilId, known.fromId) <= 0)) return false;
    if (!known.untilId) return known.lastMessageId === channel.last_message_id;
    return untilId !== undefined && compareIds(untilId, known.untilId) <= 0;
  }

  /** Returns the cached thread lists, or empty ones if a thread may have been archived since they were fetched. */
  #listsOf(view: ServerView, parent: Channel): CachedThreadLists {
    const activeThreadIds = new Set(
      view.threads.filter(({ parent_id }) => parent_id === parent.id).map(({ id }) => id),
    );
    const lastMessageId = parent.last_message_id;
    const known = this.sweep.refresh ? undefined : this.cache.lists.get(parent.id);
    if (
      known && this.now() - known.readAt < REUSE_MS && known.lastMessageId === lastMessageId &&
      known.activeThreadIds.isSubsetOf(activeThreadIds)
    ) return Object.assign(known, { activeThreadIds });
    const lists = { pages: new PageCache(), readAt: this.now(), lastMessageId, activeThreadIds };
    this.cache.lists.set(parent.id, lists);
    return lists;
  }
}

/** Whether a cached span holds the messages just before `reachedId`. */
function continues({ fromId, messages }: CachedSpan, reachedId: string): boolean {
  return compareIds(fromId, reachedId) < 0 && compareIds(reachedId, messages.at(-1)?.id ?? "0") <= 0;
}

/** Drops the messages before the window. Over hundreds of quiet channels, those would fill the cache. */
function trimToWindow(span: CachedSpan, sinceId: string): CachedSpan {
  const messages = span.messages.filter(({ id }) => compareIds(id, sinceId) >= 0);
  return messages.length === span.messages.length ? span : { ...span, fromId: sinceId, messages };
}
