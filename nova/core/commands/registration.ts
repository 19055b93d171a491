import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  ApplicationCommandOptionType as OptionType,
  ApplicationCommandType as CommandType,
  GatewayDispatchEvents as Dispatch,
  InteractionContextType as Context,
  PermissionFlagsBits,
  Routes,
} from "discord-api-types/v10";
import PQueue from "p-queue";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { messageOf } from "../../../host/user_error.ts";
import { type Command, type Commands, optionsOf } from "../../api/command.ts";
import { hasStaffRoles } from "../../api/staff_roles.ts";
import type { CommandDependencies } from "./dependencies.ts";

interface SlashDefinition {
  id?: string;
  name: string;
  description: string;
  type?: number;
  required?: boolean;
  autocomplete?: boolean;
  choices?: { name: string; value: string }[];
  contexts?: number[] | null;
  default_member_permissions?: string | null;
  options?: SlashDefinition[];
}

/**
 * Builds slash definitions by grouping commands on the word at `depth` of their names. Longer names become subcommands.
 */
function definitionTree(commands: Command[], depth = 0): SlashDefinition[] {
  return [...Map.groupBy(commands, ({ name }) => name.split(" ")[depth] ?? "")].map(([name, branch]) => {
    const leaf = branch.find((one) => one.name.split(" ").length === depth + 1);
    return leaf ? { ...definitionOf(leaf), name, type: OptionType.Subcommand } : {
      name,
      description: `${name} commands`,
      type: OptionType.SubcommandGroup,
      options: definitionTree(branch, depth + 1),
    };
  });
}

function definitionOf(command: Command): SlashDefinition {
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

/**
 * A definition in a form that can be compared, without the defaults that Discord adds or drops as it stores a command.
 */
function comparable(
  { name, description, type, required, autocomplete, choices = [], contexts, options = [], ...rest }: SlashDefinition,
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
    options.map(comparable),
  ];
}

function isAmong(definition: SlashDefinition, others: SlashDefinition[]): boolean {
  return others.some((other) => isDeepStrictEqual(comparable(definition), comparable(other)));
}

type RegistrationDependencies = Pick<CommandDependencies, "bot" | "store" | "servers" | "events" | "log" | "signal"> & {
  commands: Commands;
};

/** Registers the bot's slash commands now, and a server's own whenever the server appears or its settings change. */
export async function keepCommandsRegistered(dependencies: RegistrationDependencies): Promise<void> {
  const { bot, store, servers, events, log, signal } = dependencies;
  const oneAtATime = new PQueue({ concurrency: 1 });
  const register = (
    guildId: string,
    work = () => registerServerCommands(dependencies, guildId),
    priority = 0,
  ): Promise<void> =>
    oneAtATime.add(work, { priority }).catch((error) => {
      if (!signal.aborted) log.warn("a server's commands not registered", { guildId, why: messageOf(error) });
    });
  events.on("commands", "serverSettingsChange", (guildId) => register(guildId));
  events.on("commands", "gateway", ({ t: name, d: server }, shard) => {
    if (name !== Dispatch.GuildCreate) return;
    const hadCommands = store.database.prepare("SELECT 1 FROM server_commands WHERE guild_id = ?").get(server.id);
    if (!servers.settingsOf(server.id) && !hadCommands) return;
    const { id, joined_at: joinedAt } = server;
    if (shard.count === 1) return register(id);
    // With thousands of servers, only those whose commands may differ are read, and after all that someone waits for.
    const inBackground = { ...dependencies, bot: bot.background };
    register(id, () => registerServerCommands(inBackground, id, Date.parse(joinedAt)), -1);
  });
  // A failure is only logged, since typed commands work without slash commands.
  await registerGlobalCommands(dependencies)
    .catch((error) => log.warn("slash commands not registered", { why: asDiscordError(error).message }));
}

/**
 * Registers only what has changed, since Discord allows 200 registrations a day. Unless the bot has no command
 * yet, it goes one at a time, since replacing the list would delete the bot's other commands. A slash command whose
 * feature is off stays, to say so. A menu entry would be in the way on every message, so it is removed.
 */
async function registerGlobalCommands({ commands, ...dependencies }: RegistrationDependencies): Promise<void> {
  const bot = dependencies.bot.withShortTimeout;
  const { database } = dependencies.store;
  const labels = commands.list().flatMap(({ menuLabel }) => menuLabel ?? []);
  const slashCommands = [
    { name: "nova", description: "Control Nova", options: definitionTree(commands.list("subcommand")) },
    ...definitionTree(commands.list("slash")),
  ];
  const wanted = [
    ...slashCommands.map((definition) => ({ ...definition, type: CommandType.ChatInput })),
    ...labels.map((name) => ({ name, description: "", type: CommandType.Message })),
  ].map((definition): SlashDefinition => ({ ...definition, contexts: [Context.Guild, Context.BotDM] }));
  const applicationId = (await bot.cached.application()).id;
  const route = Routes.applicationCommands(applicationId);
  const registered = await bot.read<SlashDefinition[]>({ route, action: "read the slash commands" });
  database.prepare("INSERT OR IGNORE INTO menu_entries SELECT value FROM json_each(?)").run(JSON.stringify(labels));
  if (registered.length === 0) {
    return await bot.write({ method: "PUT", route, body: wanted, action: "register commands" });
  }
  for (const body of wanted.filter((one) => !isAmong(one, registered))) {
    await bot.write({ method: "POST", route, body, action: `register /${body.name}` });
  }
  const known = database.prepare("SELECT label FROM menu_entries").all().map(({ label }) => `${label}`);
  for (const label of known.filter((one) => !labels.includes(one))) {
    const id = registered.find(({ name, type }) => name === label && type === CommandType.Message)?.id;
    const action = `remove the menu entry ${label}`;
    if (id) await bot.write({ method: "DELETE", route: Routes.applicationCommand(applicationId, id), action });
    database.prepare("DELETE FROM menu_entries WHERE label = ?").run(label);
  }
}

/** The names of the slash commands that Nova last registered in a server. */
export function registeredIn({ database }: RegistrationDependencies["store"], guildId: string): string[] {
  return `${database.prepare("SELECT names FROM server_commands WHERE guild_id = ?").get(guildId)?.names ?? ""}`.split(
    " ",
  );
}

/** A command's name in `server_commands`, where spaces separate the names. A menu entry's has its type too. */
function storedName({ name, type }: SlashDefinition): string {
  return type === CommandType.ChatInput ? name : `${type}:${encodeURIComponent(name)}`;
}

/**
 * Gives a server the commands that its settings call for, and takes away those that Nova registered there before. With
 * `joinedAt`, it trusts its record of the same commands, unless that is older: Discord drops them when a bot leaves.
 */
async function registerServerCommands(
  dependencies: RegistrationDependencies,
  guildId: string,
  joinedAt = Infinity,
): Promise<void> {
  const { bot, store: { database }, servers } = dependencies;
  const commands = dependencies.commands.inServer(guildId);
  const slashCommands = definitionTree(commands).map((definition): SlashDefinition => {
    // Discord can hide a command from those who lack a permission, but knows nothing of mapped roles.
    const needed = !hasStaffRoles(servers.settingsOf(guildId)) &&
      commands.find(({ name }) => name === definition.name)?.permission;
    return { ...definition, type: 1, default_member_permissions: needed ? `${PermissionFlagsBits[needed]}` : null };
  });
  const menuEntries = commands.flatMap(({ menuLabel: name }) =>
    name ? [{ name, description: "", type: CommandType.Message }] : []
  );
  const wanted = [...slashCommands, ...menuEntries];
  const digest = createHash("sha256").update(JSON.stringify(wanted)).digest("base64");
  const record = database.prepare("SELECT digest, checked_at FROM server_commands WHERE guild_id = ?").get(guildId);
  if (record?.digest === digest && Number(record.checked_at) > joinedAt) return;
  const earlier = registeredIn(dependencies.store, guildId);
  const names = wanted.map(storedName);
  const isOurs = (definition: SlashDefinition): boolean => [...names, ...earlier].includes(storedName(definition));

  const route = Routes.applicationGuildCommands((await bot.cached.application()).id, guildId);
  const registered = await bot.read<SlashDefinition[]>({ route, action: "read a server's slash commands" });
  if (registered.filter(isOurs).length !== wanted.length || !wanted.every((one) => isAmong(one, registered))) {
    const body = [...registered.filter((one) => !isOurs(one)), ...wanted];
    await bot.write({ method: "PUT", route, body, action: "register a server's slash commands" });
  }
  if (names.length === 0) database.prepare("DELETE FROM server_commands WHERE guild_id = ?").run(guildId);
  else {
    database.prepare("INSERT OR REPLACE INTO server_commands VALUES (?, ?, ?, ?)")
      .run(guildId, names.join(" "), digest, discordNow());
  }
}
