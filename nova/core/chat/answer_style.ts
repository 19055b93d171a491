import { withOwnEmoji } from "../../../gateway/markdown/emoji.ts";
import { compareIds } from "../../../gateway/protocol/snowflake.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import { isOwner } from "../../api/actor.ts";
import { messagesOf, type TurnRequest } from "../../api/turns.ts";
import type { Outbox } from "../messaging/outbox.ts";
import type { AnswerStyle } from "../output/answer_messages.ts";
import type { Background } from "./background.ts";
import type { Conversation } from "./conversation.ts";

/** How an answer looks in its channel: whether it is a reply, which emoji it can use, and which links get a preview. */
export function answerStyle(
  outbox: Outbox,
  request: TurnRequest,
  conversation: Conversation,
  background?: Background,
): AnswerStyle {
  const { channelId, guildId } = request.audience;
  const { channel = { id: channelId, type: 0 }, guild, recent } = background ?? {};
  const messages = messagesOf(request);
  const last = messages.at(-1);
  const isBuried = (lastId: string): boolean =>
    [conversation.latestMessageId, ...recent?.map(({ id }) => id) ?? []]
      .some((id) => id && compareIds(id, lastId) > 0 && outbox.kindOf(id) !== "aside");
  return {
    channel,
    replyTo() {
      // A reply needs the permission to read history, which `recent` shows that the bot has.
      if (!guildId || !recent || last?.channel_id !== channelId) return undefined;
      const isAmbiguous = !isOwner(request.actor) || messages.length > 1 || messages.some(repliedTo);
      return isAmbiguous || isBuried(last.id) ? last.id : undefined;
    },
    polish: (text) => withOwnEmoji(text, guild?.emojis),
    mayPreview: (text) => conversation.exposure.mayPreview(text),
  };
}
