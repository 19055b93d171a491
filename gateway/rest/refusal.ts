import { RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { DiscordError, type Failure } from "../errors.ts";

const SEE_ACCESS = "discord_check_access shows what each bot can do there.";

const EXPLANATIONS: Partial<Record<number, [Failure, string]>> = {
  [Code.UnknownChannel]: ["not_found", "there is no such channel. discord_list_channels gives the IDs."],
  // Discord also says this of a server that the bot has not joined.
  [Code.UnknownGuild]: ["forbidden", "this bot is in no such server. discord_list_servers gives the IDs."],
  [Code.UnknownMessage]: ["not_found", "the message was deleted, or is not in that channel."],
  [Code.UnknownMember]: ["not_found", "that person is not in the server."],
  [Code.UnknownUser]: ["not_found", "there is no such user. discord_find_members finds people by name."],
  [Code.MissingAccess]: ["forbidden", `this bot has no access. ${SEE_ACCESS}`],
  [Code.MissingPermissions]: ["forbidden", `this bot lacks a permission. ${SEE_ACCESS}`],
};

export interface Refusal {
  status: number;
  code?: number;
  /** Discord's own words. */
  said: string;
}

/** Explains an HTTP error. `action` completes "Cannot …". */
export function refusalError({ status, code, said }: Refusal, action: string, accountId: string): DiscordError {
  const details = { status, code, accountId };
  if (status === 401) {
    const fix = "Reset the token on the Bot page of the Developer Portal, save the new one, and restart this server.";
    return new DiscordError(
      "unauthorized",
      `Discord rejected the token of the bot "${accountId}" (401). ${fix}`,
      details,
    );
  }
  if (status >= 500) {
    const message = `Cannot ${action}: Discord is having trouble (HTTP ${status}). Try again shortly.`;
    return new DiscordError("unreachable", message, { ...details, transient: true });
  }
  const byStatus = status === 403 ? "forbidden" : status === 404 ? "not_found" : "rejected";
  const [kind, why] = EXPLANATIONS[code ?? 0] ??
    [byStatus, `Discord answered ${status} (${said.replaceAll("\n", "; ").slice(0, 500)}).`];
  return new DiscordError(kind, `Cannot ${action}: ${why}`, details);
}
