// Checks the channels and roles that a server's setting names, by the setting's traits.
import { membershipOf, missingPermissions } from "../../gateway/access.ts";
import type { Bot } from "../../gateway/bot.ts";
import { outranks } from "../../gateway/members/roles.ts";
import { isThread } from "../../gateway/protocol/channel.ts";
import { ignoreFailure, isRetryable } from "../../gateway/protocol/errors.ts";
import { missingFrom, type Permission, permissionNames, permissionsOf } from "../../gateway/protocol/permissions.ts";
import { botNeedsIn, channelKindsOf, kindOf } from "./channel_traits.ts";
import type { ChannelKind, KeyTraits } from "./server_keys.ts";

const KIND_NAMES: Record<ChannelKind, string> = {
  text: "a text channel",
  thread: "a thread",
  forum: "a forum",
  voice: "a voice channel",
  category: "a category",
};
const MAX_SHOWN = 3;

/**
 * Why the bot cannot use these channels or roles as the setting needs, and how to fix that. It reads the cache, so
 * fetch the bot's membership and the server's channels first.
 */
export async function targetProblem(
  bot: Bot,
  guildId: string,
  ids: string[],
  traits: KeyTraits,
): Promise<string | undefined> {
  if (traits.names !== "channel" && traits.names !== "role") return undefined;
  const check = traits.names === "channel" ? channelProblem : roleProblem;
  const problems = (await Promise.all(ids.map((id) => check(bot, guildId, id, traits)))).filter(Boolean);
  const more = problems.length > MAX_SHOWN ? ` ${problems.length - MAX_SHOWN} more do not work either.` : "";
  return problems.slice(0, MAX_SHOWN).join(" ") + more || undefined;
}

/** Why the bot cannot do what a setting asks, if its roles lack these permissions. `action` completes "it cannot …". */
export async function permissionProblem(
  bot: Bot,
  guildId: string,
  needed: Permission[],
  action: string,
): Promise<string | undefined> {
  const { guild, member } = await membershipOf(bot, guildId);
  const missing = missingFrom(permissionsOf(member, guild), needed);
  if (missing.length === 0) return undefined;
  return `The bot lacks ${permissionNames(missing)}, so it cannot ${action}. ` +
    "Allow that for the bot's role in Server Settings.";
}

async function channelProblem(bot: Bot, guildId: string, id: string, traits: KeyTraits): Promise<string | undefined> {
  // The cache still holds a channel that was deleted, so one that the server's fresh list lacks is fetched again.
  const channel = (await bot.cached.channels(guildId)).find((one) => one.id === id) ??
    await bot.channel(id).catch((error) => isRetryable(error) ? Promise.reject(error) : ignoreFailure(error));
  if (channel?.guild_id !== guildId) {
    return `The channel ${id} was deleted, or the bot cannot see it. Let the bot's role view it, or choose another.`;
  }
  const [kind, kinds] = [kindOf(channel), channelKindsOf(traits)];
  if (!kinds.includes(kind)) {
    const choices = new Intl.ListFormat("en", { type: "disjunction" }).format(kinds.map((one) => KIND_NAMES[one]));
    return `<#${id}> is ${KIND_NAMES[kind]}. Choose ${choices}.`;
  }
  const missing = await missingPermissions(bot.cached, channel, botNeedsIn(channel, traits));
  if (missing.length === 0) return undefined;
  const where = isThread(channel) ? "the settings of its parent channel" : "that channel's settings";
  return `The bot lacks ${permissionNames(missing)} in <#${id}>. Allow that for the bot's role in ${where}.`;
}

async function roleProblem(bot: Bot, guildId: string, id: string, traits: KeyTraits): Promise<string | undefined> {
  const own = await membershipOf(bot.cached, guildId);
  const role = own.guild.roles.find((one) => one.id === id);
  if (!role) return `The role ${id} was deleted, or is not this server's. Remove it, or choose another.`;
  if (!traits.isActedOn) return undefined;
  if (id === guildId) return "Every member has @everyone already. Choose another role.";
  if (role.managed) return `<@&${id}> belongs to a bot or an integration, so nobody can give it. Choose another role.`;
  const lacking = await permissionProblem(bot.cached, guildId, ["ManageRoles"], "give a role");
  if (lacking || outranks(own, role)) return lacking;
  return `<@&${id}> is not below the bot's highest role, so the bot cannot give it. ` +
    "Drag the bot's role above it in Server Settings, under Roles.";
}
