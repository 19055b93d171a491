import { repliedTo } from "../../../gateway/text/message_text.ts";
import type { Heard } from "../../api/turns.ts";
import { say } from "../messaging/notices.ts";
import type { Parts } from "../runtime/parts.ts";
import { type Command, isInFamily, optionsOf, type Reply } from "../../api/command.ts";
import { isSlipOf } from "../../api/nearest.ts";
import { commandsOf, noSuchCommand, perform } from "./registry.ts";

export type Typed = { command: Command; value: string; fields?: Record<string, string> } | { mistyped: string };

/** What people put after a command without meaning more by it. */
const POLITE_ENDING = /(?:[\s,.!…\p{Extended_Pictographic}\ufe0f]|\s(?:it|now|please)\b)+$/iu;
/** Far more than any command but one with free text needs. */
const MAX_VALUE_LENGTH = 200;

/** Gives `undefined` for ordinary chat, such as a sentence that merely starts with "nova". */
export function parseCommand(text: string, table: Command[], { isForNova }: { isForNova: boolean }): Typed | undefined {
  const [, slash, named] = /^(\/?)nova[,:.]?\s+([^]+)$/i.exec(text) ??
    (/^\/nova$/i.test(text) ? ["", "/", "help"] : []);
  // With no "nova" in front, "remember: lunch at one" may be meant for a colleague.
  for (const command of isForNova || named ? table : []) {
    const match = command.typedAs?.exec(named ?? text);
    if (match) return { command, value: match[1]?.trim() ?? "" };
  }
  const inFamily = parseInFamily(named ?? text, table);
  if (inFamily) return inFamily;
  const [, written = "", rest = ""] = /^(\S+)\s*([^]*)$/.exec(named ?? "") ?? [];
  const name = written.toLowerCase().replace(/[.,:!?…]+$/, "");
  const typable = table.filter(({ ways, name }) => ways.includes("text") && !isInFamily(name));
  const command = typable.find((one) => one.name === name || one.alias === name);
  const value = valueIn(rest, command);
  const withOptions = command && parseOptions(rest, command);
  if (withOptions) return withOptions;
  if (command) return takes(command, value) || slash ? { command, value: command.argument ? value : "" } : undefined;
  const isSlip = typable.some((one) => isSlipOf(name, one.name) && takes(one, value) && !/\s/.test(value));
  return slash || isSlip ? { mistyped: name } : undefined;
}

/** "code stop" is a command, and "code stop words out of the index" is not. */
function parseInFamily(text: string, table: Command[]): Typed | undefined {
  const commands = table.filter(({ ways, name }) => ways.includes("text") && isInFamily(name));
  for (const command of commands) {
    const words = command.name.split(" ").map(RegExp.escape).join("\\s+");
    const [found, slash, rest = ""] = new RegExp(`^(/?)${words}[.,:!…]*(?:\\s+([^]*))?$`, "i").exec(text) ?? [];
    const value = valueIn(rest, command);
    // Those whose options are all optional read them themselves, among other words.
    const withOptions = found && (command.options?.some(({ required }) => required) ?? true) &&
      parseOptions(rest, command);
    if (withOptions) return withOptions;
    if (found && (slash || takes(command, value))) return { command, value: command.argument ? value : "" };
  }
  return parseSlipInFamily(text, commands);
}

/** Otherwise "code stpo" would wait, as a request, behind the very turn that it was meant to stop. */
function parseSlipInFamily(text: string, commands: Command[]): Typed | undefined {
  if (text.length > MAX_VALUE_LENGTH) return undefined;
  const [family, ...words] = text.replace(POLITE_ENDING, "").toLowerCase().replace(/^\//, "").split(/\s+/);
  const members = commands.filter(({ name }) => name.startsWith(`${family} `));
  const hasSlash = text.startsWith("/") && members.length > 0;
  if (words.length === 0) {
    const help = members.find(({ name }) => name === `${family} help`);
    return hasSlash && help ? { command: help, value: "" } : undefined;
  }
  const written = words.join(" ");
  const group = `${family} ${written.replace(/s$/, "")} `;
  if (members.some(({ name }) => name.startsWith(group))) return { mistyped: group };
  // A value may follow only two words, since "code modal dialog" is a request.
  const forms = words.length === 3 ? [written, words.slice(0, 2).join(" ")] : [written];
  const meant = members.find(({ name }) => forms.some((form) => isSlipOf(form, name.replace(/^\S+ /, ""))));
  return meant || hasSlash ? { mistyped: meant?.name ?? `${family} ${written}` } : undefined;
}

/** A slash command that was pasted, or typed without picking it, arrives as text: `content:tea when:9am`. */
function parseOptions(rest: string, command: Command): Typed | undefined {
  const names = optionsOf(command).map(({ name }) => RegExp.escape(name)).join("|");
  const [before, ...pairs] = rest.split(new RegExp(`(?:^|\\s)(${names}):`, "i"));
  if (!names || before || pairs.length === 0) return undefined;
  const fields = Object.fromEntries(
    pairs.flatMap((name, index) => index % 2 ? [] : [[name.toLowerCase(), pairs[index + 1]?.trim() ?? ""]]),
  );
  if (optionsOf(command).some(({ name, required }) => required && !fields[name])) return undefined;
  return { command, fields, value: command.options ? "" : Object.values(fields)[0] ?? "" };
}

function valueIn(rest: string, command?: Command): string {
  return command?.argument?.isFreeText || rest.length > MAX_VALUE_LENGTH
    ? rest
    : ` ${rest}`.replace(POLITE_ENDING, "").replace(/^ ["“'‘`](.*)["”'’`]$/, "$1").trim();
}

function takes({ argument }: Command, value: string): boolean {
  return !value || (argument !== undefined && (argument.looksLike ?? /^\S*[^\s?]$/).test(value));
}

/** A mention stands for "nova" only before a command with no free value, since "@Nova why?" is a question. */
function parseAfterMention(text: string, table: Command[]): Typed | undefined {
  const typed = parseCommand(`nova ${text}`, table, { isForNova: true });
  return typed && "command" in typed && (!typed.command.argument || typed.command.argument.worksAfterMention)
    ? typed
    : undefined;
}

/** If the owner's message is a command, runs it, once. False if it is not one. */
export function claimCommand(message: Heard, isForNova: boolean, parts: Parts): boolean {
  const { nova, listening: { selfId, ownRoles } } = parts;
  const { id, channel_id: channelId, guild_id: guildId } = message;
  const mention = new RegExp(`^<@(?:!?${selfId}|&${ownRoles.get(guildId ?? "")})>[\\s,:]*`);
  const text = message.content.trim().replace(mention, "");
  const table = commandsOf(nova);
  const typed = parseCommand(text, table, { isForNova }) ??
    (mention.test(message.content) ? parseAfterMention(text, table) : undefined);
  if (!typed) return false;
  const request = { id, channelId, guildId, addressed: true };
  if (!nova.inbox.add(id, request, "command")) return true;

  const about = repliedTo(message) && message.referenced_message || undefined;
  const replying: Promise<Reply> = "mistyped" in typed
    ? Promise.resolve({ text: noSuchCommand(typed.mistyped, commandsOf(nova, "text")) })
    : perform(
      typed.command,
      {
        id,
        channelId,
        guildId,
        value: typed.value,
        fields: typed.fields ?? {},
        about,
        isPublic: guildId !== undefined,
      },
      parts,
    );
  replying.then((reply) =>
    reply.isToldAnyway ? undefined : say(nova, id, channelId, { kind: "aside", slot: 0, ...reply })
  )
    .catch(() => nova.log.warn("a command's reply was not sent", { channelId }));
  return true;
}
