import type { Discord } from "../discord.ts";
import { listCandidates } from "../names/match.ts";
import { type Channel, channelLabel, isCategory, isThread } from "../protocol/channel.ts";
import { ServerView } from "../server_view.ts";

/**
 * Picks the bot that can read the most of the wanted channels, and warns of those that only other bots can read. One
 * bot must do the whole search, since offsets count what that bot can see.
 */
export async function chooseSearchBot(
  discord: Discord,
  guildId: string,
  channelIds: string[],
): Promise<{ accountId?: string; warnings: string[] }> {
  if (discord.bots().length === 1) return { warnings: [] };
  const view = await ServerView.load(discord, { guildId });
  const isWanted = (channel: Channel): boolean =>
    channelIds.length === 0 || channelIds.includes(channel.id) || channelIds.includes(channel.parent_id ?? "");
  const wanted = [...view.channels, ...view.threads].filter((one) => !isCategory(one) && isWanted(one));
  const reach = view.bots.filter((bot) => view.readsContent(bot))
    .map((bot) => ({ bot, channels: wanted.filter((channel) => view.readers(channel).includes(bot)) }))
    .sort((a, b) => b.channels.length - a.channels.length);
  const [best, ...others] = reach;
  const warnings = others.flatMap(({ bot, channels }) => {
    const only = channels.filter((channel) => !best?.channels.includes(channel))
      .sort((a, b) => Number(isThread(a)) - Number(isThread(b))).map(channelLabel);
    return only.length > 0
      ? [`Not searched: ${listCandidates(only)}. Search again with accountId "${bot.accountId}".`]
      : [];
  });
  const failed = view.failures.map(({ message }) =>
    `Channels that only another bot can see may be missing. ${message}`
  );
  // If no wanted channel is known to be readable, as with an archived thread, each bot is tried in turn.
  return { accountId: best?.channels.length ? best.bot.accountId : undefined, warnings: [...warnings, ...failed] };
}
