import type { APIMessage } from "discord-api-types/v10";
import { search, type SearchContext } from "../../../archive/search.ts";
import { readHistory } from "../../../gateway/channels/history.ts";
import { holdsMessages } from "../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError, DiscordError, isRetryable, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { compareIds, idAt, oldestFirst } from "../../../gateway/protocol/snowflake.ts";
import type { Cursor, Watch } from "./schedule.ts";

/** Discord's search finds a message some time after it was posted, and not in order. */
const INDEX_LAG_MS = 3_600_000;
const MAX_SEEN = 250;
/** The most searches in one run. A query whose hits are filtered locally may need several to fill the limit. */
const MAX_SEARCHES = 4;

export interface NewMessages {
  /** The new messages, oldest first. */
  messages: APIMessage[];
  /** Where the cursor goes once these have been reported. */
  cursor: Cursor;
  hasMore: boolean;
  warnings: string[];
}

interface Found {
  messages: APIMessage[];
  warnings: string[];
  isIndexing?: boolean;
  /** The last message ID searched, if the search stopped before the end. */
  frontier?: string;
}

/**
 * The messages that match a watch since its cursor. The cursor trails an hour behind, so that a message indexed late is
 * still found.
 */
export async function readNewMessages(
  context: SearchContext,
  watch: Watch,
  { afterId, seenIds }: Cursor,
  limit: number,
): Promise<NewMessages> {
  const settledId = idAt(discordNow() - INDEX_LAG_MS);
  const { messages: found, warnings, isIndexing, frontier } = await find(
    context,
    watch,
    afterId,
    seenIds.length + limit + 1,
  );
  const unseen = oldestFirst(found).filter(({ id }) => !seenIds.includes(id));
  const messages = unseen.slice(0, limit);
  const reported = [...seenIds, ...messages.map(({ id }) => id)].sort(compareIds);

  const coveredId = unseen[limit] ? messages.at(-1)?.id : frontier ?? reported.at(-1);
  const [safeId = afterId] = [settledId, coveredId ?? afterId].sort(compareIds);
  // The cursor waits while Discord is indexing, but always advances enough to keep `seenIds` within its limit.
  const overflowId = reported.at(-MAX_SEEN - 1) ?? afterId;
  const newAfterId = [afterId, isIndexing ? afterId : safeId, overflowId].sort(compareIds).at(-1) ?? afterId;
  const cursor = { afterId: newAfterId, seenIds: reported.filter((id) => compareIds(id, newAfterId) > 0) };
  return { messages, cursor, hasMore: unseen.length > limit, warnings: warnings.map(withoutToolHints) };
}

async function find(context: SearchContext, watch: Watch, afterId: string, limit: number): Promise<Found> {
  const { bot, archive } = context;
  const { query, authorIds, channelIds, guildId } = watch;
  const channels = await Promise.all(channelIds.map((id) => bot.cached.channel(id).catch(permanentOrThrow)));
  const isPlain = channels.every((one) => one instanceof DiscordError || holdsMessages(one));
  if (query || authorIds.length > 0 || !isPlain || channelIds.every((id) => archive.isOnFor(guildId, id))) {
    return searchOnward(context, watch, afterId, limit);
  }
  // Reading history is exact, and takes a quarter of the requests that searching does.
  const pages = await Promise.all(
    channels.map((one) =>
      one instanceof DiscordError ? one : readHistory(bot, one, { after: afterId }, limit).catch(permanentOrThrow)
    ),
  );
  const failures = pages.filter((page) => page instanceof DiscordError);
  if (failures.length === pages.length) throw failures[0];
  return {
    messages: pages.flatMap((page) => page instanceof DiscordError ? [] : page),
    warnings: failures.map(({ message }) => message),
  };
}

async function searchOnward(context: SearchContext, watch: Watch, afterId: string, limit: number): Promise<Found> {
  const asked = { ...watch, limit, offset: 0, sortOrder: "asc", includeNsfw: watch.channelIds.length > 0 } as const;
  const all: Found = { messages: [], warnings: [], frontier: afterId };
  for (let round = 0; all.frontier && all.messages.length < limit && round < MAX_SEARCHES; round++) {
    const { hits, warnings, stillIndexing, gap, frontier } = await search(context, {
      ...asked,
      afterId: all.frontier,
    });
    // The cursor must not pass what was not searched.
    if (gap) throw gap;
    all.messages.push(...hits.map(({ message }) => message));
    Object.assign(all, { warnings, frontier, isIndexing: all.isIndexing || stillIndexing });
  }
  return all;
}

/**
 * Returns a permanent error, so that a deleted channel does not stop the others. Throws a temporary one, so that the
 * cursor does not pass unread messages.
 */
function permanentOrThrow(error: unknown): DiscordError {
  if (isRetryable(error)) throw error;
  return asDiscordError(error);
}
