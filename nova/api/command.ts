import type { APIAttachment, APIMessage } from "discord-api-types/v10";
import type { ModalField } from "../../gateway/send/interaction.ts";
import type { Scope } from "../../host/listener/scope.ts";
import { UserError } from "../../host/user_error.ts";
import { may, type Owner, type Person, type Requirement } from "./actor.ts";
import type { Audience } from "./audience.ts";
import type { FeatureContext } from "./context.ts";
import type { Button } from "./messenger.ts";

/**
 * How a command can be given. `text` is a typed `nova <name>`. `subcommand` is `/nova <name>`. `slash` is a slash
 * command of its own, and `server` is one that only community servers have. `tool` is `discord_nova_control`.
 * Any command but a `server` one can also be a button or a form of the dashboard.
 */
export type Surface = "text" | "subcommand" | "slash" | "server" | "tool";

export const USUAL_SURFACES: Surface[] = ["text", "subcommand", "tool"];

/** Where a command was given. The MCP tool can leave out the channel, to mean every server's conversations. */
export interface CommandPlace extends Partial<Audience> {
  /** Undefined where Nova is not listening. */
  scope?: Scope;
}

/** One use of a command, by someone who has been found to be allowed. */
export interface CommandInput extends CommandPlace {
  /** The ID of the message or interaction that gave it. */
  id: string;
  /** For a slash command in a community server, this has the person's standing there. */
  actor: Owner | Person;
  value: string;
  /** A slash command's options, or the MCP tool's other arguments. */
  fields: Record<string, unknown>;
  /** Whether an MCP client gave it, so that it may be a model's idea. */
  byTool?: boolean;
  /** The message that was replied to, whose button was pressed, or whose context menu was used. */
  about?: APIMessage;
  /** By ID, the files that were given to `Attachment` options. Such an option's value is its file's ID. */
  attachments?: Record<string, APIAttachment>;
  /** Whether `fields` came from the command's `modal`. */
  isFromModal?: boolean;
  /** Whether anyone but the actor will see the reply. */
  isPublic: boolean;
  /** Whether the reply is kept out of the channel's history, which anything with the bot's token can read. */
  isEphemeral?: boolean;
}

export interface CommandCall extends CommandInput {
  /** The context of the feature that the command belongs to. */
  context: FeatureContext;
}

export interface Reply {
  text: string;
  /** Whether nothing was done. Only a refusal with buttons need say so: any other is a thrown `UserError`. */
  failed?: boolean;
  /** With `failed`: Discord's answer was lost, so it may have been done all the same. */
  unknown?: boolean;
  /** More fields for the MCP tool's result. */
  data?: Record<string, unknown>;
  buttons?: Button[];
  /** Attached to the reply in Discord. The MCP tool and the dashboard get only the text. */
  file?: { name: string; text: string };
  /** A notification in the DM says the same, so a typed command or a button needs no reply. */
  isToldAnyway?: boolean;
  /** The effect shows at the message whose button was pressed, so a button needs no reply. A typed command gets one. */
  isSeenInPlace?: boolean;
  /** After a button, this text and these buttons replace those of its message, for everyone who can see that. */
  replacesPressed?: boolean;
  /** After a button, its message loses every button of this command, and keeps its text and its other buttons. */
  removesButtons?: boolean;
  /** Whether the button that was pressed can be pressed again. */
  keepsButton?: boolean;
  /** Reads the owner's next message there, such as "undo". If it gives a value, the command runs again with that. */
  readAnswer?(text: string): string | undefined;
}

/** One of a slash command's options. Its value arrives as text, whatever its type. */
export interface CommandOption {
  name: string;
  description: string;
  required?: boolean;
  type?: "User" | "Role" | "Channel" | "Integer" | "Boolean" | "Attachment";
  choices?: string[];
  suggest?(call: CommandCall): Promise<Suggestion[]> | Suggestion[];
}

/** Text fields that a person fills in. The command then runs with their values and `carried` as its `fields`. */
export interface CommandModal {
  title: string;
  fields: ModalField[];
  /** Short values such as IDs. With the command's name, they must fit in the 100 characters of a modal's ID. */
  carried?: Record<string, string | undefined>;
}

export type Suggestion = string | {
  name: string;
  value: string;
  /** Shown after the name, and not matched with what is typed. */
  detail?: string;
};

/** A message of the owner's that would otherwise go to the model, with what of Nova's it may be an answer to. */
export interface PlainMessage extends Audience, Pick<CommandInput, "id" | "actor"> {
  /** Its words, without a polite ending such as "pls" or an emoji. */
  text: string;
  /** Its words with that ending. */
  written: string;
  /** The message that it replies to. */
  about?: APIMessage;
  /** The ID of the request or notification whose message this one replies to. */
  repliesTo?: string;
  /** The same for the last thing that Nova said there. Undefined for a reply, or for more of an open request. */
  follows?: string;
}

/** A command, for typed text, slash commands, buttons, forms and the MCP tool. To refuse, throw a `UserError`. */
export interface Command extends Requirement {
  /** A name of several words, such as `code task new`, is typed without `nova` before it. */
  name: string;
  /** Another name that is accepted when typed. */
  alias?: string;
  description: string;
  /** The word after `nova help` that lists it. By default, its feature's topic. */
  topic?: string;
  surfaces: Surface[];
  /** For a `server` command, whether that server has it. By default, every community server does. */
  isOnIn?(guildId: string): boolean;
  /** For a command whose `run` decides by a server's settings who may, whether to list it for this person. */
  isListedFor?(person: Person): boolean;
  /** For a `server` command that is not only for staff, whether the dashboard may run it as it does theirs. */
  hasForm?: boolean;
  /** For a command that is typed without `nova`. The first group is its value. */
  typedAs?: RegExp;
  /** Takes plain words that are this command only in their context, such as "yes" after a proposal. Gives its value. */
  recognise?(message: PlainMessage): string | undefined;
  /** Whether `recognise` is also asked in a channel that a feature answers in place of Nova. */
  recognisesBeforeHandler?: boolean;
  /** Whether its buttons work for 30 days. Otherwise they expire after half an hour. */
  hasLastingButtons?: boolean;
  /** Set if it refuses a second run by itself. A press then never uses its button up, so a crash cannot waste one. */
  refusesRepeats?: boolean;
  /** Whether members can press its buttons too. Then `run` must decide what each may do. */
  hasMembersButtons?: boolean;
  /**
   * Whether anyone at all can use its slash command and its buttons, even outside a community server. There its actor
   * is a member of the level `anyone`, whose `guildId` is empty in a DM. It needs that `level`. Its buttons can be
   * pressed any number of times. Its `recognise` is also asked about the requests of members who may chat.
   */
  isForEveryone?: boolean;
  /** Its entry in a message's context menu, in up to 32 characters. It runs with that message as `about`. */
  menuLabel?: string;
  /** What that entry asks first, in a modal. The answer, which may be empty unless it is required, is the value. */
  menuQuestion?: { label: string; placeholder?: string; required?: boolean; maxLength?: number };
  /** For a `server` command, a modal to show in place of running. If it gives none, fails or is slow, `run` is called. */
  modal?(call: CommandCall): Promise<CommandModal | undefined> | CommandModal | undefined;
  /** What to type, if that is not `nova <name> [argument]`. */
  usage?: string;
  argument?: {
    name: string;
    required?: boolean;
    /** Typed text that does not match this is ordinary chat. By default a value is one word. */
    looksLike?: RegExp;
    /** Whether punctuation at the end is part of the value. */
    isFreeText?: boolean;
    /** Whether `@Nova <name>` is this command too. By default that is so only for a command with no argument. */
    worksAfterMention?: boolean;
    suggest?: CommandOption["suggest"];
  };
  /** The slash command's options, in place of `argument`. */
  options?: CommandOption[];
  /** Whether it also works where Nova is not listening. */
  anywhere?: boolean;
  run(call: CommandCall): Promise<Reply> | Reply;
}

/** The commands of the core and of every feature that is on. */
export interface Commands {
  /** Those with that surface. By default, all but the `server` ones. */
  list(surface?: Surface): Command[];
  /** The `server` commands that a server has. */
  inServer(guildId: string | undefined): Command[];
  /** If that names a command of a feature that is off, how to turn it on. */
  whyOff(name: string, surface?: Surface): string | undefined;
  /** Runs one of those for an actor whom the caller has found to be allowed. It never throws. */
  run(command: Command, input: CommandInput): Promise<Reply>;
}

/** The slash commands that a person can use in their server, by the same decision that lets a command run. */
export function slashCommandsFor(commands: Commands, person: Person): Command[] {
  return [...commands.inServer(person.guildId), ...commands.list("slash")]
    .filter((command) => may(person, command) && (command.isListedFor?.(person) ?? true));
}

/** Whether a command belongs to a group, as `code stop` belongs to `code`. */
export const isGrouped = (name: string): boolean => name.includes(" ");
export const typedName = (name: string): string => isGrouped(name) ? name : `nova ${name}`;

export function usageOf({ name, usage, argument }: Command): string {
  return usage ??
    `${typedName(name)}${!argument ? "" : argument.required ? ` <${argument.name}>` : ` [${argument.name}]`}`;
}

export function listCommands(commands: Command[]): string {
  return commands.map((command) => `- \`${usageOf(command)}\` ${command.description}`).join("\n");
}

export function optionsOf({ options, argument, description }: Command): CommandOption[] {
  return options ?? (argument ? [{ ...argument, description }] : []);
}

export function assertDirect(
  { guildId, channelId }: CommandPlace,
  otherwise = "That works only in your DM with me.",
): void {
  if (guildId || !channelId) throw new UserError(otherwise);
}

export function requireScope({ scope }: CommandPlace): Scope {
  if (!scope) throw new UserError("I am not listening here. `nova status` shows where I am.");
  return scope;
}

/** For a command that acts on one conversation, in a place where Nova listens. */
export function requireAudience(place: CommandPlace): Audience {
  const { channelId, guildId } = place;
  if (!channelId) throw new UserError("That needs one conversation: give channelId.");
  requireScope(place);
  return { channelId, guildId };
}
