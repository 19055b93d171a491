import type { APIGuild, APIGuildMember } from "discord-api-types/v10";
import type { Bot } from "./bot.ts";
import { type Channel, channelLabel, isThread } from "./protocol/channel.ts";
import { asDiscordError, DiscordError } from "./protocol/errors.ts";
import {
  missingFrom,
  neededToEnter,
  neededToRead,
  type Permission,
  permissionNames,
  permissionsOf,
} from "./protocol/permissions.ts";

/** A server, and a bot's member record in it. */
export interface BotMembership {
  guild: APIGuild;
  member: APIGuildMember;
}

export async function membershipOf(bot: Bot, guildId: string): Promise<BotMembership> {
  const [guild, member] = await Promise.all([
    bot.server(guildId),
    bot.cached.self().then(({ id }) => bot.member(guildId, id)),
  ]);
  return { guild, member };
}

/** Returns the permissions in `needed` that the bot lacks in a channel. In a DM it lacks none. */
export async function missingPermissions(bot: Bot, channel: Channel, needed: Permission[]): Promise<Permission[]> {
  if (!channel.guild_id || needed.length === 0) return [];
  const [{ guild, member }, governing] = await Promise.all([
    membershipOf(bot, channel.guild_id),
    isThread(channel) && channel.parent_id ? bot.channel(channel.parent_id) : channel,
  ]);
  return missingFrom(permissionsOf(member, guild, governing), [...neededToEnter(channel), ...needed]);
}

/**
 * Throws unless the bot has these permissions. Makes no request while the cached roles allow it. `verb` completes
 * "Cannot … #channel".
 */
export async function assertAllowed(bot: Bot, channel: Channel, needed: Permission[], verb: string): Promise<void> {
  if ((await missingPermissions(bot.cached, channel, needed)).length > 0) {
    await assertNoneMissing(bot, channel, needed, verb);
  }
}

/** Throws unless the bot can read the channel. Discord would return an empty list, as if the channel were quiet. */
export function assertReadable(bot: Bot, channel: Channel): Promise<void> {
  return assertNoneMissing(bot, channel, neededToRead(channel), "read");
}

/** Returns a `catch` handler that names the missing permission, which Discord's own error never does. */
export function explainingRefusal(
  bot: Bot,
  channel: Channel,
  needed: Permission[],
  verb: string,
): (error: unknown) => Promise<never> {
  return async (error) => {
    const refusal = asDiscordError(error);
    if (refusal.kind === "forbidden") await assertNoneMissing(bot, channel, needed, verb, refusal);
    throw error;
  };
}

async function assertNoneMissing(
  bot: Bot,
  channel: Channel,
  needed: Permission[],
  verb: string,
  refusal?: DiscordError,
): Promise<void> {
  const missing = await missingPermissions(bot, channel, needed);
  if (missing.length === 0) return;
  const locked = channel.thread_metadata?.locked && missing.includes("ManageThreads") ? "it is locked, and " : "";
  throw new DiscordError(
    "forbidden",
    `Cannot ${verb} ${channelLabel(channel)}: ${locked}this bot lacks the permission ${permissionNames(missing)} ` +
      `there. Allow it for the bot's role in the ${isThread(channel) ? "parent " : ""}channel's settings.`,
    { ...refusal?.details, accountId: bot.accountId },
  );
}

/** Throws unless the bot has these permissions in the server as a whole. `action` completes "Cannot …". */
export function assertAllowedInServer(
  bot: Bot,
  { guild, member }: BotMembership,
  needed: Permission[],
  action: string,
): void {
  const missing = missingFrom(permissionsOf(member, guild), needed);
  if (missing.length === 0) return;
  throw new DiscordError(
    "forbidden",
    `Cannot ${action}: this bot lacks the permission ${permissionNames(missing)} in the server ${guild.name}. ` +
      "Allow it for the bot's role in Server Settings.",
    { accountId: bot.accountId },
  );
}
