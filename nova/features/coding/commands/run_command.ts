import { distance } from "fastest-levenshtein";
import type { AgentCommand, CommandUse } from "../../../../agents/mod.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import { isTypoOf, nearest } from "../../../api/nearest.ts";
import { plainText } from "../../../api/plain_text.ts";
import { visibleText } from "../../../api/visible_text.ts";
import { asCodeList, joinLines } from "../../../api/wording.ts";
import { assertAllowed, findCommand, listCommands, usable } from "../running/agent_commands.ts";
import { agentLabel } from "../settings/agent_names.ts";
import { type CodeCommand, sessionOf } from "../running/code_command.ts";
import type { CodingService } from "../running/service.ts";
import type { Session } from "../sessions/sessions.ts";

/** Listing starts a process, and Discord asks for suggestions at every key. */
const SUGGESTIONS_KEPT_MS = 60_000;
const MAX_DESCRIBED = 15;
const MAX_NAMED = 60;
const MAX_HINT_LENGTH = 50;
const MAX_ABOUT_LENGTH = 70;
/** A name and its arguments. "code run the tests" is speech wherever it is typed, and needs no list of commands. */
const COMMAND_USE =
  /^(?!(the|an?|all|my|our|your|it|them|this|that|these|those|again)[.,!]*(\s|$))[/$]?[\w:.-]+(\s[^]*)?$/i;

export function runCommand(coding: CodingService): CodeCommand {
  let latest: { key: string; until: number; commands: Promise<AgentCommand[]> } | undefined;
  const suggest = async (call: CommandCall): Promise<{ name: string; value: string }[]> => {
    const session = sessionOf({ ...call, value: "" }, coding);
    const key = JSON.stringify([session.id, session.harness, session.folder]);
    if (latest?.key !== key || latest.until < Date.now()) {
      latest = { key, until: Date.now() + SUGGESTIONS_KEPT_MS, commands: listCommands(session, coding) };
    }
    return usable(await latest.commands).map(({ name, aliases = [], description }) => ({
      name: [...`${[name, ...aliases].join(", ")}: ${description}`.replace(/\s+/g, " ")].slice(0, 80).join(""),
      value: name,
    }));
  };
  return {
    name: "code run",
    description: "Run one of the agent's own commands or skills",
    usage: "code run [command] [arguments]",
    argument: { name: "command", looksLike: COMMAND_USE, isFreeText: true },
    options: [
      { name: "command", description: "Leave it out for the list", suggest },
      { name: "arguments", description: "What follows its name" },
    ],
    run: (call) => run(call, coding),
  };
}

/** Reads `review base:main`, `/review`, `$tidy`, or a slash command's options, which may have been pasted as text. */
export function readCommandUse({ value, fields }: Pick<CommandCall, "value" | "fields">): CommandUse {
  const typed = value.replace(/^command: *(\S+)(?:\s+arguments:)?/i, "$1 ");
  const text = visibleText(fields.command ? `${fields.command} ${fields.arguments ?? ""}` : typed).trim();
  const [, name = "", args = ""] = /^[/$]?(\S*)\s*([^]*)$/.exec(text) ?? [];
  return { name: name.replace(/[.,:!]+$/, ""), args: args.replace(/^(please|pls)$/i, "") };
}

async function run(call: CommandCall, coding: CodingService): Promise<Reply> {
  const session = sessionOf({ ...call, value: "" }, coding);
  const { name, args } = readCommandUse(call);
  const { id, channelId = session.channelId, guildId } = call;
  const commands = await listCommands(session, coding);
  if (!name) return { text: describeCommands(session, usable(commands)) };
  const command = findCommand(commands, name);
  if (!command && isSpeech(call, name, commands)) {
    coding.turns.add(session, { id, channelId, guildId, authorId: call.actor.id });
    return { text: "Passed on.", isToldAnyway: true };
  }
  if (!command) return offerNearest(session, usable(commands), { name, args });
  assertAllowed(commands, { name, args });
  const isBusy = coding.turns.stateOf(session) !== undefined;
  const text = `/${command.name} ${args}`.trim();
  coding.turns.add(session, { channelId, guildId, text, command: { name: command.name, args } });
  return { text: `${isBusy ? "Queued" : "Running"} ${asCodeList([command.name])}.` };
}

/** Whether an unknown name, as in "code run npm test", was typed as a plain word that is close to no command. */
function isSpeech({ id, value, context }: CommandCall, name: string, commands: AgentCommand[]): boolean {
  const isTyped = context.turns.outcomeOf(id) === "command" && !/^([/$]|command:)/i.test(value);
  const word = name.toLowerCase();
  const isClose = (one: string): boolean => distance(word, one) < 2 || isTypoOf(word, one);
  return isTyped && !namesOf(commands).some((one) => isClose(one.toLowerCase()));
}

const namesOf = (commands: AgentCommand[]): string[] =>
  commands.flatMap(({ name, aliases = [] }) => [name, ...aliases]);

function describeCommands({ harness }: Session, commands: AgentCommand[]): string {
  if (commands.length === 0) return `${agentLabel(harness)} has no commands or skills here.`;
  const others = commands.slice(MAX_DESCRIBED, MAX_NAMED).map(({ name }) => name);
  return joinLines(
    `\`code run <name> [arguments]\` runs one of ${agentLabel(harness)}'s:`,
    ...commands.slice(0, MAX_DESCRIBED).map(describeCommand),
    others.length > 0 && `Also ${asCodeList(others)}.`,
    commands.length > MAX_NAMED && `-# \`/code run\` suggests ${commands.length - MAX_NAMED} more.`,
  );
}

function describeCommand({ name, aliases = [], argumentHint = "", description }: AgentCommand): string {
  const usage = argumentHint.length > MAX_HINT_LENGTH ? name : `${name} ${argumentHint}`.trim();
  const [sentence = ""] = description.split(/(?<=\.)\s/);
  const about = sentence.length > MAX_ABOUT_LENGTH
    ? `${sentence.slice(0, MAX_ABOUT_LENGTH).replace(/\s+\S*$/, "")}…`
    : sentence;
  return `- ${asCodeList([usage, ...aliases])} ${plainText(about, MAX_ABOUT_LENGTH + 1)}`;
}

function offerNearest({ harness }: Session, commands: AgentCommand[], { name, args }: CommandUse): Reply {
  const near = nearest(name.slice(0, 100), namesOf(commands), 3);
  return {
    text: `${agentLabel(harness)} has no command ${asCodeList([name.slice(0, 60)])}, so nothing was run. ` +
      "`code run` lists them. To ask for something in words, leave out `code run`.",
    failed: true,
    buttons: near.map((one) => ({ label: `Run ${one}`.slice(0, 80), command: "code run", value: `${one} ${args}` })),
  };
}
