import type { APIGuild, APIRole } from "discord-api-types/v10";
import { type Channel, isCategory } from "../../../gateway/protocol/channel.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { missingFrom, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import type { ServerPageRequest } from "../dashboard.ts";
import { asText, peopleIn } from "./text.ts";

/** Each username costs a request. Anyone past this many is shown by their ID. */
const MAX_LOOKUPS = 30;

/** A server as the signed-in person would see it in Discord. */
export interface VisibleServer {
  guild: APIGuild;
  /** In the order of Discord's sidebar. */
  channels: Channel[];
  /** The highest first, without @everyone. */
  roles: APIRole[];
}

export async function visibleServerOf(
  { context: { discord: { bot } }, guildId, person }: ServerPageRequest,
): Promise<VisibleServer> {
  const [guild, all] = await Promise.all([bot.server(guildId), bot.channels(guildId)]);
  const isSeen = (channel: Channel): boolean =>
    person.kind === "owner" ||
    missingFrom(permissionsOf({ user: person, roles: person.roles }, guild, channel), ["ViewChannel"]).length === 0;
  const groupOf = (channel: Channel): Channel | undefined =>
    isCategory(channel) ? channel : all.find(({ id }) => id === channel.parent_id);
  const rank = (one: Channel): number[] => [groupOf(one)?.position ?? -1, Number(!isCategory(one)), one.position ?? 0];
  const ranked = all.filter(isSeen).map((channel) => ({ channel, rank: rank(channel) }));
  return {
    guild,
    channels: ranked.sort((a, b) => compareRanks(a.rank, b.rank)).map(({ channel }) => channel),
    roles: guild.roles.filter(({ id }) => id !== guildId).sort((a, b) => b.position - a.position),
  };
}

function compareRanks(a: number[], b: number[]): number {
  return a.map((value, index) => value - (b[index] ?? 0)).find(Boolean) ?? 0;
}

/** The usernames of those people, by ID. */
export async function usernames(
  { context: { discord: { bot } } }: ServerPageRequest,
  userIds: string[],
): Promise<Map<string, string>> {
  const users = await Promise.all(
    [...new Set(userIds)].slice(0, MAX_LOOKUPS).map((id) => bot.cached.withShortTimeout.user(id).catch(ignoreFailure)),
  );
  return new Map(users.flatMap((user) => user ? [[user.id, user.username]] : []));
}

/** Gives a function that turns any of these replies into plain text. It names no channel hidden from the person. */
export async function replyFormatterFor(
  request: ServerPageRequest,
  replies: string[],
): Promise<(reply: string) => string> {
  const [{ channels, roles }, people] = await Promise.all([
    visibleServerOf(request),
    usernames(request, replies.flatMap(peopleIn)),
  ]);
  const names = new Map([...people, ...[...channels, ...roles].map(({ id, name }) => [id, name ?? ""] as const)]);
  return (reply) => asText(reply, names);
}
