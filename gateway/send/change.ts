import { type APIMessage, RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { type Channel, channelLabel } from "../channel.ts";
import { DiscordError, keepFailure } from "../errors.ts";
import { readMessage } from "../history.ts";
import { neededToRead } from "../permissions.ts";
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
    .catch((error) => {
      // It was there a moment ago, so an attempt whose answer was lost has removed it.
      if (keepFailure(error).details.code !== Code.UnknownMessage) throw error;
    });
}

/** `emoji` is a Unicode emoji, or `name:id`. */
export async function addReaction(bot: Bot, channel: Channel, messageId: string, emoji: string): Promise<void> {
  await bot.write({
    method: "PUT",
    route: `/channels/${channel.id}/messages/${messageId}/reactions/${encodeURIComponent(emoji)}/@me`,
    action: `react to message ${messageId}`,
  }).catch(async (error) => {
    const explain = explainingRefusal(bot, channel, [...neededToRead(channel), "AddReactions"], "react in");
    await explain(error).catch((explained) =>
      explained === error && emoji.includes(":")
        ? explainingRefusal(bot, channel, ["UseExternalEmojis"], "react with that emoji in")(error)
        : Promise.reject(explained)
    );
  });
}
