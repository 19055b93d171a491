import { isDeepStrictEqual } from "node:util";
import { ApplicationCommandType as Command } from "discord-api-types/v10";
import { z } from "zod";
import { refuse, refuseField } from "../http/errors.ts";
import { snowflake } from "../state/snowflake.ts";
import { commandForm } from "./command_form.ts";

const MAX_COMMANDS = { [Command.ChatInput]: 100, [Command.User]: 15, [Command.Message]: 15 };

const sameAs = (one) => (other) => one.name === other.name && one.type === other.type;

export const commandRoutes = {
  "GET /applications/{application_id}/commands": {
    handle: (context) => ownApplication(context).commands,
  },

  "PUT /applications/{application_id}/commands": {
    body: z.array(commandForm),
    handle(context) {
      const { body } = context;
      const bot = ownApplication(context);
      const repeat = body.findIndex((form, index) => body.findIndex(sameAs(form)) < index);
      if (repeat >= 0) refuseField(`${repeat}`, "APPLICATION_COMMANDS_DUPLICATE_NAME", "Names must be unique.");
      return register(bot, body.map((form) => toCommand(bot, form)));
    },
  },

  "POST /applications/{application_id}/commands": {
    body: commandForm,
    statusOf: ({ isNew }) => isNew ? 201 : 200,
    handle(context) {
      const bot = ownApplication(context);
      const command = toCommand(bot, context.body);
      const index = bot.commands.findIndex(sameAs(command));
      register(bot, index < 0 ? [...bot.commands, command] : bot.commands.with(index, command));
      // Not enumerable, so that it decides the status and stays out of the answer.
      return Object.defineProperty({ ...command }, "isNew", { value: index < 0 });
    },
  },
};

function ownApplication({ bot, params }) {
  return params.application_id === bot.id ? bot : refuse("notYourApplication");
}

/** A command keeps its ID for as long as its name lasts, and its version until it changes. */
function toCommand(bot, form) {
  const earlier = bot.commands.find(sameAs(form));
  const id = earlier?.id ?? snowflake();
  const command = JSON.parse(JSON.stringify({ id, application_id: bot.id, version: earlier?.version ?? id, ...form }));
  return !earlier || isDeepStrictEqual(command, earlier) ? command : { ...command, version: snowflake() };
}

function register(bot, commands) {
  const count = (wanted) => commands.filter(({ type }) => type === wanted).length;
  if (commands.some(({ type }) => count(type) > MAX_COMMANDS[type])) refuse("tooManyCommands");
  return bot.commands = commands;
}
