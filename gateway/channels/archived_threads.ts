import { ChannelType, Routes } from "discord-api-types/v10";
import { missingPermissions } from "../access.ts";
import type { Bot } from "../bot.ts";
import type { PageCache } from "../page_cache.ts";
import { type Channel, channelLabel } from "../protocol/channel.ts";
import { uniqueById } from "../protocol/snowflake.ts";
import type { ServerView } from "../server_view.ts";

const THREADS_PER_PAGE = 100;

export interface ThreadListBounds {
  /** Lists only threads archived at this time or later. A thread archived earlier has no later message. */
  since?: number;
  /** The most threads to look at in each of Discord's lists. */
  max?: number;
  /** Holds pages that need not be fetched again. */
  cache?: PageCache;
}

export interface ThreadList {
  threads: { thread: Channel; reader: Bot }[];
  complete: boolean;
  /** True if some threads were archived before `since`. */
  hasOlder: boolean;
}

type List = "public" | "private" | "joined";

/**
 * Lists a channel's archived threads, private ones included, most recently archived first. Discord has no such list for
 * a whole server, and a quiet channel may still have busy threads.
 */
export function archivedThreads(view: ServerView, parent: Channel, bounds: ThreadListBounds): Promise<ThreadList> {
  return readLists(parent, view.readers(parent), view.readers(parent, "ManageThreads")[0], bounds);
}

/** Like `archivedThreads`, for a single bot that can read the channel. */
export async function archivedThreadsSeenBy(bot: Bot, parent: Channel, bounds: ThreadListBounds): Promise<ThreadList> {
  const isManager = (await missingPermissions(bot.cached, parent, ["ManageThreads"])).length === 0;
  return readLists(parent, [bot], isManager ? bot : undefined, bounds);
}

/** Only a `manager`, which has Manage Threads, may list the private threads that it has not joined. */
async function readLists(
  parent: Channel,
  readers: Bot[],
  manager: Bot | undefined,
  bounds: ThreadListBounds,
): Promise<ThreadList> {
  const lists: [Bot, List][] = readers.slice(0, 1).map((bot) => [bot, "public"]);
  if (parent.type === ChannelType.GuildText) {
    if (manager) lists.push([manager, "private"]);
    else for (const bot of readers) lists.push([bot, "joined"]);
  }

  const parts = await Promise.all(lists.map(([bot, list]) => readList(bot, parent, list, bounds)));
  const found = uniqueById(parts.flatMap(({ threads }) => threads.map((one) => ({ id: one.thread.id, ...one }))))
    .sort((a, b) => archivedAt(b.thread) - archivedAt(a.thread));
  const { max = Infinity } = bounds;
  return {
    threads: found.slice(0, max),
    complete: found.length <= max && parts.every(({ complete }) => complete),
    hasOlder: parts.some(({ hasOlder }) => hasOlder),
  };
}

async function readList(reader: Bot, parent: Channel, list: List, bounds: ThreadListBounds): Promise<ThreadList> {
  const { since = 0, max = Infinity } = bounds;
  // The list of joined threads is ordered by ID, so an old thread that was archived today can be on its last page.
  const byId = list === "joined";
  const threads: ThreadList["threads"] = [];
  let seen = 0;
  let before: string | undefined;
  while (seen < max) {
    const page = await reader.read<{ threads: Channel[]; has_more: boolean }>({
      route: byId ? Routes.channelJoinedArchivedThreads(parent.id) : Routes.channelThreads(parent.id, list),
      query: { limit: THREADS_PER_PAGE, before },
      action: `list the archived threads of ${channelLabel(parent)}`,
    }, bounds.cache);
    seen += page.threads.length;
    threads.push(...page.threads.filter((thread) => archivedAt(thread) >= since).map((thread) => ({ thread, reader })));
    const last = page.threads.at(-1);
    if (!page.has_more || !last || (!byId && archivedAt(last) < since)) {
      return { threads, complete: true, hasOlder: threads.length < seen };
    }
    before = byId ? last.id : last.thread_metadata?.archive_timestamp;
  }
  return { threads, complete: false, hasOlder: threads.length < seen };
}

function archivedAt(thread: Channel): number {
  return Date.parse(thread.thread_metadata?.archive_timestamp ?? "");
}
