import type { APIGuild, APIRole } from "discord-api-types/v10";
import { type Channel, isCategory } from "../../../gateway/protocol/channel.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { missingFrom, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { may } from "../../api/actor.ts";
import type { Command } from "../../api/command.ts";
import { commandsIn } from "../../core/commands/registry.ts";
import type { ServerVisit } from "../../api/dashboard.ts";
import { asText, peopleIn } from "./words.ts";

/** Each costs a request, and a person past these shows as their ID. */
const MAX_LOOKUPS = 30;

/** A server as this visitor would see it in Discord. */
export interface Surroundings {
  guild: APIGuild;
  /** In the order of Discord's sidebar. */
  channels: Channel[];
  /** The highest first, without @everyone. */
  roles: APIRole[];
}

export async function surroundingsOf({ nova: { bot }, guildId, person }: ServerVisit): Promise<Surroundings> {
  const [guild, all] = await Promise.all([bot.server(guildId), bot.channels(guildId)]);
  const isSeen = (channel: Channel): boolean =>
    person.isOwner ||
    missingFrom(permissionsOf({ user: person, roles: person.roles }, guild, channel), ["ViewChannel"]).length === 0;
  const groupOf = (channel: Channel): Channel | undefined =>
    isCategory(channel) ? channel : all.find(({ id }) => id === channel.parent_id);
  const rank = (one: Channel): number[] => [groupOf(one)?.position ?? -1, Number(!isCategory(one)), one.position ?? 0];
  const ranked = all.filter(isSeen).map((channel) => ({ channel, rank: rank(channel) }));
  return {
    guild,
    channels: ranked.sort((a, b) => a.rank.map((value, index) => value - (b.rank[index] ?? 0)).find(Boolean) ?? 0).map((
      { channel },
    ) => channel),
    roles: guild.roles.filter(({ id }) => id !== guildId).sort((a, b) => b.position - a.position),
  };
}

/** By ID. */
export async function usernames({ nova: { bot } }: ServerVisit, userIds: string[]): Promise<Map<string, string>> {
  const users = await Promise.all(
    [...new Set(userIds)].slice(0, MAX_LOOKUPS).map((id) => bot.cached.withShortTimeout.user(id).catch(ignoreFailure)),
  );
  return new Map(users.flatMap((user) => user ? [[user.id, user.username]] : []));
}

/** Gives the way to turn these replies into text, which names no channel that is hidden from the visitor. */
export async function readerFor(visit: ServerVisit, replies: string[]): Promise<(reply: string) => string> {
  const [{ channels, roles }, people] = await Promise.all([
    surroundingsOf(visit),
    usernames(visit, replies.flatMap(peopleIn)),
  ]);
  const names = new Map([...people, ...[...channels, ...roles].map(({ id, name }) => [id, name ?? ""] as const)]);
  return (reply) => asText(reply, names);
}

/** The command, if this visitor could give it in Discord. */
export function commandFor({ nova, guildId, person }: ServerVisit, name: string | undefined): Command | undefined {
  return commandsIn(nova, guildId).find((command) => command.name === name && may(person, command));
}
