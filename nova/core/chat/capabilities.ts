import guidance from "../../../instructions/capabilities.md" with { type: "text" };
import { may, type Member, type Owner } from "../../api/actor.ts";
import { type Command, type Commands, isGrouped, slashCommandsFor, usageOf } from "../../api/command.ts";

/** No other word of a prompt is in snake case. */
const TOOL_NAME = /\b[a-z]+(?:_[a-z]+)+\b/g;

/** The half of a persona that nobody writes: advice on the tools that this model has, and its person's commands. */
export function describeCapabilities(
  commands: Commands,
  person: Owner | Member,
  { guildId, toolNames }: { guildId?: string; toolNames: string[] },
): string {
  const advice = guidance.split("\n").filter((line) => toolsNamedIn(line).every((name) => toolNames.includes(name)));
  const usable = person.kind === "owner"
    ? ownersCommands(commands, person, guildId)
    : membersCommands(commands, person);
  return `${advice.join("\n").trim()}\n\n${usable}`;
}

export function toolsNamedIn(text: string): string[] {
  return text.match(TOOL_NAME) ?? [];
}

/** The owner has too many commands to describe each in every request, so this only names them. */
function ownersCommands(commands: Commands, owner: Owner, guildId?: string): string {
  // As in `nova help`, a group of commands is represented by its own help.
  const typed = commands.list().filter(isTyped).filter(({ name }) => !isGrouped(name) || name.endsWith(" help"));
  const afterNova = typed.filter((command) => usageOf(command).startsWith(`nova ${command.name}`));
  const slash = [...commands.list("slash").filter((command) => !isTyped(command)), ...commands.inServer(guildId)]
    .filter((command) => may(owner, command));
  const others = [
    ...typed.filter((one) => !afterNova.includes(one)).map(usageOf),
    ...slash.map(({ name }) => `/${name}`),
  ];
  return [
    "Only your owner can run commands, which `nova help` explains.",
    `After "nova": ${afterNova.map(({ name }) => name).join(", ")}.`,
    ...others.length > 0 ? [`Also: ${others.join(", ")}.`] : [],
  ].join(" ");
}

function membersCommands(commands: Commands, member: Member): string {
  const lines = slashCommandsFor(commands, member).map(({ name, description }) => `/${name}: ${description}`);
  return `You cannot run slash commands. This person can use these, and no others:\n\n${lines.join("\n")}`;
}

function isTyped({ surfaces, typedAs }: Command): boolean {
  return surfaces.includes("text") || typedAs !== undefined;
}
