import {
  AllowedMentionsTypes,
  type APIAllowedMentions,
  type APIButtonComponent,
  type APIEmbed,
  type APIMessageTopLevelComponent,
  ComponentType,
  MessageFlags,
  MessageReferenceType,
  type RESTAPIPoll,
  type RESTPostAPIChannelMessageJSONBody as MessageBody,
} from "discord-api-types/v10";
import { formatBytes } from "../../host/read_limited.ts";
import { UserError } from "../../host/user_error.ts";
import { toDiscordMarkdown } from "../markdown/convert.ts";
import { type Mention, tagMentions, withEveryMention } from "../markdown/mentions.ts";
import { splitMessage } from "../markdown/split.ts";
import { MESSAGE_LIMITS } from "../protocol/limits.ts";
import type { Upload } from "../rest/request.ts";

export const MAX_PARTS = 24;

export interface Pings {
  /** `true` lets every user, role and @everyone mention ping. A list lets only those users ping. */
  mentions?: boolean | string[];
  repliedUser?: boolean;
}

/** A message to send, of any length, in ordinary Markdown. */
export interface MessageDraft {
  content?: string;
  embeds?: APIEmbed[];
  components?: APIMessageTopLevelComponent[];
  stickerIds?: string[];
  poll?: RESTAPIPoll;
  files?: Upload[];
  replyTo?: string;
  pings?: Pings;
  /** People and roles to ping, whatever `pings` says. */
  mentioned?: Mention[];
}

/** One message within Discord's limits. */
export interface MessagePart {
  body: MessageBody;
  files?: Upload[];
}

export type MessageParts = [MessagePart, ...MessagePart[]];

/** Splits a draft into parts. The first part carries the reply, and the last the embeds, buttons, files and poll. */
export function compose(draft: MessageDraft): MessageParts {
  const { content = "", embeds, components, stickerIds, poll, files, replyTo, pings, mentioned = [] } = draft;
  if (!content.trim() && !poll && ![embeds, components, stickerIds, files].some((list) => list?.length)) {
    throw new UserError("The message is empty. Give content, or something else to send.");
  }
  checkEmbeds(embeds);
  checkFiles(files);
  const [first = "", ...others] = splitMessage(withEveryMention(textOf(draft), mentioned));
  if (others.length >= MAX_PARTS) {
    throw new UserError(
      `That would take ${others.length + 1} messages, over the limit of ${MAX_PARTS}. Send it as a file.`,
    );
  }
  const part = (text: string, index: number): MessagePart => {
    const reply = index === 0 && replyTo;
    const body: MessageBody = {
      content: text || undefined,
      allowed_mentions: allowedMentions({ ...pings, repliedUser: Boolean(reply && pings?.repliedUser) }, mentioned),
      message_reference: reply ? { message_id: reply, fail_if_not_exists: true } : undefined,
    };
    if (index < others.length) return { body };
    const attachments = files?.map(({ name, description }, id) => ({
      id,
      filename: name,
      ...description && { description },
    }));
    return {
      body: { ...body, embeds, components, sticker_ids: stickerIds as MessageBody["sticker_ids"], poll, attachments },
      files,
    };
  };
  return [part(first, 0), ...others.map((text, index) => part(text, index + 1))];
}

export function composeForward(source: { guildId?: string; channelId: string; messageId: string }): MessageParts {
  const { guildId: guild_id, channelId: channel_id, messageId: message_id } = source;
  const message_reference = { type: MessageReferenceType.Forward, guild_id, channel_id, message_id };
  return [{ body: { message_reference, allowed_mentions: allowedMentions() } }];
}

/** A voice message is one audio file, and may hold nothing else. */
export function composeVoiceMessage(voice: { ogg: Uint8Array; seconds: number; waveform: string }): MessagePart {
  const name = "voice-message.ogg";
  return {
    body: {
      flags: MessageFlags.IsVoiceMessage,
      attachments: [{ id: 0, filename: name, duration_secs: voice.seconds, waveform: voice.waveform }],
      allowed_mentions: allowedMentions(),
    },
    files: [{ name, data: voice.ogg, contentType: "audio/ogg" }],
  };
}

/** Builds an edit, which must fit in one message. Fields that the draft omits stay as they are. */
export function composeEdit(draft: MessageDraft): MessagePart {
  const { content, embeds, components, pings, mentioned } = draft;
  const text = content && textOf(draft);
  if (text && text.length > MESSAGE_LIMITS.content) {
    throw new UserError(
      `An edited message holds ${MESSAGE_LIMITS.content} characters, and this takes ${text.length}. ` +
        "Shorten it, or send the rest as a new message. If it was sent in parts, give all their partIds.",
    );
  }
  checkEmbeds(embeds);
  return { body: { content: text, embeds, components, allowed_mentions: allowedMentions(pings, mentioned) } };
}

/** Converts a draft's text to Discord's Markdown and tags, without splitting it. */
export function textOf({ content = "", mentioned = [] }: MessageDraft): string {
  return toDiscordMarkdown(tagMentions(content, mentioned));
}

export function inRows(buttons: APIButtonComponent[]): APIMessageTopLevelComponent[] {
  const rows = Map.groupBy(buttons, (_, index) => Math.floor(index / MESSAGE_LIMITS.buttonsInRow));
  return [...rows.values()].map((components) => ({ type: ComponentType.ActionRow, components }));
}

/** Builds `allowed_mentions`. Without that field everything pings, and an edit does not inherit it from the send. */
function allowedMentions(
  { mentions = false, repliedUser = false }: Pings = {},
  mentioned: Mention[] = [],
): APIAllowedMentions {
  // Discord refuses a list of users or roles when that whole kind is also allowed.
  if (mentions === true) return { parse: Object.values(AllowedMentionsTypes), replied_user: repliedUser };
  const listOf = (kind: Mention["kind"], given: string[] = []): string[] | undefined => {
    const ids = new Set([...given, ...mentioned.filter((one) => one.kind === kind).map(({ id }) => id)]);
    return ids.size > 0 ? [...ids] : undefined;
  };
  return { parse: [], users: listOf("users", mentions || []), roles: listOf("roles"), replied_user: repliedUser };
}

function checkEmbeds(embeds: APIEmbed[] = []): void {
  const { length } = embeds.flatMap(({ title, description, author, footer, fields = [] }) => [
    title,
    description,
    author?.name,
    footer?.text,
    ...fields.flatMap(({ name, value }) => [name, value]),
  ]).join("");
  if (length <= MESSAGE_LIMITS.embedText) return;
  throw new UserError(`A message's embeds hold ${MESSAGE_LIMITS.embedText} characters in all; these have ${length}.`);
}

function checkFiles(files: Upload[] = []): void {
  const total = files.reduce((sum, { data }) => sum + data.length, 0);
  if (total <= MESSAGE_LIMITS.allFilesBytes) return;
  throw new UserError(
    `A message's files may take ${formatBytes(MESSAGE_LIMITS.allFilesBytes)} in all, and these take ` +
      `${formatBytes(total)}. Send them in separate messages.`,
  );
}
