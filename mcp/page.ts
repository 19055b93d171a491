import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../gateway/bot.ts";
import { type Channel, channelLabel } from "../gateway/channel.ts";
import { DiscordError } from "../gateway/errors.ts";
import type { Cursor } from "../gateway/history.ts";
import { intentWarning } from "../gateway/intents.ts";
import type { Place } from "../gateway/resolver.ts";
import { compareIds, oldestFirst } from "../gateway/snowflake.ts";
import { UserError } from "../host/user_error.ts";
import { showImages } from "./images.ts";
import { fitList } from "./results/size.ts";
import type { Call, Result } from "./tool.ts";
import { Presenter } from "./views/presenter.ts";

/** Does some work in a channel, with a bot that can: if there is one, a bot that can see what messages say. */
export async function inChannel<Outcome>(
  place: Place,
  { discord }: Call,
  work: (bot: Bot, channel: Channel) => Promise<Outcome>,
): Promise<Outcome> {
  let passedOver: string | undefined;
  return await discord.route(place, async (bot) => {
    const channel = await openChannel(bot, place);
    const [intentOff] = discord.bots().length > 1 && await contentWarnings(bot, channel) || [];
    if (!intentOff) return work(bot, channel);
    passedOver ??= bot.accountId;
    throw new DiscordError("forbidden", intentOff, { accountId: bot.accountId });
  }).catch((error) => {
    if (!passedOver || !(error instanceof DiscordError && error.details.failures)) throw error;
    return discord.route({ ...place, accountId: passedOver }, async (bot) => work(bot, await openChannel(bot, place)));
  });
}

export async function openChannel(bot: Bot, { guildId, channelId }: Place): Promise<Channel> {
  const channel = await bot.channel(channelId);
  if (!guildId || guildId === channel.guild_id) return channel;
  throw new UserError(`Channel ${channelId} is not in server ${guildId}. Correct or omit the server.`);
}

export async function contentWarnings(bot: Bot, channel: Channel): Promise<string[] | undefined> {
  // The intent does not apply to the bot's own DMs.
  const warning = channel.guild_id && await intentWarning(bot, "Message Content");
  return warning ? [warning] : undefined;
}

export interface PageOptions {
  bot: Bot;
  channel: Channel;
  cursor: Cursor;
  /** Consecutive, oldest first. */
  messages: APIMessage[] | Promise<APIMessage[]>;
  includeImages: boolean;
  maxImages?: number;
  /** The result's own fields, for the messages that fit. */
  describe(kept: APIMessage[], presenter: Presenter): Result;
}

/** A run of history that fits the result's size, cut at the end farthest from its cursor so that paging has no gap. */
export async function presentPage(options: PageOptions, call: Call): Promise<Result> {
  const { bot, channel, cursor, describe } = options;
  const [messages, warnings] = await Promise.all([options.messages, contentWarnings(bot, channel)]);
  const presenter = await Presenter.load(bot, channel.guild_id, messages, call);
  const nearestFirst = byDistance(messages, cursor);
  const onward = cursor.around
    ? "before: cursors.oldest, or after: cursors.newest"
    : cursor.after
    ? "after: cursors.newest"
    : "before: cursors.oldest";
  const nextStep = `Stopped at the size limit. Go on in ${channelLabel(channel)} with ${onward}.`;

  let shown: APIMessage[] = [];
  const fit = (extra: Result): Result =>
    fitList({ available: messages.length, field: presenter.field, nextStep }, call.maxBytes, (count) => {
      shown = nearestFirst.slice(0, count);
      const kept = oldestFirst(shown);
      const cursors = { oldest: kept[0]?.id ?? null, newest: kept.at(-1)?.id ?? null };
      return { ...describe(kept, presenter), warnings, ...presenter.list(kept), cursors, ...extra };
    });
  const withoutImages = fit({ imageWarnings: [] });
  return options.includeImages ? fit(await showImages(shown, options.maxImages, call)) : withoutImages;
}

function byDistance(messages: APIMessage[], { after, around }: Cursor): APIMessage[] {
  if (!around) return after ? messages : messages.toReversed();
  const centre = messages.filter(({ id }) => compareIds(id, around) < 0).length;
  return [...messages.entries()].sort(([a], [b]) => Math.abs(a - centre) - Math.abs(b - centre)).map(([, one]) => one);
}
