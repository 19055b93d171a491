import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { type Nova, ownersZone } from "../../core/environment.ts";
import { asText } from "./words.ts";

/** For the owner: "#general in Acme". */
export async function placeName({ bot }: Nova, channelId: string): Promise<string> {
  const channel = await bot.cached.withShortTimeout.channel(channelId).catch(ignoreFailure);
  if (!channel?.guild_id) return channel ? "Your DM" : `Channel ${channelId}`;
  const guild = await bot.cached.withShortTimeout.server(channel.guild_id).catch(ignoreFailure);
  return `#${channel.name}${guild ? ` in ${guild.name}` : ""}`;
}

/** Each with the name of its channel. */
export function withPlaces<Item extends { channelId: string }>(
  nova: Nova,
  items: Item[],
): Promise<(Item & { place: string })[]> {
  return Promise.all(items.map(async (item) => ({ ...item, place: await placeName(nova, item.channelId) })));
}

/** For the owner, who may know the name of anything that the bot can see. */
export async function asOwnersText(nova: Nova, reply: string): Promise<string> {
  const { bot } = nova;
  const named = await Promise.all(
    Array.from(reply.matchAll(/<([@#])(\d+)>/g), async ([, sigil, id = ""]): Promise<[string, string][]> => {
      const asker = bot.cached.withShortTimeout;
      const name = await (sigil === "@"
        ? asker.user(id).then(({ username }) =>
          username
        )
        : asker.channel(id).then(({ name }) => name)).catch(ignoreFailure);
      return name ? [[id, name]] : [];
    }),
  );
  return asText(reply, new Map(named.flat()), ownersZone(nova));
}
