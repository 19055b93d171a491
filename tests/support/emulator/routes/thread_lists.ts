import { refuse, requirePermissions } from "../http/errors.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { compareIds, newestFirst } from "../state/snowflake.ts";
import { threadListView } from "../views/channel.ts";
import { id, integer, isoTime, optionals } from "./fields.ts";

const limit = integer(2, 100);

export const threadListRoutes = {
  "GET /guilds/{guild_id}/threads/active": {
    handle({ guild, bot }) {
      const active = guild.threads.filter((thread) => !thread.archived && thread.allows(bot, "ViewChannel"));
      return threadListView(active.sort(newestFirst), bot);
    },
  },

  "GET /channels/{channel_id}/threads/archived/public": {
    query: optionals({ before: isoTime, limit }),
    handle: ({ channel, bot, query }) => page(byArchiveTime(archived(channel, bot, "public"), query), bot, query),
  },

  "GET /channels/{channel_id}/threads/archived/private": {
    query: optionals({ before: isoTime, limit }),
    handle({ channel, bot, query }) {
      const threads = archived(channel, bot, "private");
      requirePermissions(channel, bot, "ManageThreads");
      return page(byArchiveTime(threads, query), bot, query);
    },
  },

  "GET /channels/{channel_id}/users/@me/threads/archived/private": {
    query: optionals({ before: id, limit }),
    handle({ channel, bot, query }) {
      const joined = archived(channel, bot, "private")
        .filter(({ id, members }) => members.has(bot.id) && (!query.before || compareIds(id, query.before) < 0));
      return page(joined.sort(newestFirst), bot, query);
    },
  },
};

function archived(channel, bot, kind) {
  const { text, announcement, forum, media } = CHANNEL_TYPES;
  const wantsPrivate = kind === "private";
  if (!(wantsPrivate ? [text] : [text, announcement, forum, media]).includes(channel.type)) refuse("wrongChannelType");
  if (!channel.allows(bot, "ReadMessageHistory")) refuse("missingAccess");
  return channel.threads.filter((thread) => thread.archived && thread.isPrivateThread === wantsPrivate);
}

function byArchiveTime(threads, { before = Infinity }) {
  return threads.filter((thread) => thread.archiveChangedAt < before)
    .sort((a, b) => b.archiveChangedAt - a.archiveChangedAt);
}

function page(threads, bot, { limit = 50 }) {
  return { ...threadListView(threads.slice(0, limit), bot), has_more: threads.length > limit };
}
