import { z } from "zod";
import { refuse } from "../http/errors.ts";
import { listedMentions } from "../state/mentions.ts";
import { containsTerms, tokens } from "../state/search_index.ts";
import { compareIds, newestFirst, oldestFirst } from "../state/snowflake.ts";
import { threadListView } from "../views/channel.ts";
import { messageView } from "../views/message.ts";
import { flag, id, integer, list, optionals, text } from "./fields.ts";

const NOT_INDEXED = 110000;

const hasFile = (message, kind) => message.files.some((file) => file.content_type?.startsWith(kind));
const linkHosts = ({ content }) => Array.from(content.matchAll(/https?:\/\/([\w.-]+)/g), ([, host]) => host);

const HAS = {
  image: (message) => hasFile(message, "image/") || message.embeds.some((e) => e.image || e.type === "image"),
  video: (message) => hasFile(message, "video/") || message.embeds.some((embed) => embed.video),
  sound: (message) => hasFile(message, "audio/"),
  file: ({ files }) => files.length > 0,
  sticker: ({ stickers }) => stickers.length > 0,
  embed: ({ embeds }) => embeds.length > 0,
  link: (message) => linkHosts(message).length > 0,
  poll: ({ poll }) => Boolean(poll),
  snapshot: ({ forwarded }) => Boolean(forwarded),
};

const AUTHOR_TYPES = {
  user: ({ author }) => !author.bot,
  bot: ({ author }) => author.bot && !author.webhook,
  webhook: ({ author }) => author.webhook,
};

const distinct = (item, max) => list(item, max).refine((all) => new Set(all).size === all.length, "Has duplicates.");

/** A filter that passes a message with any of the wanted values. */
const anyOf = (schema, valuesOf) => ({
  schema,
  passes: (message, wanted) => valuesOf(message).some((value) => wanted.includes(value)),
});

/** A filter that passes a message of any wanted kind, and of no kind written with a leading minus. */
const kinds = (tests) => ({
  schema: z.array(z.enum(Object.keys(tests).flatMap((kind) => [kind, `-${kind}`]))),
  passes(message, given) {
    const { wanted, unwanted = [] } = Object.groupBy(given, (kind) => kind.startsWith("-") ? "unwanted" : "wanted");
    return (wanted?.some((kind) => tests[kind](message)) ?? true) &&
      !unwanted.some((kind) => tests[kind.slice(1)](message));
  },
});

const ids = distinct(id, 100);
const names = distinct(text(256), 100);

const FILTERS = {
  channel_id: anyOf(distinct(id, 500), ({ channel }) => [channel.id]),
  author_id: anyOf(ids, ({ author }) => [author.id]),
  mentions: anyOf(ids, (message) => listedMentions(message).map(({ id }) => id)),
  mentions_role_id: anyOf(ids, ({ mentioned }) => mentioned.roles.map(({ id }) => id)),
  replied_to_user_id: anyOf(ids, ({ replyTo }) => [replyTo?.author.id]),
  replied_to_message_id: anyOf(ids, ({ replyTo }) => [replyTo?.id]),
  link_hostname: anyOf(names, linkHosts),
  embed_provider: anyOf(names, ({ embeds }) => embeds.map(({ provider }) => provider?.name)),
  embed_type: anyOf(
    distinct(z.enum(["image", "video", "gif", "sound", "article"]), 5),
    ({ embeds }) => embeds.map(({ type }) => type === "gifv" ? "gif" : type),
  ),
  attachment_filename: anyOf(distinct(text(1024), 100), ({ files }) => files.map(({ filename }) => filename)),
  attachment_extension: anyOf(names, ({ files }) => files.map(({ filename }) => filename.split(".").at(-1))),
  author_type: kinds(AUTHOR_TYPES),
  has: kinds(HAS),
  pinned: { schema: flag, passes: ({ pinnedAt }, wanted) => (pinnedAt !== undefined) === wanted },
  mention_everyone: { schema: flag, passes: ({ pinged }, wanted) => pinged.everyone === wanted },
  min_id: { schema: id, passes: (message, min) => compareIds(message.id, min) > 0 },
  max_id: { schema: id, passes: (message, max) => compareIds(message.id, max) < 0 },
};

export const searchRoutes = {
  "GET /guilds/{guild_id}/messages/search": {
    quota: "search",
    query: optionals({
      ...Object.fromEntries(Object.entries(FILTERS).map(([name, { schema }]) => [name, schema])),
      content: text(1024),
      slop: integer(0, 100),
      include_nsfw: flag,
      sort_by: z.enum(["timestamp", "relevance"]),
      sort_order: z.enum(["asc", "desc"]),
      limit: integer(1, 25),
      offset: integer(0, 9975),
    }),
    statusOf: ({ code }) => code === NOT_INDEXED ? 202 : 200,
    handle({ guild, bot, query }) {
      const readable = [...guild.channels, ...guild.threads].filter((place) => place.allows(bot, "ReadMessageHistory"));
      if (!bot.messageContent || !(readable.length || guild.allows(bot, "ReadMessageHistory"))) refuse("missingAccess");
      const retry_after = guild.search.takeDelay();
      if (retry_after !== undefined) {
        return { message: "The index is not ready yet.", code: NOT_INDEXED, documents_indexed: 0, retry_after };
      }

      const { offset = 0, limit = 25 } = query;
      const entries = guild.search.withStaleEntries(
        findHits(readable, query).filter((hit) => !guild.search.pending.has(hit)),
      );
      const page = entries.slice(offset, offset + limit).filter(Boolean);
      const threads = [...new Set(page.map(({ channel }) => channel))].filter(({ isThread }) => isThread);
      return {
        total_results: entries.length,
        doing_deep_historical_index: false,
        messages: page.map((message) => [{ ...messageView(message, bot), reactions: undefined, hit: true }]),
        ...threads.length > 0 && threadListView(threads, bot),
      };
    },
  },
};

function findHits(channels, query) {
  const filters = Object.entries(FILTERS).filter(([name]) => name in query);
  const terms = tokens(query.content ?? "");
  const hits = channels.filter(({ nsfw }) => query.include_nsfw || !nsfw).flatMap(({ messages }) => messages)
    .filter((message) => message.isOrdinary && filters.every(([name, { passes }]) => passes(message, query[name])))
    .filter((message) => !query.content || containsTerms(message, terms, query.slop ?? 2));
  // For relevance, the less else a message says the better it matches.
  if (query.sort_by === "relevance") {
    return hits.sort((a, b) => a.content.length - b.content.length || newestFirst(a, b));
  }
  return hits.sort(query.sort_order === "asc" ? oldestFirst : newestFirst);
}
