import type { Bot } from "../../../../gateway/bot.ts";
import { uploadLimit } from "../../../../gateway/protocol/limits.ts";
import { compose } from "../../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../../gateway/send/send.ts";
import type { Audience } from "../../../api/audience.ts";

/** Throws unless Nova can post a file there, so that nothing is paid for in vain. */
export async function assertCanDeliver(bot: Bot, { channelId, guildId }: Audience): Promise<void> {
  if (!guildId) return;
  const parts = compose({ content: "…", files: [{ name: "file", data: new Uint8Array(1) }] });
  await assertCanSend(bot, await bot.cached.channel(channelId), parts);
}

export async function maxFileBytesIn(bot: Bot, { guildId }: Audience): Promise<number> {
  return uploadLimit(guildId ? await bot.cached.server(guildId) : undefined);
}
