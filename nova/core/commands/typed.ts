import { type Command, isGrouped, optionsOf } from "../../api/command.ts";
import { isSlipOf } from "../../api/nearest.ts";

export type TypedCommand = { command: Command; value: string; fields?: Record<string, string> } | { mistyped: string };

/** What people put after a command without meaning more by it. */
const POLITE_ENDING = /(?:[\s,.!…\p{Extended_Pictographic}\ufe0f]|\s(?:it|now|please)\b)+$/iu;
/** Far more than any command but one with free text needs. */
const MAX_VALUE_LENGTH = 200;

/** Gives `undefined` for ordinary chat, such as a sentence that merely starts with "nova". */
export function parseCommand(
  text: string,
  known: Command[],
  { isForNova }: { isForNova: boolean },
): TypedCommand | undefined {
  const [, slash, named] = /^(\/?)nova[,:.]?\s+([^]+)$/i.exec(text) ??
    (/^\/nova$/i.test(text) ? ["", "/", "help"] : []);
  // With no "nova" in front, "remember: lunch at one" may be meant for a colleague.
  for (const command of isForNova || named ? known : []) {
    const match = command.typedAs?.exec(named ?? text);
    if (match) return { command, value: match[1]?.trim() ?? "" };
  }
  const inGroup = parseInGroup(named ?? text, known);
  if (inGroup) return inGroup;
  const [, written = "", rest = ""] = /^(\S+)\s*([^]*)$/.exec(named ?? "") ?? [];
  const name = written.toLowerCase().replace(/[.,:!?…]+$/, "");
  const typable = known.filter(({ surfaces, name }) => surfaces.includes("text") && !isGrouped(name));
  const command = typable.find((one) => one.name === name || one.alias === name);
  const value = valueIn(rest, command);
  const withOptions = command && parseOptions(rest, command);
  if (withOptions) return withOptions;
  if (command) return takes(command, value) || slash ? { command, value: command.argument ? value : "" } : undefined;
  const isSlip = typable.some((one) => isSlipOf(name, one.name) && takes(one, value) && !/\s/.test(value));
  return slash || isSlip ? { mistyped: name } : undefined;
}

/** Parses a command of a group. "code stop" is one, and "code stop words out of the index" is not. */
function parseInGroup(text: string, known: Command[]): TypedCommand | undefined {
  const commands = known.filter(({ surfaces, name }) => surfaces.includes("text") && isGrouped(name));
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
  return parseSlipInGroup(text, commands);
}

/** Finds a mistyped command of a group. Otherwise "code stpo" would wait, as a request, behind the very turn that it was meant to stop. */
function parseSlipInGroup(text: string, commands: Command[]): TypedCommand | undefined {
  if (text.length > MAX_VALUE_LENGTH) return undefined;
  const [group, ...words] = text.replace(POLITE_ENDING, "").toLowerCase().replace(/^\//, "").split(/\s+/);
  const members = commands.filter(({ name }) => name.startsWith(`${group} `));
  const hasSlash = text.startsWith("/") && members.length > 0;
  if (words.length === 0) {
    const help = members.find(({ name }) => name === `${group} help`);
    return hasSlash && help ? { command: help, value: "" } : undefined;
  }
  const written = words.join(" ");
  const subgroup = `${group} ${written.replace(/s$/, "")} `;
  if (members.some(({ name }) => name.startsWith(subgroup))) return { mistyped: subgroup };
  // A value may follow only two words, since "code modal dialog" is a request.
  const forms = words.length === 3 ? [written, words.slice(0, 2).join(" ")] : [written];
  const meant = members.find(({ name }) => forms.some((form) => isSlipOf(form, name.replace(/^\S+ /, ""))));
  return meant || hasSlash ? { mistyped: meant?.name ?? `${group} ${written}` } : undefined;
}

/** A slash command that was pasted, or typed without picking it, arrives as text: `content:tea when:9am`. */
function parseOptions(rest: string, command: Command): TypedCommand | undefined {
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
export function parseAfterMention(text: string, known: Command[]): TypedCommand | undefined {
  const typed = parseCommand(`nova ${text}`, known, { isForNova: true });
  return typed && "command" in typed && (!typed.command.argument || typed.command.argument.worksAfterMention)
    ? typed
    : undefined;
}
