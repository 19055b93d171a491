import { type APIMessage, EmbedType } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { splitMessage } from "../markdown/split.ts";
import { MESSAGE_LIMITS } from "../protocol/limits.ts";
import { composeEdit, type MessageDraft, type MessagePart, textOf } from "./compose.ts";

/** What to do with one part of a split message. */
export type EditStep =
  & { message: APIMessage }
  & ({ action: "edit"; edit: MessagePart } | { action: "keep" | "delete" });

/**
 * Spreads an edit over a split message's parts, oldest first. The text is split anew, and parts that it no longer
 * needs are deleted, unless they show something else. Embeds and buttons go beneath the last, as in a send.
 */
export function planSplitEdit(messages: APIMessage[], { embeds, components, ...draft }: MessageDraft): EditStep[] {
  const texts = draft.content === undefined ? undefined : splitMessage(textOf(draft));
  if (texts && texts.length > messages.length) {
    throw new UserError(
      `That text takes ${texts.length} messages of up to ${MESSAGE_LIMITS.content} characters, and an edit cannot ` +
        `add to the ${messages.length} that there are. Shorten it, or delete them and send it anew.`,
    );
  }
  const steps = messages.map((message, index): EditStep => {
    const beneath = index === messages.length - 1 ? { embeds, components } : {};
    const content = texts && (texts[index] ?? "");
    if (content === "" && !showsMoreThanText(message, beneath)) return { message, action: "delete" };
    const changesText = content !== undefined && content.trim() !== message.content;
    if (!changesText && !beneath.embeds && !beneath.components) return { message, action: "keep" };
    if (message.poll) throw new UserError(`Message ${message.id} has a poll, and Discord allows no edit of those.`);
    const { body } = composeEdit({ ...draft, ...beneath, content: undefined });
    return { message, action: "edit", edit: { body: { ...body, content } } };
  });
  if (steps.some(({ action }) => action !== "delete")) return steps;
  throw new UserError("That edit would leave nothing. discord_delete_message deletes a message.");
}

/**
 * Whether a message would still show something without its text. A link preview goes with its link, so does not count.
 */
function showsMoreThanText(message: APIMessage, edit: MessageDraft): boolean {
  const embeds = edit.embeds ?? message.embeds.filter(({ type }) => type === EmbedType.Rich);
  const lists = [embeds, edit.components ?? message.components, message.attachments, message.sticker_items];
  return message.poll !== undefined || lists.some((list) => list?.length);
}
