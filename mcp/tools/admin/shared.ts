// The arguments, lookups and result fields that the admin tools have in common.
import { Routes } from "discord-api-types/v10";
import { type BotMembership, membershipOf } from "../../../gateway/access.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { type Channel, channelLabel, isCategory, isThread } from "../../../gateway/protocol/channel.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Call, Result } from "../../api/tool.ts";
import * as arg from "../../input/arguments.ts";
import * as write from "../../writing/arguments.ts";

export const creating = { guildId: arg.guildId, reason: write.reason };
export const changing = { ...creating, dryRun: arg.defaultFalse };

/**
 * Runs `work` after the client's earlier changes to that server. Each reads a state and writes it back, so two parallel
 * calls would otherwise lose a tag or a permission.
 */
export function queueForServer(
  findServer: () => Promise<string>,
  { sendQueue }: Call,
  work: (guildId: string) => Promise<Result>,
): Promise<Result> {
  // No channel's queue is taken by this: only a very old server shares its ID with a channel.
  return sendQueue.add(
    async () => ({ place: { channelId: await findServer() } }),
    ({ place }) => work(place.channelId),
  );
}

/** Other tools cache names for a few minutes, and would go on finding a channel or a role by its old one. */
export function forgetCached({ discord }: Call, guildId: string, channelIds: string[] = []): void {
  const routes = [Routes.guild(guildId), Routes.guildChannels(guildId), ...channelIds.map((id) => Routes.channel(id))];
  for (const { account } of discord.bots()) for (const route of routes) account.cache.delete(route);
}

/** Runs a change to a server, as it is once the earlier changes are made. */
export function changeServer(
  findServer: () => Promise<string>,
  call: Call,
  work: (bot: Bot, own: BotMembership) => Promise<Result>,
): Promise<Result> {
  return queueForServer(findServer, call, (guildId) =>
    call.discord.routeWrite({ guildId }, async (bot) => ({
      accountId: bot.accountId,
      guildId,
      ...await work(bot, await membershipOf(bot, guildId)),
    })).finally(() => forgetCached(call, guildId)));
}

/** Runs a change to a channel or category, as it is now. */
export function changeChannel(
  input: { channelId: string; guildId?: string },
  call: Call,
  work: (bot: Bot, own: BotMembership, channel: Channel) => Promise<Result>,
): Promise<Result> {
  let channelId = "";
  const findServer = async (): Promise<string> => {
    const named = input.guildId && await call.resolve.server(input.guildId);
    const place = await call.resolve.channel(input.channelId, named, channelOrCategory(input.channelId));
    channelId = place.channelId;
    const channel = await call.discord.route(place, (bot) => bot.cached.channel(channelId));
    if (!channel.guild_id) throw new UserError("That is a DM, and not a server's channel.");
    if (place.guildId && place.guildId !== channel.guild_id) {
      throw new UserError(`${channelLabel(channel)} is in another server than the one that was given.`);
    }
    if (!isThread(channel)) return channel.guild_id;
    throw new UserError(
      `${channelLabel(channel)} is a thread. Give its channel, or change the thread with discord_update_thread.`,
    );
  };
  return changeServer(findServer, call, async (bot, own) => {
    try {
      return await work(bot, own, await bot.channel(channelId));
    } finally {
      forgetCached(call, own.guild.id, [channelId]);
    }
  });
}

/** A category often shares its name with a channel, so a name with "#" is never a category. */
function channelOrCategory(reference: string): (channel: Channel) => boolean {
  return (channel) => !isThread(channel) && !(reference.startsWith("#") && isCategory(channel));
}

/** Finds one of a server's `channels` by ID, link or name. */
export async function findAmong(
  channels: Channel[],
  reference: string,
  guildId: string,
  { resolve }: Call,
  accept: (channel: Channel) => boolean,
): Promise<Channel> {
  const { channelId } = await resolve.channel(reference, guildId, accept);
  const channel = channels.find(({ id }) => id === channelId);
  if (channel) return channel;
  throw new UserError(`This bot sees no channel ${channelId} in that server. discord_list_channels gives the IDs.`);
}

export async function findCategory(
  channels: Channel[],
  reference: string,
  guildId: string,
  call: Call,
): Promise<Channel> {
  const channel = await findAmong(channels, reference, guildId, call, isCategory);
  if (isCategory(channel)) return channel;
  throw new UserError(`parentId must be a category, and ${channelLabel(channel)} is not one.`);
}

export function channelName(channel: Channel): string {
  return isCategory(channel) ? `${channel.name}` : `#${channel.name}`;
}

/** The result's account of an edit: each field that differs between two views, with its value before and after. */
export function changesView(before: Result, after: Result, dryRun: boolean): Result {
  const changes = Object.keys({ ...before, ...after })
    .map((key) => [key, { before: before[key] ?? null, after: after[key] ?? null }] as const)
    .filter(([, change]) => JSON.stringify(change.before) !== JSON.stringify(change.after));
  return {
    dryRun: dryRun || undefined,
    changes: Object.fromEntries(changes),
    unchanged: changes.length === 0 || undefined,
  };
}

export function assertAtMostOne(input: Result, ...keys: string[]): void {
  const given = keys.filter((key) => input[key]);
  if (given.length > 1) throw new UserError(`Give only one of ${given.join(" and ")}.`);
}
