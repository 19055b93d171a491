import { type RESTPostAPIGuildChannelJSONBody as NewChannel, Routes } from "discord-api-types/v10";
import { assertAllowedInServer, membershipOf } from "../access.ts";
import type { Bot } from "../bot.ts";
import type { Channel } from "../protocol/channel.ts";
import { asDiscordError } from "../protocol/errors.ts";

export function createChannel(bot: Bot, guildId: string, body: NewChannel, reason?: string): Promise<Channel> {
  const action = `create the channel ${body.name}`;
  return bot.write<Channel>({ method: "POST", route: Routes.guildChannels(guildId), body, reason, action })
    .catch(async (error) => {
      if (asDiscordError(error).kind === "forbidden") {
        assertAllowedInServer(bot, await membershipOf(bot, guildId), ["ManageChannels"], action);
      }
      throw error;
    });
}
