import { isDeepStrictEqual } from "node:util";
import {
  ApplicationCommandOptionType as OptionType,
  InteractionContextType as Context,
  PermissionFlagsBits,
  Routes,
} from "discord-api-types/v10";
import type { Nova } from "../environment.ts";
import { type Command, optionsOf } from "../../api/command.ts";
import { commandsIn, commandsOf } from "./registry.ts";

interface Definition {
  name: string;
  description: string;
  type?: number;
  required?: boolean;
  autocomplete?: boolean;
  choices?: { name: string; value: string }[];
  contexts?: number[] | null;
  default_member_permissions?: string | null;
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
  const options = optionsOf(command).map(({ name, description, required, choices, suggest, type }) => ({
    type: type ? OptionType[type] : OptionType.String,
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
  { name, description, type, required, autocomplete, choices = [], contexts, options = [], ...rest }: Definition,
): unknown[] {
  return [
    name,
    description,
    type,
    Boolean(required),
    Boolean(autocomplete),
    choices.map(({ value }) => value),
    contexts?.toSorted(),
    rest.default_member_permissions ?? null,
    options.map(essence),
  ];
}

function isAmong(definition: Definition, others: Definition[]): boolean {
  return others.some((other) => isDeepStrictEqual(essence(definition), essence(other)));
}

/** Discord allows 200 registrations a day. One at a time, since replacing the list would delete the bot's other commands. */
export async function registerCommands(nova: Nova): Promise<void> {
  const bot = nova.bot.withShortTimeout;
  const wanted = [
    { name: "nova", description: "Control Nova", options: tree(commandsOf(nova, "slash")) },
    ...tree(commandsOf(nova, "own")),
  ]
    .map((definition): Definition => ({ ...definition, type: 1, contexts: [Context.Guild, Context.BotDM] }));
  const route = Routes.applicationCommands((await bot.cached.application()).id);
  const registered = await bot.read<Definition[]>({ route, action: "read the slash commands" });
  for (const body of wanted.filter((one) => !isAmong(one, registered))) {
    await bot.write({ method: "POST", route, body, action: `register /${body.name}` });
  }
}

/** Gives a server the commands that its settings call for, and takes away those that Nova registered there before. */
export async function registerServerCommands(nova: Nova, guildId: string): Promise<void> {
  const { bot, database, community } = nova;
  const commands = commandsIn(nova, guildId);
  const { moderatorRoles = [], adminRoles = [] } = community.of(guildId) ?? {};
  const wanted = tree(commands).map((definition): Definition => {
    // Discord can hide a command from those who lack a permission, but knows nothing of mapped roles.
    const needed = moderatorRoles.length + adminRoles.length === 0 &&
      commands.find(({ name }) => name === definition.name)?.permission;
    return { ...definition, type: 1, default_member_permissions: needed ? `${PermissionFlagsBits[needed]}` : null };
  });
  const earlier = database.prepare("SELECT names FROM server_commands WHERE guild_id = ?").get(guildId)?.names ?? "";
  const names = wanted.map(({ name }) => name);
  const isOurs = ({ name, type }: Definition): boolean =>
    type === 1 && [...names, ...`${earlier}`.split(" ")].includes(name);

  const route = Routes.applicationGuildCommands((await bot.cached.application()).id, guildId);
  const registered = await bot.read<Definition[]>({ route, action: "read a server's slash commands" });
  if (registered.filter(isOurs).length !== wanted.length || !wanted.every((one) => isAmong(one, registered))) {
    const body = [...registered.filter((one) => !isOurs(one)), ...wanted];
    await bot.write({ method: "PUT", route, body, action: "register a server's slash commands" });
  }
  if (names.length === 0) database.prepare("DELETE FROM server_commands WHERE guild_id = ?").run(guildId);
  else database.prepare("INSERT OR REPLACE INTO server_commands VALUES (?, ?)").run(guildId, names.join(" "));
}
