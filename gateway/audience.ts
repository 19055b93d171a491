import { type APIGuild, OverwriteType, PermissionFlagsBits as Bits } from "discord-api-types/v10";
import type { Bot } from "./bot.ts";
import type { Channel } from "./protocol/channel.ts";
import { asDiscordError } from "./protocol/errors.ts";
import { missingFrom, neededToRead, permissionsOf, type RoleHolder } from "./protocol/permissions.ts";

/**
 * Whether everyone who can see `answerChannel` can read `sourceChannel`. Neither may be a thread. The members
 * cannot be listed, so this asks whether any set of roles could see the first and not the second. Checking pairs of
 * roles is enough: one that opens the first channel, and one that closes the second.
 */
export async function audienceCanRead(
  bot: Bot,
  guild: APIGuild,
  answerChannel: Channel,
  sourceChannel: Channel,
): Promise<boolean> {
  if (answerChannel.id === sourceChannel.id) return true;
  if (sourceChannel.nsfw && !answerChannel.nsfw) return false;
  const needed = neededToRead(sourceChannel);
  const isShutOut = (holder: RoleHolder): boolean =>
    missingFrom(permissionsOf(holder, guild, answerChannel), ["ViewChannel"]).length === 0 &&
    missingFrom(permissionsOf(holder, guild, sourceChannel), needed).length > 0;

  const opening = answerChannel.permission_overwrites?.filter(({ allow }) => BigInt(allow) & Bits.ViewChannel) ?? [];
  const closing =
    sourceChannel.permission_overwrites?.filter(({ deny }) => needed.some((name) => BigInt(deny) & Bits[name])) ??
      [];
  // No person can hold a bot's own role.
  const roles = guild.roles.filter(({ tags }) => !tags?.bot_id);
  const among = (overwrites: { id: string }[], id: string): boolean =>
    id === guild.id || overwrites.some((one) => one.id === id);
  const openers = roles.filter(({ id, permissions }) => among(opening, id) || BigInt(permissions) & Bits.ViewChannel);
  const closers = roles.filter(({ id }) => among(closing, id));
  if (
    openers.some((a) =>
      closers.some((b) => isShutOut({ roles: [a.id, b.id].filter((id) => id !== guild.id), user: { id: "" } }))
    )
  ) return false;

  const singledOut = [...opening, ...closing].filter(({ type }) => type === OverwriteType.Member);
  const verdicts = await Promise.all(singledOut.map(({ id }) =>
    bot.member(guild.id, id).then(
      (member) => member.user.bot || !isShutOut(member),
      (error) => asDiscordError(error).kind === "not_found",
    )
  ));
  return verdicts.every(Boolean);
}
