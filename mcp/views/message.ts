import type { APIAttachment, APIEmbed, APIMessage } from "discord-api-types/v10";
import { linkTo } from "../../gateway/protocol/links.ts";
import { componentLines } from "../../gateway/text/components.ts";
import {
  emojiText,
  forwardedBodies,
  isForward,
  isVoiceMessage,
  type MessageContent,
  pollAnswers,
  repliedTo,
} from "../../gateway/text/message_text.ts";
import type { MentionNames } from "../../gateway/text/names.ts";
import type { Result } from "../api/tool.ts";
import { authorView } from "./people.ts";

/**
 * Renders a message in the `json` format. `content` is Discord's own; `text` is all that a person would read, if that
 * differs.
 */
export function messageView(message: APIMessage, guildId: string | undefined, names: MentionNames): Result {
  const { id, channel_id: channelId, author, message_reference: reference, poll } = message;
  const text = names.read(message);
  return {
    id,
    guildId: guildId ?? null,
    channelId,
    url: guildId ? linkTo(guildId, channelId, id) : null,
    author: authorView(author),
    authorId: author.id,
    bot: author.bot ?? false,
    webhook: message.webhook_id ? true : undefined,
    type: message.type,
    timestamp: message.timestamp,
    editedTimestamp: message.edited_timestamp,
    pinned: message.pinned || undefined,
    replyTo: repliedTo(message) ?? null,
    ...bodyView(message),
    text: text === message.content ? undefined : text,
    poll: poll && {
      question: poll.question.text,
      answers: pollAnswers(poll),
      expiresAt: poll.expiry,
      closed: poll.results?.is_finalized ?? null,
    },
    reactions: unlessEmpty(message.reactions?.map(({ emoji, count }) => ({ emoji: emojiText(emoji), count }))),
    forwardedFrom: isForward(message)
      ? { guildId: reference?.guild_id ?? null, channelId: reference?.channel_id, messageId: reference?.message_id }
      : undefined,
    forwarded: unlessEmpty(forwardedBodies(message).map(bodyView)),
  };
}

export function unlessEmpty<Item>(list: Item[] | undefined): Item[] | undefined {
  return list?.length ? list : undefined;
}

function bodyView(body: MessageContent): Result {
  return {
    content: body.content,
    attachments: body.attachments.map(attachmentView),
    embeds: body.embeds.map(embedView),
    components: unlessEmpty(componentLines(body.components)),
    stickers: unlessEmpty(
      body.sticker_items?.map(({ id, name, format_type }) => ({ id, name, formatType: format_type })),
    ),
    voiceMessage: isVoiceMessage(body) || undefined,
  };
}

function attachmentView(file: APIAttachment): Result {
  return {
    id: file.id,
    name: file.filename,
    description: file.description ?? null,
    type: file.content_type ?? null,
    size: file.size,
    width: file.width ?? null,
    height: file.height ?? null,
    url: file.url,
    proxyUrl: file.proxy_url,
    title: file.title,
    durationSeconds: file.duration_secs,
  };
}

function embedView(embed: APIEmbed): Result {
  return {
    type: embed.type ?? null,
    title: embed.title ?? null,
    description: embed.description ?? null,
    url: embed.url ?? null,
    imageUrl: embed.image?.url ?? null,
    thumbnailUrl: embed.thumbnail?.url ?? null,
    videoUrl: embed.video?.url,
    provider: embed.provider?.name,
    author: embed.author?.name,
    fields: unlessEmpty(embed.fields?.map(({ name, value }) => ({ name, value }))),
    footer: embed.footer?.text,
    timestamp: embed.timestamp,
  };
}
