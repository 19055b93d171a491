import { ChannelType } from "discord-api-types/v10";
import { Discord } from "../../gateway/discord.ts";
import { isThread } from "../../gateway/protocol/channel.ts";
import { asDiscordError } from "../../gateway/protocol/errors.ts";
import { missingFrom, neededToRead, permissionsOf } from "../../gateway/protocol/permissions.ts";
import { KnownLinks } from "../core/access/exposure.ts";
import { ReadingScope } from "../core/access/reading_scope.ts";
import { isAtLeast } from "./actor.ts";
import type { ServerCall } from "./server_command.ts";

/** What a public answer to this command could read. Only the owner's naming a channel opens it. */
export function scopeFor(
  { nova: { accounts, bot, self, ownerId }, person, channelId, guildId }: ServerCall,
  named: string,
): ReadingScope {
  return new ReadingScope({
    discord: new Discord(accounts, bot.signal),
    bot,
    selfId: self.id,
    ownerId,
    channelId,
    guildId,
    asker: person.isOwner ? undefined : person,
    words: () => named,
    links: new KnownLinks(self.id),
    onRead: () => {},
  });
}

/** Gives the test for what a reply that this person alone sees may draw on. A place that is gone is the staff's. */
export async function sightOf(
  { nova: { bot }, person, guildId, channelId }: Pick<ServerCall, "nova" | "person" | "guildId"> & {
    channelId?: string;
  },
): Promise<(placeId: string, options?: { ifGone: boolean }) => Promise<boolean>> {
  const [guild, channels] = await Promise.all([bot.server(guildId), bot.channels(guildId)]);
  const seesAll =
    missingFrom(permissionsOf({ user: person, roles: person.roles }, guild), ["Administrator"]).length === 0;
  return async (placeId, { ifGone } = { ifGone: isAtLeast(person.level, "moderator") }) => {
    const place = channels.find(({ id }) => id === placeId) ?? await bot.cached.channel(placeId).catch(asDiscordError);
    if (place instanceof Error) return seesAll || (place.kind === "not_found" && ifGone);
    const governing = isThread(place) ? channels.find(({ id }) => id === place.parent_id) : place;
    const isShut = place.type === ChannelType.PrivateThread && place.id !== channelId;
    const held = governing ? permissionsOf({ user: person, roles: person.roles }, guild, governing) : 0n;
    return missingFrom(held, [...neededToRead(place), ...isShut ? ["ManageThreads" as const] : []]).length === 0;
  };
}
