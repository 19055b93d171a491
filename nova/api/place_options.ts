import type { Guard } from "../../gateway/bot.ts";
import { Discord } from "../../gateway/discord.ts";
import { type Channel, isCategory } from "../../gateway/protocol/channel.ts";
import { Resolver } from "../../gateway/resolve/resolver.ts";
import type { Nova } from "../core/environment.ts";
import type { Invocation, Option, Suggestion } from "./command.ts";

/** Listing a server's channels costs a request. */
const MAX_SERVERS_SUGGESTED = 10;

/** `askerId` is whom "me" means. */
export function resolverOf({ accounts, bot, ownerId }: Nova, askerId: string = ownerId): Resolver {
  const guard: Guard = (_route, load) => load();
  return new Resolver(new Discord(accounts, bot.signal, Object.assign(guard, { askerId })));
}

/** Discord's own pickers offer nothing in a DM. */
export const GUILD_OPTION: Option = {
  name: "guild",
  description: "The server",
  suggest: async ({ nova }) => (await nova.bot.cached.servers()).map(({ id, name }) => ({ name, value: id })),
};

export function channelOption(description: string, accept = (one: Channel): boolean => !isCategory(one)): Option {
  return { name: "channel", description, suggest: (call) => suggestChannels(call, accept) };
}

async function suggestChannels(
  { nova: { bot }, fields, guildId, person }: Invocation,
  accept: (channel: Channel) => boolean,
): Promise<Suggestion[]> {
  // The bot sees channels that a member does not.
  if (person && !person.isOwner) return [];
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
