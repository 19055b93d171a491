// The rules for an application command. Parsing also drops and fills in what Discord does.
import {
  ApplicationCommandOptionType as Option,
  ApplicationCommandType as Command,
  ApplicationIntegrationType,
  InteractionContextType,
} from "discord-api-types/v10";
import { z } from "zod";
import { isBranch } from "../state/invocation.ts";
import { list, optionals, permissionSet, text } from "./fields.ts";

const MAX_CHARACTERS = 8000;
const SLASH_NAME = /^[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}$/u;
const FITS = {
  [Option.String]: (value) => typeof value === "string",
  [Option.Integer]: Number.isInteger,
  [Option.Number]: Number.isFinite,
};

const isSlashName = (name) => SLASH_NAME.test(name) && name === name.toLowerCase();
const areDistinct = (items) => new Set(items).size === items.length;
const setOf = (values) => z.array(z.enum(values)).min(1).refine(areDistinct, "Each value may be given once.");
const unlessEmpty = (items) => items.length ? items : undefined;
const unlessFalse = z.boolean().transform((value) => value || undefined);

export const choices = list(z.object({ name: text(100, 1), value: z.union([text(100), z.number()]) }), 25);
export const fitType = (choices, type) => choices.every(({ value }) => FITS[type]?.(value));

const option = optionals({
  type: z.enum(Option),
  name: z.string().refine(isSlashName, "A name is 1 to 32 lower-case letters, digits, hyphens or underscores."),
  description: text(100, 1),
  required: unlessFalse,
  autocomplete: unlessFalse,
  choices: choices.transform(unlessEmpty),
  options: z.lazy(() => options),
  channel_types: z.array(z.int()),
  min_value: z.number(),
  max_value: z.number(),
  min_length: z.int().min(0).max(6000),
  max_length: z.int().min(1).max(6000),
}).required({ type: true, name: true, description: true })
  .refine(nestsProperly, "A group holds subcommands, a subcommand holds values, and a value holds nothing.")
  .refine((option) => !(option.required && isBranch(option)), "A subcommand cannot be required.")
  .refine(({ type, choices = [] }) => fitType(choices, type), "Choices must be of the option's type.")
  .refine(
    ({ type, autocomplete, choices }) => !autocomplete || (type in FITS && !choices),
    "Autocomplete is for text and numbers, and rules out choices.",
  );

const options = list(option, 25)
  .refine((all) => areDistinct(all.map(({ name }) => name)), "Option names must be unique.")
  .refine((all) => all.every(isBranch) || !all.some(isBranch), "Subcommands rule out other types of option.")
  .refine(
    (all) => all.every(({ required }, index) => !required || !index || all[index - 1].required),
    "Required options must be placed before non-required options.",
  )
  .transform(unlessEmpty);

export const commandForm = z.object({
  type: z.literal([Command.ChatInput, Command.User, Command.Message]).default(Command.ChatInput),
  name: text(32, 1),
  description: text(100).default(""),
  default_member_permissions: permissionSet.transform(String).default(null),
  dm_permission: z.boolean().default(true),
  contexts: setOf(InteractionContextType).default(null),
  integration_types: setOf(ApplicationIntegrationType).default([ApplicationIntegrationType.GuildInstall]),
  options: options.optional(),
  nsfw: z.boolean().default(false),
})
  .refine(({ type, name }) => type !== Command.ChatInput || isSlashName(name), {
    path: ["name"],
    message: "Command name is invalid.",
  })
  .refine(({ type, description, options }) => type === Command.ChatInput ? description : !description && !options, {
    path: ["description"],
    message: "A slash command needs a description, and other commands take neither that nor options.",
  })
  .refine((command) => characters(command) <= MAX_CHARACTERS, `Command exceeds maximum size (${MAX_CHARACTERS}).`);

function nestsProperly({ type, options = [] }) {
  if (type === Option.SubcommandGroup) return options.every((inner) => inner.type === Option.Subcommand);
  return type === Option.Subcommand ? !options.some(isBranch) : !options.length;
}

function characters({ name, description = "", value = "", options = [], choices = [] }) {
  return [...options, ...choices].reduce((sum, part) => sum + characters(part), (name + description + value).length);
}
