import { type APIMessage, MessageFlags } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import type { Channel } from "../../../gateway/protocol/channel.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { randomNonce } from "../../../gateway/send/nonce.ts";
import { assertCanSend, send } from "../../../gateway/send/send.ts";
import { UserError } from "../../../host/user_error.ts";

/**
 * Posts without the messenger, whose outbox is for Nova's own notices with a stable ID. This serves a moderator's own
 * words, batches of log lines and goodbyes. It pings nobody, and gives the first message.
 */
export async function post(
  bot: Bot,
  channel: Channel,
  content: string,
  { nonce = randomNonce(), previews = false } = {},
): Promise<APIMessage> {
  const flags = previews ? undefined : MessageFlags.SuppressEmbeds;
  const parts = compose({ content }).map(({ body }) => ({ body: { ...body, flags } }));
  await assertCanSend(bot, channel, parts);
  const { sent: [first], failure } = await send(bot, channel, parts, nonce);
  if (failure || !first) throw failure;
  return first.message;
}

/** The channel that a setting names. It must be in that server, so that nothing is posted in another. */
export async function settingsChannel(bot: Bot, guildId: string, channelId: string): Promise<Channel> {
  const channel = await bot.cached.channel(channelId);
  if (channel.guild_id !== guildId) throw new UserError(`Channel ${channelId} is not in this server.`);
  return channel;
}
