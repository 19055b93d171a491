import * as z from "zod";
import { MessageCounts, sumByKey } from "../../archive/counts.ts";
import { facet } from "../../archive/facets.ts";
import { rootOf } from "../../archive/reader.ts";
import { describeMissing, describeUnheldTime, scopeOf } from "../../archive/scope.ts";
import { END, pointAt } from "../../archive/span.ts";
import type { Channel } from "../../gateway/protocol/channel.ts";
import { HOUR_MS, isoTime, parseTime } from "../../gateway/time/time.ts";
import { UserError } from "../../host/user_error.ts";
import { defineTool } from "../api/tool.ts";
import * as arg from "../input/arguments.ts";
import { unlessEmpty } from "../views/message.ts";
import { authorsView, firstRepliesView, periodsView, topMessagesView } from "../views/stats.ts";
import { query } from "./search.ts";

const MAX_HOURS = 31 * 24;

export const activityStats = defineTool({
  name: "discord_activity_stats",
  toolset: "read",
  description: "Count archived messages by channel and by day, hour or author, for a period (30 days by default) or " +
    "a query.",
  input: z.strictObject({
    guildId: arg.guildId,
    since: arg.since,
    until: arg.time.describe("Exclusive"),
    by: z.enum(["day", "hour", "author"]).default("day"),
    topMessages: arg.defaultFalse.describe("Add those with the most reactions"),
    firstReplies: arg.defaultFalse.describe("Add forums' time to first reply"),
    limit: arg.integer(1, 100, 10),
    timeZone: arg.timeZone.describe("IANA name"),
    query,
    channelIds: arg.references(500),
    authorIds: arg.references(100),
    includeBots: arg.defaultFalse,
    accountId: arg.accountId,
  }),
  effect: "reads",
  mainList: "channels",
  needs: "archive",
  async run({ by, query, limit, includeBots, accountId, ...input }, call) {
    const clock = { ...call.clock, timeZone: input.timeZone || call.clock.timeZone };
    const until = input.until ? parseTime(input.until, "until", clock) : clock.now;
    const since = input.since ? parseTime(input.since, "since", clock) : until - 30 * 24 * HOUR_MS;
    if (since >= until) {
      throw new UserError("The period is empty: since must be before until. A date alone means 00:00.");
    }
    if (by === "hour" && until - since > MAX_HOURS * HOUR_MS) {
      throw new UserError("By hour, the period can be 31 days at most. Shorten it, or count by day.");
    }
    call.resolve.noteTimes(clock, input.since, input.until);
    const span = { from: pointAt(since), until: input.until ? pointAt(until) : END };
    const guildId = await call.resolve.server(input.guildId, input.channelIds);
    const channelIds = await call.resolve.channelIds(input.channelIds, guildId, () => true);
    const authorIds = await call.resolve.userIds(input.authorIds, guildId);
    const byAuthors = authorIds.length > 0 ? [authorIds.map((id) => facet("by", id))] : [];

    return call.archive.require(call.discord, { guildId, accountId }, async (reader) => {
      const { queries, view } = reader;
      const scope = await scopeOf(reader, { channelIds, includeNsfw: true }, { withThreads: true });
      const filter = { query, all: [...scope.all, ...byAuthors], none: includeBots ? [] : [facet("is", "bot")] };
      let hits: MessageCounts, found: Map<string, number>, places: Channel[];
      // If a thread turns out to be gone, count again without it.
      do {
        hits = new MessageCounts(queries, reader.restrictFilter(filter), span, input.topMessages ? limit : 0);
        found = hits.byPlace();
        places = queries.places([...found.keys()]);
      } while (!await reader.checkThreads(places));
      const byChannel = sumByKey(
        places.filter((place) => reader.canServe(place)).map((place) => [rootOf(place), found.get(place.id) ?? 0]),
      );
      const isWantedPost = ({ id, owner_id = "" }: Channel): boolean =>
        (!query || found.has(id)) && (authorIds.length === 0 || authorIds.includes(owner_id));
      const firstReplies = input.firstReplies
        ? await firstRepliesView(reader, scope.places, span, { isWantedPost, limit, now: clock.now })
        : undefined;
      const top = input.topMessages && await topMessagesView(reader, hits, clock.timeZone);
      return {
        guildId,
        window: { since: isoTime(since), until: isoTime(until), timeZone: clock.timeZone },
        query: query || undefined,
        ...call.resolve.notes,
        ...reader.provenance(scope.places, false),
        includesBots: includeBots,
        counted: "Archived messages in the window, Discord's notices (joins, pins) included, deleted ones not. " +
          "A thread counts under its channel.",
        notCounted: view.describeHidden(channelIds),
        warnings: unlessEmpty([
          channelIds.length === 0 && view.describeUnreadable("Not counted"),
          describeMissing(reader, scope.missingIds),
          ...describeUnheldTime(reader, scope.places, span),
        ].filter(Boolean)),
        messageCount: byChannel.values().reduce((sum, count) => sum + count, 0),
        ...by === "author" ? authorsView(reader, hits, limit) : { [`${by}s`]: periodsView(hits, by, clock.timeZone) },
        ...top,
        firstReplies,
        channels: [...byChannel].sort(([, a], [, b]) => b - a)
          .map(([channelId, messageCount]) => ({ channelId, name: view.find(channelId)?.name, messageCount })),
      };
    });
  },
});
