import { isDeepStrictEqual } from "node:util";
import { ApplicationCommandOptionType as OptionType, InteractionContextType as Context } from "discord-api-types/v10";
import type { Bot } from "../../gateway/bot.ts";
import type { Command } from "./command.ts";
import { commandsBy } from "./table.ts";

interface Definition {
  name: string;
  description: string;
  type?: number;
  required?: boolean;
  autocomplete?: boolean;
  contexts?: number[] | null;
  options?: Definition[];
}

function define({ name, description, argument }: Command): Definition {
  const option = argument &&
    {
      type: OptionType.String,
      name: argument.name,
      description,
      required: argument.required,
      autocomplete: Boolean(argument.suggest),
    };
  return { name, description, options: option ? [option] : [] };
}

/** Without what Discord adds or leaves out as it stores a command. */
function essence({ name, description, type, required, autocomplete, contexts, options = [] }: Definition): unknown[] {
  return [
    name,
    description,
    type,
    Boolean(required),
    Boolean(autocomplete),
    contexts?.toSorted(),
    options.map(essence),
  ];
}

/** Discord allows 200 registrations a day. One at a time, since replacing the list would delete the bot's other commands. */
export async function registerCommands(bot: Bot): Promise<void> {
  const subcommands = commandsBy("slash").map((command) => ({ ...define(command), type: OptionType.Subcommand }));
  const wanted = [{ name: "nova", description: "Control Nova", options: subcommands }, ...commandsBy("own").map(define)]
    .map((definition): Definition => ({ ...definition, type: 1, contexts: [Context.Guild, Context.BotDM] }));
  const route = `/applications/${(await bot.cached.application()).id}/commands` as const;
  const registered = await bot.read<Definition[]>({ route, action: "read the slash commands" });
  for (
    const body of wanted.filter((one) => !registered.some((other) => isDeepStrictEqual(essence(one), essence(other))))
  ) {
    await bot.write({ method: "POST", route, body, action: `register /${body.name}` });
  }
}
