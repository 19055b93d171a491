import type { Argument, Command, Option } from "commander";
import { CORE_SUMMARY, TOOLSETS, USES } from "../../host/toolsets.ts";
import tools from "../../mcp/tool_list.json" with { type: "json" };
import { FILE_CLIENTS } from "../setup/clients/config_files.ts";
import { PROGRAM_CLIENTS } from "../setup/clients/program_list.ts";

export interface Suggestion {
  value: string;
  description?: string;
}

/** What may be typed next. `files` leaves it to the shell. */
export type Suggestions = Suggestion[] | "files";

const undescribed = (names: string[]) => Object.fromEntries(names.map((name) => [name, undefined]));

/** The values of the options and arguments that check their own, and so have no choices in their definitions. */
const VALUES: Record<string, Record<string, string | undefined>> = {
  toolsets: { default: "the usual toolsets", core: CORE_SUMMARY, ...TOOLSETS },
  use: undescribed(Object.keys(USES)),
  register: undescribed([...PROGRAM_CLIENTS, ...FILE_CLIENTS]),
  tool: Object.fromEntries(tools.map(({ listing }) => [listing.name, listing.description.split(/\.(?:\s|$)/)[0]])),
};

/** Completes the last of `words`, which are those after the program's name. */
export function suggest(program: Command, words: string[]): Suggestions {
  // Bash gives `--flag=value` as three words.
  const earlier = words.slice(0, -1).filter((word) => word !== "=");
  const current = words.at(-1)?.replace(/^=$/, "") ?? "";
  const { command, pending, argumentCount } = readWords(program, earlier);

  const [, flag = "", typed = ""] = /^(--[\w-]+)=(.*)$/.exec(current) ?? [];
  if (flag) return valuesOf(findOption(command, flag), typed, `${flag}=`);
  if (pending && (pending.required || !current.startsWith("-"))) return valuesOf(pending, current);

  const help = command.createHelp();
  const flags = help.visibleOptions(command).flatMap(({ long, description }) =>
    long ? [{ value: long, description }] : []
  );
  const subcommands = help.visibleCommands(command).map((one) => ({
    value: one.name(),
    description: one.description(),
  }));
  const { registeredArguments: known } = command;
  const argument = known[argumentCount] ?? known.find(({ variadic }) => variadic);
  if (argument && !current.startsWith("-")) return valuesOf(argument, current);
  const offered = current.startsWith("-") || subcommands.length === 0 ? flags : subcommands;
  return offered.filter(({ value }) => value.startsWith(current));
}

/** The command that the words name, the option that still waits for its value, and how many arguments there were. */
function readWords(program: Command, words: string[]): { command: Command; pending?: Option; argumentCount: number } {
  let [command, argumentCount] = [program, 0];
  let pending: Option | undefined;
  for (const word of words) {
    if (pending && (pending.required || !word.startsWith("-"))) {
      pending = undefined;
    } else if (/^-./.test(word)) {
      const option = findOption(command, word);
      pending = option?.required || option?.optional ? option : undefined;
    } else {
      const subcommand = command.commands.find((one) => one.name() === word);
      if (subcommand) command = subcommand;
      else argumentCount++;
    }
  }
  return { command, pending, argumentCount };
}

function findOption(command: Command, flag: string): Option | undefined {
  return command.options.find(({ short, long }) => flag === short || flag === long);
}

function valuesOf(taker: Option | Argument | undefined, typed: string, prefix = ""): Suggestions {
  if (!taker) return [];
  const label = "flags" in taker ? taker.flags.replace(/^[^<[]*/, "") : taker.name();
  if (/file|folder|path/.test(label)) return "files";
  const values: Suggestion[] = taker.argChoices?.map((value) => ({ value })) ??
    Object.entries(VALUES[taker.name()] ?? {}).map(([value, description]) => ({ value, description }));
  // In a list, only the item after the last comma is completed.
  const chosen = label === "<a,b>" ? typed.split(",").slice(0, -1) : [];
  return values.filter(({ value }) => !chosen.includes(value))
    .map((one) => ({ ...one, value: prefix + [...chosen, one.value].join(",") }))
    .filter(({ value }) => value.startsWith(prefix + typed));
}
