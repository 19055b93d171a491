import { type APIMessage, MessageType } from "discord-api-types/v10";
import type { Archive } from "../../../../archive/archive.ts";
import { ArchivedHistory } from "../../../../archive/history.ts";
import { matchesTerms, readQuery } from "../../../../archive/words.ts";
import { Sweep } from "../../../../gateway/activity/sweep.ts";
import type { Discord } from "../../../../gateway/discord.ts";
import type { Channel } from "../../../../gateway/protocol/channel.ts";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { isRetryable } from "../../../../gateway/protocol/errors.ts";
import { compareIds, idAt, oldestFirst, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { ServerView } from "../../../../gateway/server_view.ts";
import { steadyNow } from "../../../../host/steady_clock.ts";
import type { Cursor, Watch } from "../definition/schedule.ts";
import { advance, newestId } from "./cursor.ts";
import type { GatewayActivity } from "./gateway_activity.ts";
import { DiscordHistory, LimitedHistory } from "./watch_history.ts";
import { listPlaces, placesOf } from "./watch_places.ts";

/** The cursor trails by this much, which is longer than a dead Gateway link can pass for a quiet server. */
const SETTLE_MS = 5 * 60_000;

export interface NewMessages {
  /** The new messages, oldest first. */
  messages: APIMessage[];
  /** Where the cursor goes once these have been reported. */
  cursor: Cursor;
  /** Whether there were more than these. */
  hasMore: boolean;
  /** Sentences for the owner about what was not read. */
  warnings: string[];
  /** Channels and threads, among which are those of the messages. */
  places: Channel[];
  /** A sentence about what Discord hides from the bot, so that it cannot even be named. */
  hidden?: string;
}

export interface WatchContext {
  archive: Archive;
  discord: Discord;
  activity: GatewayActivity;
  deadline: AbortSignal;
  /** Whether a message may be reported at all, whatever the watch's filter. */
  isReportable(message: APIMessage): boolean;
  /** Set after several failed runs. A place that still fails is then left out, so that it blocks no other. */
  acceptsGaps: boolean;
}

/** Reads the history of a watch's places and their threads, from its cursor to the present. */
export function sweepWatch(context: WatchContext, watch: Watch, cursor: Cursor): Promise<NewMessages> {
  const { archive, discord, activity, deadline, acceptsGaps } = context;
  const { guildId } = watch;
  const startedAt = steadyNow();
  return archive.withReader(discord, { guildId }, async (reader) => {
    const view = reader?.view ?? await ServerView.load(discord, { guildId });
    // After a suspend, Discord's time is known only once it has answered.
    const now = discordNow();
    const settledId = idAt(now - (steadyNow() - startedAt) - SETTLE_MS);
    const window = { since: timeOf(cursor.afterId), until: now, open: true };
    const { places, warnings } = await placesOf(discord, view, watch, window.since);

    // What is posted during the sweep waits for the next one, since the places that were read first would miss it.
    const lastId = newestId(idAt(now + 1), ...[...places, ...view.threads].map((one) => one.last_message_id ?? "0"));
    const fromDiscord = new DiscordHistory(activity);
    const history = new LimitedHistory(
      reader ? new ArchivedHistory(reader, fromDiscord) : fromDiscord,
      messageTest(context, watch, cursor, lastId),
    );
    const { readings } = await new Sweep(view, history, {
      window,
      places,
      deadline,
      includeThreads: true,
      includeArchivedThreads: true,
      maxMessages: Infinity,
      refresh: true,
      counts: () => true,
      progress: () => {},
    }).run();

    const messages = oldestFirst(readings.flatMap((reading) => reading.messages));
    const { cutIds, failures } = history;
    const temporary = [...view.failures, ...failures.values()].find(isRetryable);
    if (temporary && !(acceptsGaps && messages.length > 0)) throw temporary;
    if (view.failures.some(isRetryable)) warnings.push("Left out what only a bot that is out of reach can read.");
    if (failures.size > 0) warnings.push(`Discord did not give me all of ${listPlaces([...failures.keys()])}.`);
    if (cutIds.length > 0) warnings.push(`Left out the earliest messages in ${listPlaces(cutIds)}: too many to read.`);
    return {
      messages,
      cursor: advance(cursor, messages.map(({ id }) => id), settledId),
      hasMore: cutIds.length > 0,
      warnings,
      places: [...view.channels, ...readings.map(({ channel }) => channel)],
      hidden: view.describeHidden(watch.channelIds),
    };
  });
}

function messageTest(
  { isReportable }: WatchContext,
  { query, authorIds }: Watch,
  { afterId, seenIds }: Cursor,
  lastId: string,
): (message: APIMessage) => boolean {
  const [seen, terms] = [new Set(seenIds), readQuery(query)];
  return (message) => {
    const { id, author, type } = message;
    const isNew = compareIds(id, afterId) > 0 && compareIds(id, lastId) <= 0 && !seen.has(id);
    // A thread's starter only repeats a message of its channel.
    return isNew && type !== MessageType.ThreadStarterMessage && isReportable(message) &&
      (authorIds.length === 0 || authorIds.includes(author.id)) && (!query || matchesTerms(message, terms));
  };
}
