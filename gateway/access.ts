import type { APIGuild, APIGuildMember } from "discord-api-types/v10";
import type { Bot } from "./bot.ts";
import { type Channel, channelLabel, isThread } from "./channel.ts";
import { DiscordError } from "./errors.ts";
import { missingFrom, neededToRead, type Permission, permissionNames, permissionsOf } from "./permissions.ts";

/** A bot's own standing in a server. */
export interface Membership {
  guild: APIGuild;
  member: APIGuildMember;
}

export async function membershipOf(bot: Bot, guildId: string): Promise<Membership> {
  const [guild, member] = await Promise.all([
    bot.server(guildId),
    bot.cached.self().then(({ id }) => bot.member(guildId, id)),
  ]);
  return { guild, member };
}

/** Which of these permissions the bot lacks in a channel. A DM has none to lack. */
export async function lacking(bot: Bot, channel: Channel, needed: Permission[]): Promise<Permission[]> {
  if (!channel.guild_id) return [];
  const [{ guild, member }, governing] = await Promise.all([
    membershipOf(bot, channel.guild_id),
    isThread(channel) && channel.parent_id ? bot.channel(channel.parent_id) : channel,
  ]);
  return missingFrom(permissionsOf(member, guild, governing), needed);
}

/** Discord answers a bot that may not read history with an empty list, as if the channel were quiet. */
export async function assertReadable(bot: Bot, channel: Channel): Promise<void> {
  const missing = await lacking(bot, channel, neededToRead(channel));
  if (missing.length === 0) return;
  throw new DiscordError(
    "forbidden",
    `Cannot read ${channelLabel(channel)}: this bot lacks the permission ${permissionNames(missing)} there. ` +
      "Allow it for the bot's role in the channel's settings.",
    { accountId: bot.accountId },
  );
}
