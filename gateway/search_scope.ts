import { assertReadable } from "./access.ts";
import type { Bot } from "./bot.ts";
import { type Channel, channelLabel, isForum } from "./channel.ts";
import { DiscordError, keepFailure } from "./errors.ts";
import { postsOf } from "./threads.ts";

export const MAX_CHANNELS_SEARCHED = 500;
const MAX_POSTS_NAMED = 200;
const MAX_WARNINGS = 10;

/** The channels to hand to Discord's search. Left to itself, it would pass off those it cannot read as having no match. */
export async function searchScope(
  bot: Bot,
  { guildId, channelIds: named = [], includeNsfw }: { guildId: string; channelIds?: string[]; includeNsfw?: boolean },
): Promise<{ channelIds: string[]; warnings: string[] }> {
  if (named.length === 0) return { channelIds: [], warnings: [] };
  const listed = new Map((await bot.cached.channels(guildId)).map((channel) => [channel.id, channel]));
  const expanded = named.flatMap((id) => {
    const children = [...listed.values()].filter(({ parent_id }) => parent_id === id);
    return children.length > 0 ? children.map((child) => child.id) : [id];
  });
  const wanted = [...new Set(expanded)];
  const leftOut = wanted.splice(MAX_CHANNELS_SEARCHED).length;
  const check = async (id: string): Promise<Channel> => {
    const channel = listed.get(id) ?? await bot.cached.channel(id);
    if (channel.guild_id !== guildId) throw new DiscordError("rejected", `Channel ${id} is not in server ${guildId}.`);
    await assertReadable(bot.cached, channel).catch(async () => assertReadable(bot, await bot.channel(id)));
    if (includeNsfw || !(channel.nsfw || listed.get(channel.parent_id ?? "")?.nsfw)) return channel;
    throw new DiscordError("rejected", `${channelLabel(channel)} is age-restricted, so it needs includeNsfw.`);
  };
  const outcomes = await Promise.all(wanted.map((id) => check(id).catch(keepFailure)));
  const failures = outcomes.filter((outcome) => outcome instanceof DiscordError);
  const readable = outcomes.filter((outcome): outcome is Channel => !(outcome instanceof DiscordError));
  if (readable.length === 0) throw failures[0];

  const channelIds = readable.map(({ id }) => id);
  const warnings = failures.map(({ message }) => `Not searched. ${message}`);
  if (leftOut > 0) {
    warnings.unshift(`Discord searches ${MAX_CHANNELS_SEARCHED} channels at once, which left out ${leftOut}.`);
  }
  // Discord does not document that a forum stands for its posts, and it has no messages of its own.
  for (const forum of readable.filter(isForum)) {
    const { posts, complete } = await postsOf(
      bot,
      forum,
      Math.min(MAX_POSTS_NAMED, MAX_CHANNELS_SEARCHED - channelIds.length),
    );
    channelIds.push(...posts.map(({ id }) => id));
    if (!complete) {
      warnings.push(`Only the latest ${posts.length} posts of ${channelLabel(forum)} are sure to be searched.`);
    }
  }
  const more = warnings.splice(MAX_WARNINGS).length;
  return {
    channelIds,
    warnings: more > 0 ? [...warnings, `${more} more channels were not searched whole.`] : warnings,
  };
}
