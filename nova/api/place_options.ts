import type { Guard } from "../../gateway/bot.ts";
import { Discord } from "../../gateway/discord.ts";
import { type Channel, isCategory } from "../../gateway/protocol/channel.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import type { CommandCall, CommandOption, Suggestion } from "./command.ts";
import type { FeatureContext } from "./context.ts";

/** Suggestions cover only this many servers, since listing each one's channels costs a request. */
const MAX_SERVERS_SUGGESTED = 10;

/** A resolver of names to IDs that may read everything. "me" resolves to `askerId`, by default the owner. */
export function resolverOf(
  { discord, owner, signal }: FeatureContext,
  askerId: string = owner.id,
  { isWrite = false } = {},
): Resolver {
  const guard: Guard = (_route, load) => load();
  return new Resolver(new Discord(discord.accounts, signal, Object.assign(guard, { askerId })), undefined, isWrite);
}

/** An option for a server. It has suggestions of its own, since Discord's pickers offer nothing in a DM. */
export const GUILD_OPTION: CommandOption = {
  name: "guild",
  description: "The server",
  suggest: async ({ context }) =>
    (await context.discord.bot.cached.servers()).map(({ id, name }) => ({ name, value: id })),
};

/** An option for a channel, which suggests those that `accept` passes. */
export function channelOption(
  description: string,
  accept = (one: Channel): boolean => !isCategory(one),
): CommandOption {
  return { name: "channel", description, suggest: (call) => suggestChannels(call, accept) };
}

async function suggestChannels(
  { context: { discord: { bot } }, fields, guildId, actor }: CommandCall,
  accept: (channel: Channel) => boolean,
): Promise<Suggestion[]> {
  // Only the owner gets suggestions, since the bot sees channels that a member does not.
  if (actor.kind !== "owner") return [];
  const wanted = fields.guild || guildId;
  const servers = (await bot.cached.servers()).filter(({ id, name }) => !wanted || [id, name].includes(`${wanted}`));
  const lists = await Promise.all(
    servers.slice(0, MAX_SERVERS_SUGGESTED).map(async (server) =>
      (await bot.cached.channels(server.id)).filter(accept)
        .map(({ id, name }) => ({ name: `#${name} (${server.name})`, value: id }))
    ),
  );
  return lists.flat();
}
