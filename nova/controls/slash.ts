import { isDeepStrictEqual } from "node:util";
import { ApplicationCommandOptionType as OptionType, InteractionContextType as Context } from "discord-api-types/v10";
import type { Nova } from "../nova.ts";
import { type Command, optionsOf } from "./command.ts";
import { commandsOf } from "./table.ts";

interface Definition {
  name: string;
  description: string;
  type?: number;
  required?: boolean;
  autocomplete?: boolean;
  choices?: { name: string; value: string }[];
  contexts?: number[] | null;
  options?: Definition[];
}

/** The commands by their word at `depth`. Those with more words become subcommands. */
function tree(commands: Command[], depth = 0): Definition[] {
  return [...Map.groupBy(commands, ({ name }) => name.split(" ")[depth] ?? "")].map(([name, branch]) => {
    const leaf = branch.find((one) => one.name.split(" ").length === depth + 1);
    return leaf ? { ...define(leaf), name, type: OptionType.Subcommand } : {
      name,
      description: `${name} commands`,
      type: OptionType.SubcommandGroup,
      options: tree(branch, depth + 1),
    };
  });
}

function define(command: Command): Definition {
  const options = optionsOf(command).map(({ name, description, required, choices, suggest }) => ({
    type: OptionType.String,
    name,
    description,
    required,
    choices: choices?.map((value) => ({ name: value, value })),
    autocomplete: Boolean(suggest),
  }));
  return { name: command.name, description: command.description, options };
}

/** Without what Discord adds or leaves out as it stores a command. */
function essence(
  { name, description, type, required, autocomplete, choices = [], contexts, options = [] }: Definition,
): unknown[] {
  return [
    name,
    description,
    type,
    Boolean(required),
    Boolean(autocomplete),
    choices.map(({ value }) => value),
    contexts?.toSorted(),
    options.map(essence),
  ];
}

/** Discord allows 200 registrations a day. One at a time, since replacing the list would delete the bot's other commands. */
export async function registerCommands(nova: Nova): Promise<void> {
  const bot = nova.bot.briefly;
  const wanted = [
    { name: "nova", description: "Control Nova", options: tree(commandsOf(nova, "slash")) },
    ...tree(commandsOf(nova, "own")),
  ]
    .map((definition): Definition => ({ ...definition, type: 1, contexts: [Context.Guild, Context.BotDM] }));
  const route = `/applications/${(await bot.cached.application()).id}/commands` as const;
  const registered = await bot.read<Definition[]>({ route, action: "read the slash commands" });
  for (
    const body of wanted.filter((one) => !registered.some((other) => isDeepStrictEqual(essence(one), essence(other))))
  ) {
    await bot.write({ method: "POST", route, body, action: `register /${body.name}` });
  }
}
