import type { APIMessage } from "discord-api-types/v10";
import { search } from "../../../../archive/search.ts";
import type { Channel } from "../../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { compareIds, idAt, oldestFirst, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { INDEX_LAG_MS } from "../../../../gateway/search/index_lag.ts";
import { ServerView } from "../../../../gateway/server_view.ts";
import type { Cursor, Watch } from "../definition/schedule.ts";
import { advance } from "./cursor.ts";
import { type NewMessages, sweepWatch, type WatchContext } from "./sweep_watch.ts";
import { placesOf } from "./watch_places.ts";

/** The most matches that one run searches for. A page of history holds four times as many as a page of hits. */
const MAX_HITS = 250;
/** The most searches in one run. A query whose hits are filtered locally may need several to fill the limit. */
const MAX_SEARCHES = 4;

interface Found {
  messages: APIMessage[];
  threads: Channel[];
  warnings: string[];
  isIndexing?: boolean;
  /** The last message ID searched, if the search stopped before the end. */
  frontier?: string;
}

const isFiltered = ({ query, authorIds }: Watch): boolean => query !== "" || authorIds.length > 0;

/** An alert's new messages. Matches beyond those that one run searches for wait for the next. */
export function readForAlert(context: WatchContext, watch: Watch, cursor: Cursor): Promise<NewMessages> {
  return (isFiltered(watch) ? searchWatch : sweepWatch)(context, watch, cursor);
}

/** A digest's new messages, up to the present. If a search cannot get that far, history is read in its place. */
export async function readForDigest(context: WatchContext, watch: Watch, cursor: Cursor): Promise<NewMessages> {
  if (!isFiltered(watch)) return sweepWatch(context, watch, cursor);
  const found = await searchWatch(context, watch, cursor);
  if (!found.isComplete) {
    // The cursor of a rare word can be months old, and the search has shown where the new matches start.
    const [first] = found.messages;
    const [emptyUntilId = "0"] = [found.cursor.afterId, ...first ? [idAt(timeOf(first.id) - INDEX_LAG_MS)] : []].sort(
      compareIds,
    );
    return sweepWatch(context, watch, advance(cursor, [], emptyUntilId));
  }
  if (found.messages.length === 0) return found;
  const view = await ServerView.load(context.discord, { guildId: watch.guildId });
  // A search of a whole server does not say which channels it skipped.
  const { warnings = [] } = watch.channelIds.length > 0
    ? {}
    : await placesOf(context.discord, view, watch, timeOf(cursor.afterId));
  return {
    ...found,
    warnings: [...found.warnings, ...warnings],
    places: [...found.places, ...view.channels, ...view.threads],
    hidden: view.describeHidden(watch.channelIds),
  };
}

/** Searches from the cursor onward. The cursor trails an hour behind, so that a message indexed late is still found. */
async function searchWatch(
  context: WatchContext,
  watch: Watch,
  cursor: Cursor,
): Promise<NewMessages & { isComplete: boolean }> {
  const { afterId, seenIds } = cursor;
  const settledId = idAt(discordNow() - INDEX_LAG_MS);
  const found = await searchOnward(context, watch, afterId, seenIds.length + MAX_HITS + 1);
  const unseen = oldestFirst(found.messages).filter(({ id }) => !seenIds.includes(id));
  const [taken, hasMore] = [unseen.slice(0, MAX_HITS), unseen.length > MAX_HITS];
  const takenIds = taken.map(({ id }) => id);

  const coveredId = hasMore ? takenIds.at(-1) : found.frontier ?? [...seenIds, ...takenIds].sort(compareIds).at(-1);
  const [safeId = afterId] = [settledId, coveredId ?? afterId].sort(compareIds);
  return {
    messages: taken.filter(context.isReportable),
    cursor: advance(cursor, takenIds, found.isIndexing ? afterId : safeId),
    hasMore,
    places: found.threads,
    isComplete: !hasMore && !found.frontier,
    warnings: found.warnings.map(withoutToolHints),
  };
}

function searchOnward(
  { archive, discord }: WatchContext,
  watch: Watch,
  afterId: string,
  limit: number,
): Promise<Found> {
  const asked = { ...watch, limit, offset: 0, sortOrder: "asc", includeNsfw: watch.channelIds.length > 0 } as const;
  return discord.route({ guildId: watch.guildId }, async (bot) => {
    const all: Found = { messages: [], threads: [], warnings: [], frontier: afterId };
    for (let round = 0; all.frontier && all.messages.length < limit && round < MAX_SEARCHES; round++) {
      const { hits, threads, warnings, stillIndexing, gap, frontier } = await search({ archive, discord, bot }, {
        ...asked,
        afterId: all.frontier,
      });
      // The cursor must not pass what was not searched.
      if (gap) throw gap;
      all.messages.push(...hits.map(({ message }) => message));
      all.threads.push(...threads);
      Object.assign(all, { warnings, frontier, isIndexing: all.isIndexing || stillIndexing });
    }
    return all;
  });
}
