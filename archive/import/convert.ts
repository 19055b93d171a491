import {
  type APIAttachment,
  type APIEmbed,
  type APIMessage,
  type APIUser,
  EmbedType,
  MessageReferenceType,
  MessageType as Type,
  StickerFormatType,
} from "discord-api-types/v10";
import type { StoredMessage } from "../record.ts";
import type { People } from "./people.ts";
import {
  type ExportedBody,
  type ExportedEmbed,
  type ExportedMessage,
  type ExportedPerson,
  type ExportHeader,
  inUtc,
} from "./schema.ts";

/** The types that DiscordChatExporter writes by name. It writes any other as its number. */
const TYPES = new Map<unknown, Type>(Object.entries({
  Default: Type.Default,
  RecipientAdd: Type.RecipientAdd,
  RecipientRemove: Type.RecipientRemove,
  Call: Type.Call,
  ChannelNameChange: Type.ChannelNameChange,
  ChannelIconChange: Type.ChannelIconChange,
  ChannelPinnedMessage: Type.ChannelPinnedMessage,
  GuildMemberJoin: Type.UserJoin,
  ThreadCreated: Type.ThreadCreated,
  Reply: Type.Reply,
}));
const STICKER_FORMATS = ["Png", "Apng", "Lottie", "Gif"];
/** An export has no media types, and a search for `has: image` needs them. */
const MEDIA_KINDS = {
  image: /\.(png|jpe?g|gif|webp|avif|hei[cf])$/i,
  video: /\.(mp4|webm|mov|mkv)$/i,
  audio: /\.(ogg|opus|mp3|m4a|aac|wav|flac)$/i,
};

/** Turns an exported message into what Discord would have sent, as far as the export tells. */
export function toMessage(exported: ExportedMessage, header: ExportHeader, people: People): StoredMessage {
  const { id, author, mentions, reference, forwardedMessage: forward, interaction } = exported;
  const type = TYPES.get(exported.type) ?? (Number(exported.type) || Type.Default);
  const isForwardKept = forward && !people.forgottenMessageIds.has(reference?.messageId ?? "");
  // Named one by one, since V8 adds fields after a spread several times more slowly.
  const { timestamp, edited_timestamp, attachments, embeds, sticker_items } = bodyOf(exported, people);
  const message = {
    timestamp,
    edited_timestamp,
    attachments,
    embeds,
    sticker_items,
    id,
    channel_id: header.channel.id,
    type,
    content: people.tagListed(ownText(exported, type), mentions),
    author: userOf(author),
    mentions: mentions.map(userOf),
    pinned: exported.isPinned ?? false,
    reactions: exported.reactions.map(({ emoji: { id = null, name = null }, count }) => ({
      emoji: { id, name },
      count,
    })),
    message_reference: reference?.channelId && {
      type: forward || reference.type === "Forward" ? MessageReferenceType.Forward : MessageReferenceType.Default,
      message_id: reference.messageId ?? undefined,
      channel_id: reference.channelId,
      guild_id: reference.guildId ?? undefined,
    },
    message_snapshots: isForwardKept ? [{ message: { ...bodyOf(forward, people), mentions: [] } }] : undefined,
    interaction: interaction && { name: interaction.name },
    interaction_metadata: interaction && { user: userOf(interaction.user) },
    exported_at: header.exportedAt ?? new Date(0).toISOString(),
  };
  // It lacks only fields that the archive does not store.
  return message as unknown as StoredMessage;
}

/** For Discord's own notices the export has a sentence of its making, which may name someone. */
function ownText({ content = "" }: ExportedMessage, type: Type): string {
  if (type === Type.ChannelNameChange) return content.replace(/^Changed the channel name(: |\.$)/, "");
  return type >= Type.RecipientAdd && type <= Type.ThreadCreated ? "" : content;
}

function userOf({ id, name, nickname, isBot }: ExportedPerson): Partial<APIUser> {
  return { id, username: name, global_name: nickname === name ? undefined : nickname, bot: isBot || undefined };
}

function bodyOf(body: ExportedBody, people: People): Partial<APIMessage> {
  return {
    timestamp: inUtc(body.timestamp),
    edited_timestamp: body.timestampEdited ? inUtc(body.timestampEdited) : null,
    content: people.tagAny(body.content ?? ""),
    attachments: body.attachments.map(attachmentOf),
    embeds: body.embeds.map((embed) => embedOf(embed, people)),
    sticker_items: body.stickers.map(({ id, name, format = "" }) => (
      { id, name, format_type: STICKER_FORMATS.indexOf(format) + 1 || StickerFormatType.PNG }
    )),
  };
}

/** An export that was made with `--media` has paths on its maker's disk in place of addresses. */
const webAddress = (url = ""): string => /^https?:\/\//.test(url) ? url : "";

function attachmentOf({ id, url, fileName, fileSizeBytes }: ExportedBody["attachments"][number]): APIAttachment {
  const [kind, pattern] = Object.entries(MEDIA_KINDS).find(([, pattern]) => pattern.test(fileName)) ?? [];
  const subtype = pattern?.exec(fileName)?.[1]?.toLowerCase().replace("jpg", "jpeg");
  const address = webAddress(url);
  return {
    id,
    filename: fileName,
    size: fileSizeBytes,
    url: address,
    proxy_url: address,
    content_type: kind && `${kind}/${subtype}`,
  };
}

function embedOf(embed: ExportedEmbed, people: People): APIEmbed {
  const { title, description, url, color, author, footer, fields } = embed;
  const [image, thumbnail, video] = [embed.image, embed.thumbnail, embed.video].map((picture) => {
    const address = webAddress(picture?.canonicalUrl ?? picture?.url);
    return address ? { url: address } : undefined;
  });
  const isBarePicture = url && thumbnail && !title && !description;
  return {
    type: video ? EmbedType.Video : isBarePicture ? EmbedType.Image : EmbedType.Rich,
    title: title && people.tagAny(title),
    description: description && people.tagAny(description),
    url,
    timestamp: embed.timestamp ? inUtc(embed.timestamp) : undefined,
    color: parseInt(color?.slice(-6) ?? "", 16) || undefined,
    author: author?.name ? { name: author.name } : undefined,
    footer: footer?.text ? { text: footer.text } : undefined,
    fields: fields.map(({ name = "", value = "", isInline }) => (
      { name: people.tagAny(name), value: people.tagAny(value), inline: isInline ?? false }
    )),
    image,
    thumbnail,
    video,
  };
}
