import type { APIMessage } from "discord-api-types/v10";
import * as z from "zod";
import type { Bot } from "../../gateway/bot.ts";
import { unicodeEmoji } from "../../gateway/markdown/emoji.ts";
import { sameName } from "../../gateway/names/match.ts";
import type { Channel } from "../../gateway/protocol/channel.ts";
import { asDiscordError } from "../../gateway/protocol/errors.ts";
import type { ChannelLocation } from "../../gateway/resolve/resolver.ts";
import {
  addReaction as react,
  deleteMessage as remove,
  editMessage as edit,
  readOwnMessages,
} from "../../gateway/send/change.ts";
import { composeEdit, MAX_PARTS, type MessageDraft } from "../../gateway/send/compose.ts";
import { type EditStep, planSplitEdit } from "../../gateway/send/split_edit.ts";
import { UserError } from "../../host/user_error.ts";
import { type Call, defineTool, type Result } from "../api/tool.ts";
import * as arg from "../input/arguments.ts";
import { KEEPS_EMPTY } from "../input/read_arguments.ts";
import { FailureWithResult } from "../results/failure.ts";
import * as write from "../writing/arguments.ts";
import { ownMessageView } from "../writing/receipts.ts";
import { changeIn } from "../writing/sending.ts";

const partIds = z.array(arg.messageId).max(MAX_PARTS).default([]);

export const editMessage = defineTool({
  name: "discord_edit_message",
  toolset: "send",
  description: "Edit the bot's own message. What is omitted stays.",
  input: z.strictObject({
    ...arg.source,
    partIds: partIds.describe("All parts of a split message; content is then the whole text"),
    ...write.editable,
    content: write.editable.content.describe('"" removes the text').meta(KEEPS_EMPTY),
    allowMentions: write.allowMentions,
  }),
  effect: "replaces",
  async run(input, call) {
    if (!(input.content !== undefined || input.embeds || input.buttons)) {
      throw new UserError("Give content, embeds or buttons.");
    }
    const { place, ids } = await locateParts(input, call);
    const draft = { ...await write.draftOf(input, call, place), pings: write.pingsOf(input) };
    // A single message is not read first, so it can be edited without Read Message History.
    const single = ids.length === 1 && composeEdit(draft);
    return changeIn(place, call, async (bot, channel) => {
      const messages = single
        ? [await edit(bot, channel, place.messageId, single)]
        : await editParts(bot, channel, ids, draft, call);
      const [first] = messages.map((message) => ownMessageView(message, channel, call));
      return {
        accountId: bot.accountId,
        message: first,
        partIds: single ? undefined : messages.map(({ id }) => id),
        ...partsLeftOut(ids, "were not edited", call),
      };
    });
  },
});

export const deleteMessage = defineTool({
  name: "discord_delete_message",
  toolset: "send",
  description: "Delete the bot's own message.",
  input: z.strictObject({ ...arg.source, partIds: partIds.describe("All parts of a split message") }),
  effect: "replaces",
  async run(input, call) {
    const { place, ids } = await locateParts(input, call);
    return changeIn(place, call, async (bot, channel) => {
      const messages = await readOwnMessages(bot, channel, ids, "delete");
      const leftOut = partsLeftOut(ids, "are still there", call);
      await applySteps(bot, channel, messages.map((message) => ({ message, action: "delete" })), call);
      const deletedIds = messages.map(({ id }) => id);
      const notFoundIds = ids.filter((id) => !deletedIds.includes(id));
      return {
        accountId: bot.accountId,
        channelId: channel.id,
        messageId: place.messageId,
        deleted: true,
        deletedIds: ids.length > 1 ? deletedIds : undefined,
        notFoundIds: notFoundIds.length > 0 ? notFoundIds : undefined,
        ...leftOut,
      };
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

/** Resolves the message or parts to change. With `partIds`, the caller need name only the channel. */
async function locateParts(
  { partIds, ...source }: arg.LocationInput & { partIds: string[] },
  call: Call,
): Promise<{ place: ChannelLocation & { messageId: string }; ids: string[] }> {
  const [first] = partIds;
  const place = first
    ? await arg.locate(source, call).then((found) => ({ ...found, messageId: found.messageId ?? first }))
    : await arg.locateMessage(source, call);
  return { place, ids: [...new Set([place.messageId, ...partIds])] };
}

async function editParts(
  bot: Bot,
  channel: Channel,
  ids: string[],
  draft: MessageDraft,
  call: Call,
): Promise<APIMessage[]> {
  return applySteps(bot, channel, planSplitEdit(await readOwnMessages(bot, channel, ids, "edit"), draft), call);
}

/** Edits or deletes each part, and returns the messages that remain. */
async function applySteps(bot: Bot, channel: Channel, steps: EditStep[], call: Call): Promise<APIMessage[]> {
  const remaining: APIMessage[] = [];
  for (const [done, step] of steps.entries()) {
    try {
      if (step.action === "delete") {
        await remove(bot, channel, step.message);
        call.splitMessages.forget(step.message.id);
      } else {
        remaining.push(step.action === "edit" ? await edit(bot, channel, step.message.id, step.edit) : step.message);
      }
    } catch (error) {
      if (done === 0) throw error;
      const remark = `Only the first ${done} of ${steps.length} parts are done. Repeat the call to finish.`;
      throw new FailureWithResult(asDiscordError(error), {}, remark);
    }
  }
  return remaining;
}

function partsLeftOut(ids: string[], state: string, { splitMessages }: Call): Result {
  const otherPartIds = splitMessages.otherParts(ids);
  if (otherPartIds.length === 0) return {};
  return { otherPartIds, warning: `This message was split, and its other parts ${state}. partIds reaches them.` };
}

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
