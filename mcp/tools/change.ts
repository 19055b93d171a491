import * as z from "zod";
import type { Bot } from "../../gateway/bot.ts";
import type { Channel } from "../../gateway/channel.ts";
import { unicodeEmoji } from "../../gateway/emoji.ts";
import { sameName } from "../../gateway/name_match.ts";
import { addReaction as react, deleteOwnMessage, editMessage as edit } from "../../gateway/send/change.ts";
import { composeEdit } from "../../gateway/send/compose.ts";
import { UserError } from "../../host/user_error.ts";
import * as arg from "../arguments.ts";
import { KEEPS_EMPTY } from "../read_arguments.ts";
import { defineTool } from "../tool.ts";
import * as write from "../writing/arguments.ts";
import { ownMessageView } from "../writing/receipts.ts";
import { changeIn } from "../writing/sending.ts";

export const editMessage = defineTool({
  name: "discord_edit_message",
  toolset: "send",
  description: "Edit the bot's own message. What is omitted stays.",
  input: z.strictObject({
    ...arg.source,
    ...write.editable,
    content: write.editable.content.meta(KEEPS_EMPTY),
    allowMentions: arg.off,
  }),
  effect: "replaces",
  async run(input, call) {
    if (!(input.content !== undefined || input.embeds || input.buttons)) {
      throw new UserError("Give content, embeds or buttons.");
    }
    const part = composeEdit({ ...await write.draftOf(input, call), pings: write.pingsOf(input) });
    const place = await arg.locateMessage(input, call);
    return changeIn(place, call, async (bot, channel) => ({
      accountId: bot.accountId,
      message: ownMessageView(await edit(bot, channel, place.messageId, part), channel, call),
    }));
  },
});

export const deleteMessage = defineTool({
  name: "discord_delete_message",
  toolset: "send",
  description: "Delete the bot's own message.",
  input: z.strictObject(arg.source),
  effect: "replaces",
  async run(input, call) {
    const { messageId, ...place } = await arg.locateMessage(input, call);
    return changeIn(place, call, async (bot, channel) => {
      await deleteOwnMessage(bot, channel, messageId);
      return { accountId: bot.accountId, channelId: channel.id, messageId, deleted: true };
    });
  },
});

export const addReaction = defineTool({
  name: "discord_add_reaction",
  toolset: "send",
  description: "React to a message with a Unicode emoji or a server's :name:.",
  input: z.strictObject({ ...arg.source, emoji: z.string().trim().min(1).max(100) }),
  effect: "ensures",
  async run(input, call) {
    const { messageId, ...place } = await arg.locateMessage(input, call);
    return changeIn(place, call, async (bot, channel) => {
      await react(bot, channel, messageId, await findEmoji(input.emoji, bot, channel));
      return { accountId: bot.accountId, channelId: channel.id, messageId, emoji: input.emoji, reacted: true };
    });
  },
});

async function findEmoji(written: string, bot: Bot, { guild_id }: Channel): Promise<string> {
  const tagged = /^(?:<a?:)?(\w{2,32}:\d{17,20})>?$/.exec(written)?.[1];
  const given = unicodeEmoji(written) ?? tagged;
  if (given) return given;

  const name = /^:?(\w{2,32}):?$/.exec(written)?.[1];
  const [own, another] = name && guild_id
    ? (await bot.server(guild_id)).emojis.filter((one) => sameName(one.name, name))
    : [];
  if (own && !another) return `${own.name}:${own.id}`;
  throw new UserError(
    "emoji must be one Unicode emoji such as 👍, or a server's own, as discord_list_expressions gives it.",
  );
}
