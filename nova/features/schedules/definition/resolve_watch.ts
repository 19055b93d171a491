import { assertReadable } from "../../../../gateway/access.ts";
import { Discord } from "../../../../gateway/discord.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { resolverOf } from "../../../api/place_options.ts";
import type { WrittenWatch } from "./payloads.ts";
import type { Watch } from "./schedule.ts";

/** Turns a watch's names into IDs, and checks that its channels can be read. An alert's watch has a `type`. */
export async function resolveWatch(
  { guildId: named, query, authorIds, channelIds, type }: WrittenWatch & { type?: "discord" },
  context: FeatureContext,
): Promise<Watch> {
  const isWholeServer = !query && authorIds.length + channelIds.length === 0;
  if (isWholeServer && type) {
    throw new UserError("Say what to watch: words (query), people (authorIds) or channels (channelIds).");
  }
  const resolve = resolverOf(context);
  const discord = new Discord(context.discord.accounts, context.signal);
  const server = named && await resolve.server(named);
  const channels = await Promise.all(channelIds.map(async (reference) => {
    const place = await resolve.channel(reference, server, () => true);
    return discord.route(place, async (bot) => {
      const channel = await bot.channel(place.channelId);
      await assertReadable(bot, channel);
      return channel;
    });
  }));
  const guildId = server ?? channels[0]?.guild_id ?? await resolve.server();
  if (channels.some((one) => one.guild_id !== guildId)) throw new UserError("The channels must all be in one server.");
  const { name } = await discord.route({ guildId }, (bot) => bot.cached.server(guildId));
  if (isWholeServer) return { guildId, query, authorIds, channelIds, serverName: name };
  const unique = [...new Set(channels.map(({ id }) => id))];
  return { guildId, query, authorIds: await resolve.userIds(authorIds, guildId), channelIds: unique };
}
