import type { APIMessage } from "discord-api-types/v10";
import type { MessageCounts } from "../../archive/counts.ts";
import { type ArchiveReader, rootOf } from "../../archive/reader.ts";
import type { Span } from "../../archive/span.ts";
import { type Channel, isForum, isThread } from "../../gateway/protocol/channel.ts";
import { linkTo } from "../../gateway/protocol/links.ts";
import { oldestFirst, timeOf } from "../../gateway/protocol/snowflake.ts";
import { emojiText } from "../../gateway/text/message_text.ts";
import { displayName, MentionNames } from "../../gateway/text/names.ts";
import { shortDuration } from "../../gateway/time/duration.ts";
import { HOUR_MS, isoTime, zoned } from "../../gateway/time/time.ts";
import type { Result } from "../api/tool.ts";
import { shorten } from "../results/size.ts";

const MAX_TEXT_LENGTH = 300;

/** The hits of each day or hour that has any, by the clock of a time zone. */
export function periodsView(hits: MessageCounts, by: "day" | "hour", timeZone: string): Record<string, number> {
  const periodMs = by === "day" ? 24 * HOUR_MS : HOUR_MS;
  const counts: Record<string, number> = {};
  let [period, periodEnd] = ["", -Infinity];
  for (const [at, count] of hits.byTime()) {
    // Temporal is too slow to ask about each of a year's 35,000 quarters.
    if (at >= periodEnd) {
      const time = zoned(at, timeZone);
      const local = at + time.offsetNanoseconds / 1e6;
      const [date, hour] = [isoTime(local).slice(0, 10), isoTime(local).slice(11, 13)];
      period = by === "day" ? date : `${date} ${hour}:00`;
      const clockChange = time.getTimeZoneTransition("next")?.epochMilliseconds ?? Infinity;
      periodEnd = Math.min(at + periodMs - local % periodMs, clockChange);
    }
    counts[period] = (counts[period] ?? 0) + count;
  }
  return counts;
}

/** The `limit` authors with the most messages, and the sum of the others. */
export function authorsView({ queries }: ArchiveReader, hits: MessageCounts, limit: number): Result {
  const counts = hits.byAuthor();
  const [shown, others] = [counts.slice(0, limit), counts.slice(limit)];
  const latest = new Map(queries.messages(shown.map(({ latestId }) => latestId)).map((one) => [one.id, one.author]));
  return {
    authorCount: counts.length,
    authors: shown.flatMap(({ latestId, count }) => {
      const author = latest.get(latestId);
      if (!author) return [];
      const { id, username, bot } = author;
      return { id, username, name: displayName(author), bot: bot || undefined, messageCount: count };
    }),
    otherAuthors: others.length === 0 ? undefined : {
      count: others.length,
      messageCount: others.reduce((sum, { count }) => sum + count, 0),
    },
  };
}

/** The messages with the most reactions. The threads among the hits must have been checked. */
export async function topMessagesView(
  reader: ArchiveReader,
  hits: MessageCounts,
  timeZone: string,
): Promise<Result> {
  const { queries, view, guildId } = reader;
  const ids = hits.mostReacted();
  const byPlace = Map.groupBy(queries.messages(ids), ({ channel_id }) => channel_id);
  const messages = (await Promise.all([...byPlace].map(([placeId, some]) => reader.applyGuard(placeId, some)))).flat();
  const names = await MentionNames.load(view.first.bot, guildId, messages, timeZone);
  const placeNames = new Map(queries.places([...byPlace.keys()]).map(({ id, name }) => [id, name]));
  const show = (message: APIMessage): Result => {
    const { id, channel_id: placeId, author, reactions = [] } = message;
    return {
      reactionCount: reactions.reduce((sum, { count }) => sum + count, 0),
      reactions: reactions.map(({ emoji, count }) => `${emojiText(emoji)} ${count}`).join(", "),
      author: author.username,
      channel: view.find(placeId)?.name ?? placeNames.get(placeId),
      at: isoTime(timeOf(id)),
      url: linkTo(guildId, placeId, id),
      text: shorten(names.read({ ...message, reactions: undefined }), MAX_TEXT_LENGTH),
    };
  };
  return {
    topMessagesCounted: "Reactions of all emoji, so one person can count twice. They are as archived: one that " +
      "changed after its message was stored, while no listener ran, is missed.",
    topMessages: messages.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)).map(show),
  };
}

/** How long the forum posts that were opened in `span` waited. `places` may hold forums, posts and other channels. */
export async function firstRepliesView(
  reader: ArchiveReader,
  places: Channel[],
  span: Span,
  { isWantedPost, limit, now }: { isWantedPost(post: Channel): boolean; limit: number; now: number },
): Promise<Result> {
  const { queries, view, guildId } = reader;
  const forumOf = (place: Channel): Channel | undefined =>
    [view.find(rootOf(place))].find((root) => root && isForum(root));
  const inForums = places.filter(forumOf);
  if (inForums.length === 0) return { postCount: 0, counted: "Nothing: none of these channels is an archived forum." };

  const opened = oldestFirst(inForums.flatMap((place) => isThread(place) ? [place] : queries.threads(place.id)))
    .filter((post) => BigInt(post.id) >= span.from && BigInt(post.id) < span.until && isWantedPost(post));
  await reader.checkThreads(opened);
  const served = opened.filter((post) => reader.canServe(post));
  // The first reply to a post that is older than the stored span may be missing.
  const posts = served.filter((post) => BigInt(post.id) >= (reader.spanOf(post)?.from ?? BigInt(post.id) + 1n));
  // The guard notes that a forum was read, as its posts' titles are shown.
  await Promise.all([...new Set(posts.map(rootOf))].map((forumId) => reader.applyGuard(forumId, [])));

  const replies = queries.firstReplies(posts.map(({ id }) => id));
  const waitsOf = (some: Channel[]): { post: Channel; replyId: string; ms: number }[] =>
    some.flatMap((post) => {
      const replyId = replies.get(post.id);
      return replyId ? { post, replyId, ms: timeOf(replyId) - timeOf(post.id) } : [];
    }).sort((a, b) => b.ms - a.ms);
  const summarise = (some: Channel[]): Result => {
    const waits = waitsOf(some);
    const middle = median(waits.map(({ ms }) => ms));
    return {
      postCount: some.length,
      repliedCount: waits.length,
      noReplyCount: some.length - waits.length,
      median: middle === undefined ? null : shortDuration(middle),
      medianSeconds: middle === undefined ? null : Math.round(middle / 1000),
    };
  };
  const titleOf = (post: Channel): Channel["name"] => (view.find(post.id) ?? post).name;
  const byForum = Map.groupBy(posts, forumOf);
  return {
    counted: "Forum posts opened in the window, until the first archived message by a person who is neither the " +
      "opener nor a bot, even after the window. The median leaves out posts with no reply.",
    ...summarise(posts),
    notStoredWhole: served.length - posts.length || undefined,
    forums: [...byForum].map(([forum, some]) => ({ name: forum?.name, ...byForum.size > 1 && summarise(some) })),
    slowest: waitsOf(posts).slice(0, limit).map(({ post, replyId, ms }) => ({
      title: titleOf(post),
      waited: shortDuration(ms),
      url: linkTo(guildId, post.id, replyId),
    })),
    noReply: posts.filter(({ id }) => !replies.has(id)).slice(0, limit).map((post) => ({
      title: titleOf(post),
      age: shortDuration(now - timeOf(post.id)),
      closed: !view.find(post.id) || undefined,
      url: linkTo(guildId, post.id),
    })),
  };
}

function median(sorted: number[]): number | undefined {
  const [low, high] = [Math.floor, Math.ceil].map((round) => sorted[round((sorted.length - 1) / 2)]);
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
