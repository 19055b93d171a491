import {
  type APIAttachment,
  type APIEmbed,
  type APIMessage,
  type APIPoll,
  AttachmentFlags,
  MessageFlags,
  MessageReferenceType,
  MessageType,
} from "discord-api-types/v10";
import { linkTo } from "../protocol/links.ts";
import { componentLines, fileNameOf } from "./components.ts";
import { isOrdinary, systemNotice } from "./system_notice.ts";

/** The fields that a message shares with the snapshot inside a forward. */
export type MessageContent =
  & Pick<APIMessage, "content" | "embeds" | "attachments">
  & Partial<Pick<APIMessage, "components" | "sticker_items" | "poll" | "flags">>;

/**
 * Renders all that a person would read in a message. Whatever is not its own text is in brackets. Mentions stay as
 * Discord's tags: `MentionNames` replaces them.
 */
export function messageText(message: APIMessage): string {
  const notice = systemNotice(message);
  const body = bodyLines(message);
  const caller = message.interaction_metadata?.user;
  const lead = [
    notice && `[${notice}]`,
    caller && `[for ${message.interaction ? `/${message.interaction.name}` : "a command"} by <@${caller.id}>]`,
  ];
  const reactions = message.reactions?.map(({ emoji, count }) => `${emojiText(emoji)}${count}`).join(" ");
  const marks = [
    message.edited_timestamp && "[edited]",
    message.pinned && "[pinned]",
    message.thread && `[thread: ${message.thread.name}]`,
    reactions && `[reactions ${reactions}]`,
  ];
  const starter = starterOf(message);
  const lines = [
    ...body,
    ...forwardLines(message),
    ...starter ? quoted([...bodyLines(starter), ...forwardLines(starter)]) : [],
  ];
  return [...lead, lines.join("\n"), ...marks].filter(Boolean).join(" ");
}

/** Whether Discord has withheld a message's content. Nobody can send an empty message, so an empty one was blanked. */
export function isBlank(message: APIMessage): boolean {
  return isOrdinary(message) && [message, ...forwardedBodies(message)].every((body) => bodyLines(body).length === 0);
}

/**
 * The ID of the message that this one replies to. Pin notices, crossposts and forwards refer to one without replying.
 */
export function repliedTo(message: APIMessage): string | undefined {
  const isReply = message.type === MessageType.Reply || message.type === MessageType.ContextMenuCommand;
  return isReply ? message.message_reference?.message_id : undefined;
}

export function forwardedBodies(message: APIMessage): MessageContent[] {
  return message.message_snapshots?.map((snapshot) => snapshot.message) ?? [];
}

export function isForward(message: APIMessage): boolean {
  return message.message_reference?.type === MessageReferenceType.Forward;
}

/** The message in the parent channel that a thread was started from. */
export function starterOf(message: APIMessage): APIMessage | undefined {
  return message.type === MessageType.ThreadStarterMessage ? message.referenced_message ?? undefined : undefined;
}

export function isVoiceMessage({ flags = 0 }: MessageContent): boolean {
  return Boolean(flags & MessageFlags.IsVoiceMessage);
}

/** A poll's answers. `votes` is null, not zero, when Discord has not counted. */
export function pollAnswers({ answers, results }: APIPoll): { text: string; votes: number | null }[] {
  return answers.map(({ answer_id, poll_media: { emoji, text } }) => ({
    text: [emoji && emojiText(emoji), text].filter(Boolean).join(" "),
    votes: results ? results.answer_counts.find(({ id }) => id === answer_id)?.count ?? 0 : null,
  }));
}

export function emojiText({ id, name }: { id?: string | null; name?: string | null }): string {
  return id ? `:${name ?? "deleted"}:` : name ?? "";
}

function bodyLines(body: MessageContent): string[] {
  return [
    body.content,
    ...body.embeds.map((embed) => embedText(embed, body.content)),
    ...componentLines(body.components),
    ...body.attachments.map((file) => attachmentText(file, isVoiceMessage(body))),
    ...body.sticker_items?.map(({ name }) => `[sticker ${name}]`) ?? [],
    body.poll ? pollText(body.poll) : "",
  ].filter(Boolean);
}

function quoted(lines: string[]): string[] {
  return lines.map((line) => line.replace(/^/gm, "> "));
}

function forwardLines(message: APIMessage): string[] {
  const { guild_id, channel_id = "", message_id } = message.message_reference ?? {};
  const source = guild_id ? ` from ${linkTo(guild_id, channel_id, message_id)}` : "";
  return forwardedBodies(message).flatMap((body) => [`[forwarded${source}]`, ...quoted(bodyLines(body))]);
}

function embedText(embed: APIEmbed, content: string): string {
  const { provider, author, title, url, description, fields = [], footer, timestamp } = embed;
  // A link preview's address is already in the text.
  const heading = [provider?.name, author?.name, title, url && !content.includes(url) && url];
  const media = (["image", "thumbnail", "video"] as const)
    .flatMap((kind) =>
      embed[kind]?.url ? [`[${kind} ${kind === "video" && !url ? embed[kind].url : fileNameOf(embed[kind].url)}]`] : []
    );
  const lines = [
    heading.filter(Boolean).join(" | "),
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    media.join(" "),
    [footer?.text, timestamp && `<t:${Math.floor(Date.parse(timestamp) / 1000)}>`].filter(Boolean).join(" | "),
  ];
  return `[embed] ${lines.filter(Boolean).join("\n")}`;
}

function attachmentText(file: APIAttachment, isVoice: boolean): string {
  const facts = [
    isVoice ? "voice message" : `file ${file.filename}`,
    file.title,
    Boolean((file.flags ?? 0) & AttachmentFlags.IsSpoiler) && "spoiler",
    file.duration_secs === undefined ? `${Math.ceil(file.size / 1000)} kB` : `${Math.round(file.duration_secs)} s`,
    `id ${file.id}`,
  ];
  return `[${facts.filter(Boolean).join(", ")}${file.description ? `: ${file.description}` : ""}]`;
}

function pollText(poll: APIPoll): string {
  const answers = pollAnswers(poll).map(({ text, votes }) => votes === null ? text : `${text} (${votes})`);
  const state = !poll.results ? ", votes unknown" : poll.results.is_finalized ? ", closed" : "";
  return `[poll${state}] ${poll.question.text ?? ""} ${answers.join(" | ")}`;
}
