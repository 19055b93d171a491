import { type APIMessage, RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { type Channel, channelLabel } from "../channel.ts";
import { DiscordError, ignoreCode } from "../errors.ts";
import { readMessage } from "../history.ts";
import { neededToRead, type Permission } from "../permissions.ts";
import type { Part } from "./compose.ts";

/** Discord itself refuses an edit of anyone else's message. */
export function editMessage(bot: Bot, channel: Channel, messageId: string, { body }: Part): Promise<APIMessage> {
  return bot.write<APIMessage>({
    method: "PATCH",
    route: `/channels/${channel.id}/messages/${messageId}`,
    body,
    action: `edit message ${messageId}`,
  }).catch(explainingRefusal(bot, channel, body.embeds?.length ? ["EmbedLinks"] : [], "edit a message in"));
}

/** The author is checked here, because Discord lets a bot with Manage Messages delete anyone's. */
export async function deleteOwnMessage(bot: Bot, channel: Channel, messageId: string): Promise<void> {
  const [{ author }, self] = await Promise.all([readMessage(bot, channel, messageId), bot.cached.self()]);
  const action = `delete message ${messageId} in ${channelLabel(channel)}`;
  if (author.id !== self.id) {
    const message = `Cannot ${action}: this bot did not write it, and only its own messages can be deleted.`;
    throw new DiscordError("forbidden", message, { accountId: bot.accountId });
  }
  await bot.write({ method: "DELETE", route: `/channels/${channel.id}/messages/${messageId}`, action })
    // It was there a moment ago, so an attempt whose answer was lost has removed it.
    .catch(ignoreCode(Code.UnknownMessage));
}

/** `emoji` is a Unicode emoji, or `name:id`. */
export function changeReaction(
  bot: Bot,
  method: "PUT" | "DELETE",
  channelId: string,
  messageId: string,
  emoji: string,
): Promise<void> {
  const route = `/channels/${channelId}/messages/${messageId}/reactions/${encodeURIComponent(emoji)}/@me` as const;
  return bot.write({ method, route, action: `react to message ${messageId}` });
}

export function addReaction(bot: Bot, channel: Channel, messageId: string, emoji: string): Promise<void> {
  const needed: Permission[] = [
    ...neededToRead(channel),
    "AddReactions",
    ...emoji.includes(":") ? ["UseExternalEmojis" as const] : [],
  ];
  return changeReaction(bot, "PUT", channel.id, messageId, emoji).catch(
    explainingRefusal(bot, channel, needed, "react in"),
  );
}
