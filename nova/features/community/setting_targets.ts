// A setting has the bot act later, so it may name only what the person who sets it could act on themselves.
import { findRole, outranks } from "../../../gateway/members/roles.ts";
import { hasName, idIn, onlyMatch } from "../../../gateway/names/match.ts";
import { type Channel, isCategory, isThread, isVoice } from "../../../gateway/protocol/channel.ts";
import { parseLink } from "../../../gateway/protocol/links.ts";
import { missingFrom, type Permission, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { neededToSend } from "../../../gateway/send/send.ts";
import { UserError } from "../../../host/user_error.ts";
import { isAtLeast } from "../../api/actor.ts";
import { MEMBERSHIP } from "../../api/membership.ts";
import type { CommunityCall } from "./context.ts";

/** The ID of the channel that a person has named for a setting. A channel that is hidden from them is not found. */
export async function channelFor(
  written: string,
  isPostedIn: boolean,
  { context: { discord: { bot } }, guildId, actor }: CommunityCall,
): Promise<string> {
  const [guild, channels, threads] = await Promise.all([
    bot.server(guildId),
    bot.channels(guildId),
    bot.activeThreads(guildId),
  ]);
  const has = (channel: Channel, needed: Permission[]): boolean => {
    const governing = isThread(channel) ? channels.find(({ id }) => id === channel.parent_id) : channel;
    const held = governing ? permissionsOf({ user: actor, roles: actor.roles }, guild, governing) : 0n;
    return actor.kind === "owner" || missingFrom(held, needed).length === 0;
  };
  const wanted = idIn(written, "#") ?? parseLink(written)?.channelId;
  const matches = wanted
    ? [...channels, ...threads].filter(({ id }) => id === wanted)
    : channels.filter((one) => hasName(one, written, "#") && !isVoice(one));
  const seen = matches.filter((one) => !isCategory(one) && has(one, ["ViewChannel"]));
  const channel = onlyMatch(seen, "channel like that which you can see", ({ id }) => `<#${id}>`, "");
  if (isPostedIn && !has(channel, neededToSend(channel, []))) {
    throw new UserError(`You cannot write in <#${channel.id}> yourself.`);
  }
  return channel.id;
}

/** The ID of the role that a person has named for a setting. */
export async function roleFor(
  written: string,
  isHandedOut: boolean,
  { context: { discord: { bot }, services }, guildId, actor }: CommunityCall,
): Promise<string> {
  const guild = await bot.server(guildId);
  const role = findRole(guild.roles, written);
  if (!isHandedOut) return role.id;
  const [member, newcomer] = [{ roles: actor.roles, user: actor }, { roles: [role.id], user: { id: "" } }];
  if (!outranks({ guild, member }, role)) {
    throw new UserError("That role is not below your own highest, so you cannot have it handed out.");
  }
  if (isAtLeast(services.get(MEMBERSHIP)?.personOf(guildId, newcomer)?.level ?? "anyone", "moderator")) {
    throw new UserError("That role would make every newcomer a moderator.");
  }
  const givesMore = [undefined, ...await bot.channels(guildId)].some((channel) =>
    permissionsOf(newcomer, guild, channel) & ~permissionsOf(member, guild, channel)
  );
  if (givesMore) throw new UserError("That role would let a newcomer do more than you can yourself.");
  return role.id;
}
