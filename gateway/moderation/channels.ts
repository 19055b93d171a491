import { ChannelType, RESTJSONErrorCodes as Code, Routes } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { assertAllowed, explainingRefusal } from "../access.ts";
import type { Bot } from "../bot.ts";
import { type Channel, channelLabel, holdsThreads, isCategory, isForum, isThread } from "../protocol/channel.ts";
import { ignoreCode } from "../protocol/errors.ts";
import type { Permission } from "../protocol/permissions.ts";

export const MAX_SLOWMODE_SECONDS = 21_600;

export function neededToManage(channel: Channel): Permission {
  return isThread(channel) ? "ManageThreads" : "ManageChannels";
}

export async function setSlowmode(bot: Bot, channel: Channel, seconds: number, reason: string): Promise<void> {
  if (isCategory(channel) || channel.type === ChannelType.GuildAnnouncement) {
    throw new UserError(`Discord has no slowmode for ${channelLabel(channel)}, or any channel of its kind.`);
  }
  if (seconds > MAX_SLOWMODE_SECONDS) throw new UserError("Slowmode can be 6 hours at most.");
  await manage(bot, channel, "set the slowmode of", reason, { rate_limit_per_user: seconds });
}

/** Sets a channel's topic. An empty string removes it. */
export async function setTopic(bot: Bot, channel: Channel, topic: string, reason: string): Promise<void> {
  if (!holdsThreads(channel)) {
    throw new UserError(`Only text channels and forums have a topic, and ${channelLabel(channel)} is neither.`);
  }
  const max = isForum(channel) ? 4096 : 1024;
  if (topic.length > max) throw new UserError(`A topic there holds ${max} characters, and this has ${topic.length}.`);
  await manage(bot, channel, "set the topic of", reason, { topic: topic || null });
}

export async function deleteChannel(bot: Bot, channel: Channel, reason: string): Promise<void> {
  await manage(bot, channel, "delete", reason).catch(ignoreCode(Code.UnknownChannel));
}

/** Updates the channel with `body` or, if there is no `body`, deletes it. */
async function manage(bot: Bot, channel: Channel, verb: string, reason: string, body?: object): Promise<void> {
  const needed = [neededToManage(channel)];
  await assertAllowed(bot, channel, needed, verb);
  const action = `${verb} ${channelLabel(channel)}`;
  await bot.write({ method: body ? "PATCH" : "DELETE", route: Routes.channel(channel.id), body, reason, action })
    .catch(explainingRefusal(bot, channel, needed, verb));
}
