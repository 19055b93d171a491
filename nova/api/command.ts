import type { APIMessage } from "discord-api-types/v10";
import type { ServerSettings } from "../../host/community_settings.ts";
import type { Scope } from "../../host/listener/scope.ts";
import { UserError } from "../../host/user_error.ts";
import type { Person, Requirement } from "./actor.ts";
import type { Conversation } from "../core/chat/conversation.ts";
import type { Job } from "../core/turns/turn.ts";
import type { Button } from "../core/messaging/buttons.ts";
import { type Listening, scopeOf } from "../core/access/admission.ts";
import type { Parts } from "../core/runtime/parts.ts";

/** Where a command was given. Only the MCP tool can name every server's conversation at once, by giving no channel. */
export interface Where {
  scope?: Scope;
  channelId?: string;
  guildId?: string;
}

export interface Invocation extends Parts, Where {
  value: string;
  /** A slash command's options, or the MCP tool's other arguments. */
  fields: Record<string, unknown>;
  /** Who gave it, for a slash command in a community server. Otherwise it is the owner. */
  person?: Person;
  /** An MCP client gave it, so it may be a model's idea. */
  byTool?: boolean;
  /** The ID of the message or interaction that gave it. */
  id: string;
  /** The message that was replied to, or whose button was pressed. */
  about?: APIMessage;
  /** Whether anyone but the owner will see the reply. */
  isPublic: boolean;
  /** Everyone's requests in that place. */
  jobs: Job[];
  /** The owner's conversations in that place. */
  conversations: Conversation[];
}

export interface Reply {
  text: string;
  /** For the MCP tool, beside the text. */
  data?: Record<string, unknown>;
  buttons?: Button[];
  /** The DM is told anyway, so a typed command needs no reply. */
  isToldAnyway?: boolean;
}

/** One of a slash command's options. Its value arrives as text, whatever its type. */
export interface Option {
  name: string;
  description: string;
  required?: boolean;
  type?: "User" | "Role" | "Channel" | "Integer" | "Boolean";
  choices?: string[];
  suggest?(call: Invocation): Promise<Suggestion[]> | Suggestion[];
}

export type Suggestion = string | { name: string; value: string };

/** One row of the table that serves text, slash commands, buttons and the MCP tool. A refusal is a `UserError`. */
export interface Command extends Requirement {
  /** One of several words, such as `code task new`, stands for itself: no `nova` goes before it. */
  name: string;
  /** Also accepted when typed. */
  alias?: string;
  description: string;
  /**
   * `text` is `nova <name>`, `slash` is `/nova <name>`, `own` is a slash command of its own, and `server` is one that
   * only community servers have. All but those can be a button.
   */
  ways: ("text" | "slash" | "tool" | "own" | "server")[];
  /** By default, in every community server. */
  isOnIn?(settings: ServerSettings, guildId: string): boolean;
  /** For one that is typed without `nova`. The first group is its value. */
  typedAs?: RegExp;
  /** What to type, if that is not `nova <name> [argument]`. */
  usage?: string;
  argument?: {
    name: string;
    required?: boolean;
    /** Typed text that does not look like this is ordinary chat. By default a value is one word. */
    looksLike?: RegExp;
    /** Its punctuation is part of it. */
    isFreeText?: boolean;
    /** A mention may stand for "nova", because `looksLike` is too narrow to match a question. */
    worksAfterMention?: boolean;
    suggest?: Option["suggest"];
  };
  /** For the slash command, in place of `argument`. */
  options?: Option[];
  /** It works where Nova is not listening, too. */
  anywhere?: boolean;
  /** Why it is switched off. It is not offered then, but Discord may still have it from before. */
  off?: string;
  run(call: Invocation): Promise<Reply> | Reply;
}

export const EVERY_WAY: Command["ways"] = ["text", "slash", "tool"];

export const isInFamily = (name: string): boolean => name.includes(" ");
export const typedName = (name: string): string => isInFamily(name) ? name : `nova ${name}`;

export function usageOf({ name, usage, argument }: Command): string {
  return usage ??
    `${typedName(name)}${!argument ? "" : argument.required ? ` <${argument.name}>` : ` [${argument.name}]`}`;
}

export function optionsOf({ options, argument, description }: Command): Option[] {
  return options ?? (argument ? [{ ...argument, description }] : []);
}

export function assertDirect({ guildId, channelId }: Where, otherwise = "That works only in your DM with me."): void {
  if (guildId || !channelId) throw new UserError(otherwise);
}

/** Whether a channel is the one that a command was given in or, if it names none, in the command's scope. */
export function isIn(
  where: Where,
  { channelId, guildId }: { channelId: string; guildId?: string },
  listening: Listening,
): boolean {
  return where.channelId ? channelId === where.channelId : scopeOf(channelId, guildId, listening) === where.scope;
}

export function inScope({ scope, channelId }: Where): { scope: Scope; key: string } {
  if (!scope) throw new UserError("I am not listening here. `nova status` shows where I am.");
  return { scope, key: channelId ?? scope.place };
}

export function inOneConversation(
  { scope, channelId, guildId }: Where,
): { scope: Scope; channelId: string; guildId?: string } {
  if (!channelId) throw new UserError("That needs one conversation: give channelId.");
  return { scope: inScope({ scope }).scope, channelId, guildId };
}
