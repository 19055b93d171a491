import { refuse } from "../http/errors.ts";
import { countOlder, timestamp } from "../state/snowflake.ts";
import { messageView } from "../views/message.ts";
import { id, integer, isoTime, optionals } from "./fields.ts";

export const historyRoutes = {
  "GET /channels/{channel_id}/messages": {
    quota: "history",
    query: optionals({ before: id, after: id, around: id, limit: integer(1, 100) }).refine(
      ({ before, after, around }) => [before, after, around].filter(Boolean).length <= 1,
      "Only one of before, after and around may be given.",
    ),
    handle: ({ channel, bot, query }) =>
      page(visibleHistory(channel, bot), query).reverse().map((message) => messageView(message, bot)),
  },

  "GET /channels/{channel_id}/messages/{message_id}": {
    handle({ channel, bot, params }) {
      if (!channel.allows(bot, "ReadMessageHistory")) refuse("missingAccess");
      return messageView(channel.findMessage(params.message_id) ?? refuse("unknownMessage"), bot);
    },
  },

  "GET /channels/{channel_id}/messages/pins": {
    query: optionals({ before: isoTime, limit: integer(1, 50) }),
    handle({ channel, bot, query: { before = Infinity, limit = 50 } }) {
      const pins = visibleHistory(channel, bot).filter(({ pinnedAt }) => pinnedAt < before)
        .sort((a, b) => b.pinnedAt - a.pinnedAt);
      return {
        items: pins.slice(0, limit).map((pin) => ({
          pinned_at: timestamp(pin.pinnedAt),
          message: messageView(pin, bot),
        })),
        has_more: pins.length > limit,
      };
    },
  },
};

/** Without Read Message History the channel looks empty, and Discord gives no error. */
function visibleHistory(channel, bot) {
  if (channel.isVoice && !channel.allows(bot, "Connect")) refuse("missingAccess");
  return channel.allows(bot, "ReadMessageHistory") ? channel.messages : [];
}

function page(messages, { before, after, around, limit = 50 }) {
  const slice = (start, end) => messages.slice(Math.max(start, 0), end);
  if (after) {
    const start = countOlder(messages, String(BigInt(after) + 1n));
    return slice(start, start + limit);
  }
  if (around) {
    const start = countOlder(messages, around) - Math.floor(limit / 2);
    return slice(start, start + limit);
  }
  const end = before ? countOlder(messages, before) : messages.length;
  return slice(end - limit, end);
}
