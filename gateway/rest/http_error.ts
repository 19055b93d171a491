import { RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { DiscordError, type FailureKind } from "../protocol/errors.ts";

const SEE_ACCESS = "discord_check_access shows what each bot can do there.";

const EXPLANATIONS: Partial<Record<number, [FailureKind, string]>> = {
  [Code.UnknownChannel]: ["not_found", "there is no such channel. discord_list_channels gives the IDs."],
  // Discord also returns this code for a server that the bot has not joined.
  [Code.UnknownGuild]: ["forbidden", "this bot is in no such server. discord_list_servers gives the IDs."],
  [Code.UnknownMessage]: ["not_found", "the message was deleted, or is not in that channel."],
  [Code.UnknownMember]: ["not_found", "that person is not in the server."],
  [Code.UnknownUser]: ["not_found", "there is no such user. discord_find_members finds people by name."],
  [Code.MissingAccess]: [
    "forbidden",
    `this bot has no access: it lacks View Channel there, or is not in that server. ${SEE_ACCESS}`,
  ],
  [Code.MissingPermissions]: ["forbidden", `this bot lacks a permission. ${SEE_ACCESS}`],
  [Code.UnknownRole]: ["not_found", "there is no such role. discord_list_roles gives the names."],
  [Code.UnknownEmoji]: ["rejected", "Discord knows no such emoji. discord_list_expressions gives the server's own."],
  [Code.InvalidStickerSent]: ["rejected", "a bot cannot send that sticker here. See discord_list_expressions."],
  [Code.CannotEditMessageAuthoredByAnotherUser]: ["forbidden", "this bot did not write it, and can edit only its own."],
  [Code.CannotReplyWithoutPermissionToReadMessageHistory]: ["forbidden", "a reply needs Read Message History there."],
  [Code.InvalidActionOnArchivedThread]: ["rejected", "the thread is closed. Reopen it with discord_update_thread."],
  [Code.ThreadLocked]: ["forbidden", "the thread is locked, and this bot lacks the permission Manage Threads there."],
  [Code.ThreadAlreadyCreatedForMessage]: ["rejected", "that message already has a thread, whose ID is the message's."],
  [Code.MaximumNumberOfPinsReachedForTheChannel]: ["rejected", "the channel has all the pins it can hold. Unpin one."],
  [Code.CannotExecuteActionOnSystemMessage]: ["rejected", "it is one of Discord's own notices."],
  [Code.MaximumNumberOfEmojisReached]: ["rejected", "the server's emoji slots are full. Delete one first."],
  [Code.RequestEntityTooLarge]: ["rejected", "the files are larger than that server allows."],
  [Code.CannotForwardMessageWithUnreadableContent]: [
    "forbidden",
    "a bot can forward only what it can read, which needs the Message Content intent.",
  ],
  [Code.TwoFactorAuthenticationIsRequired]: [
    "forbidden",
    "the server requires two-factor authentication of its moderators. The bot's owner has to turn it on.",
  ],
  // These may come as a 403, but no other bot is tried: it would be refused too, or would evade the server's filter.
  [Code.MaximumNumberOfReactionsReached]: ["rejected", "a message holds 20 different reactions. Use one that it has."],
  [Code.MessageWasBlockedByAutomaticModeration]: ["rejected", "the server's AutoMod blocked the text."],
  [Code.TitleWasBlockedByAutomaticModeration]: ["rejected", "the server's AutoMod blocked the title."],
  [Code.MessageBlockedByHarmfulLinksFilter]: ["rejected", "Discord takes a link in it to be harmful."],
};

export interface ErrorResponse {
  status: number;
  code?: number;
  /** Discord's own error message. */
  detail: string;
}

/** Explains an HTTP error. `action` completes "Cannot …". */
export function httpError({ status, code, detail }: ErrorResponse, action: string, accountId: string): DiscordError {
  // A 2xx response that cannot be parsed still means that the request took effect.
  const details = { status, code, accountId, mayHaveArrived: status < 300 };
  // An interaction's expired token is refused with a 401 too.
  if (status === 401 && code !== Code.InvalidWebhookToken) {
    const fix =
      'Reset the token on the Bot page of the Developer Portal, save the new one ("discord-nova setup" does that), ' +
      "and start again.";
    return new DiscordError(
      "unauthorized",
      `Discord rejected the token of the bot "${accountId}" (401). ${fix}`,
      details,
    );
  }
  if (status >= 500) {
    const message = `Cannot ${action}: Discord is having trouble (HTTP ${status}). Try again shortly.`;
    return new DiscordError("unreachable", message, { ...details, transient: true, mayHaveArrived: true });
  }
  if (/MESSAGE_REFERENCE_UNKNOWN_MESSAGE|REPLIES_UNKNOWN_MESSAGE/.test(detail)) {
    const message = `Cannot ${action}: the message that it refers to was deleted, or is not in that channel.`;
    return new DiscordError("not_found", message, details);
  }
  const byStatus = status === 403 ? "forbidden" : status === 404 ? "not_found" : "rejected";
  const [kind, why] = EXPLANATIONS[code ?? 0] ??
    [byStatus, `Discord answered ${status} (${detail.replaceAll("\n", "; ").slice(0, 500)}).`];
  return new DiscordError(kind, `Cannot ${action}: ${why}`, details);
}
