import { isDeepStrictEqual } from "node:util";
import { ApplicationCommandType as Command } from "discord-api-types/v10";
import { z } from "zod";
import { refuse, refuseField } from "../http/errors.ts";
import { snowflake } from "../state/snowflake.ts";
import { commandForm } from "./command_form.ts";

const MAX_COMMANDS = { [Command.ChatInput]: 100, [Command.User]: 15, [Command.Message]: 15 };
const MAX_DAILY_CREATIONS = 200;
const DAY_MS = 24 * 3_600_000;
/** What only a global command has. */
const GLOBAL_FIELDS = { contexts: undefined, dm_permission: undefined, integration_types: undefined };

const sameAs = (one) => (other) => one.name === other.name && one.type === other.type;

export const commandRoutes = {
  ...routesAt("/applications/{application_id}/commands"),
  ...routesAt("/applications/{application_id}/guilds/{guild_id}/commands"),
};

function routesAt(path) {
  return {
    [`GET ${path}`]: {
      handle: (context) => registryOf(context).commands,
    },

    [`PUT ${path}`]: {
      body: z.array(commandForm),
      handle(context) {
        const { body } = context;
        const commands = body.map((form) => toCommand(context, form));
        const repeat = body.findIndex((form, index) => body.findIndex(sameAs(form)) < index);
        if (repeat >= 0) refuseField(`${repeat}`, "APPLICATION_COMMANDS_DUPLICATE_NAME", "Names must be unique.");
        return register(context, commands);
      },
    },

    [`DELETE ${path}/{command_id}`]: {
      handle(context) {
        const { commands } = registryOf(context);
        const left = commands.filter(({ id }) => id !== context.params.command_id);
        if (left.length === commands.length) refuse("unknownCommand");
        register(context, left);
      },
    },

    [`POST ${path}`]: {
      body: commandForm,
      statusOf: ({ isNew }) => isNew ? 201 : 200,
      handle(context) {
        const { commands } = registryOf(context);
        const command = toCommand(context, context.body);
        const index = commands.findIndex(sameAs(command));
        register(context, index < 0 ? [...commands, command] : commands.with(index, command));
        // Not enumerable, so that it decides the status and stays out of the answer.
        return Object.defineProperty({ ...command }, "isNew", { value: index < 0 });
      },
    },
  };
}

/** What holds the `commands` of this path. The global ones are on the bot itself. */
function registryOf({ bot, guild, params }) {
  if (params.application_id !== bot.id) refuse("notYourApplication");
  return guild ? guild.registryOf(bot) : bot;
}

/** A command keeps its ID for as long as its name lasts, and its version until it changes. */
function toCommand(context, form) {
  const { bot, guild } = context;
  const earlier = registryOf(context).commands.find(sameAs(form));
  const id = earlier?.id ?? snowflake();
  const fields = { ...form, ...guild && { ...GLOBAL_FIELDS, guild_id: guild.id } };
  const command = JSON.parse(
    JSON.stringify({ id, application_id: bot.id, version: earlier?.version ?? id, ...fields }),
  );
  return !earlier || isDeepStrictEqual(command, earlier) ? command : { ...command, version: snowflake() };
}

function register(context, commands) {
  const registry = registryOf(context);
  const count = (wanted) => commands.filter(({ type }) => type === wanted).length;
  if (commands.some(({ type }) => count(type) > MAX_COMMANDS[type])) refuse("tooManyCommands");
  if (context.guild) {
    const added = commands.filter((command) => !registry.commands.some(sameAs(command))).map(() => Date.now());
    const creations = [...registry.creations.filter((at) => at > Date.now() - DAY_MS), ...added];
    if (creations.length > MAX_DAILY_CREATIONS) refuse("tooManyNewCommands");
    registry.creations = creations;
  }
  return registry.commands = commands;
}
