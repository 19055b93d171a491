import {
  type APIInteraction,
  type APIMessage,
  type APIMessageTopLevelComponent,
  ApplicationCommandType,
  ComponentType,
  InteractionType,
} from "discord-api-types/v10";
import { compose, type MessageParts } from "../../../gateway/send/compose.ts";
import { InteractionResponder } from "../../../gateway/send/interaction.ts";
import { abortable } from "../../../host/wait.ts";
import { may, type Member, whoMay } from "../../api/actor.ts";
import {
  type Command,
  type CommandCall,
  type CommandInput,
  type CommandOption,
  optionsOf,
  type Reply,
  type Suggestion,
  typedName,
  usageOf,
} from "../../api/command.ts";
import { nearest } from "../../api/nearest.ts";
import { registeredIn } from "../commands/registration.ts";
import { noSuchCommand } from "../commands/registry.ts";
import { modalOf, readModal, withTypedText } from "./command_modals.ts";
import type { IntakeDependencies } from "./dependencies.ts";
import type { MessageMenus } from "./message_menus.ts";

/** Suggestions cannot be deferred, so a back end that is slow to list its models is not waited for. */
const SUGGEST_MS = 1500;

/** A slash command, a subcommand or an option, as Discord nests them. */
interface OptionTree {
  name: string;
  value?: unknown;
  focused?: boolean;
  options?: OptionTree[];
}

/** Answers a slash command, its suggestions, a menu entry or a button. Each is acknowledged before any work is done. */
export async function handleInteraction(
  core: IntakeDependencies,
  menus: MessageMenus,
  interaction: APIInteraction,
): Promise<void> {
  const { bot, owner, features, messenger } = core;
  const responder = new InteractionResponder(bot, interaction);
  const { id, member, user = member?.user, guild_id: guildId, channel } = interaction;
  const person = member && features.membership?.personOf(guildId, member);
  const actor = person ?? (user?.id === owner.id ? owner : undefined);
  const actorFor = (command: Command | undefined): CommandInput["actor"] | undefined =>
    actor ?? (user && command?.isForEveryone ? strangerOf(user.id, guildId) : undefined);
  const place = { id, channelId: channel?.id, guildId, isPublic: false, isEphemeral: true };
  const partsOf = ({ text, buttons, file }: Reply): MessageParts => {
    const files = file && [{ name: file.name, data: new TextEncoder().encode(file.text) }];
    return compose({ content: text, components: messenger.buttons.issue(channel?.id ?? "", buttons), files });
  };
  const reply = async (run: () => Promise<Reply>): Promise<void> => {
    // Discord refuses a second acknowledgement, so a repeated event runs nothing twice.
    await responder.defer();
    await responder.edit(partsOf(await run()));
  };

  const askOrRun = async (command: Command, input: CommandInput): Promise<void> => {
    const modal = await modalOf(command, core.commands.callOf(command, input));
    if (modal) return responder.showFields(modal.id, modal.title, modal.fields);
    return reply(() => core.commands.run(command, input));
  };

  if (interaction.type === InteractionType.MessageComponent) {
    if (!interaction.data.custom_id.startsWith("nova:")) return;
    const command = commandOfButton(core, interaction.data.custom_id);
    const presser = actorFor(command);
    const mayPress = presser?.kind === "owner" || command?.hasMembersButtons || command?.isForEveryone;
    if (!presser || !mayPress) return responder.refuse("Only Nova's owner can use these buttons.");
    const input = { ...place, actor: presser, value: "", fields: {}, about: interaction.message };
    await responder.deferUpdate();
    const result = await pressButton(core, interaction.data.custom_id, input);
    if (result.removesButtons) {
      const others = withoutButtonsLike(core, interaction.data.custom_id, interaction.message);
      // The command has run, so its reply is owed even if the message has been deleted meanwhile.
      await responder.editComponents(others).catch(() => {});
    }
    if (!result.failed && !result.replacesPressed && (result.isToldAnyway || result.isSeenInPlace)) return;
    const parts = partsOf(result);
    if (result.failed || !result.replacesPressed) return responder.followUp(parts);
    // The message may have been deleted meanwhile.
    return responder.edit(parts).catch(() => responder.followUp(parts));
  }
  if (interaction.type === InteractionType.ModalSubmit) {
    if (!interaction.data.custom_id.startsWith("nova:")) return;
    const submitted = readModal(interaction.data);
    if (submitted) {
      const command = core.commands.inServer(guildId).find(({ name, modal }) =>
        modal && name === submitted.commandName
      );
      const input = { ...place, value: "", fields: { ...submitted.carried, ...submitted.typed }, isFromModal: true };
      return reply(async () => {
        const result = command && actor && may(actor, command)
          ? await core.commands.run(command, { ...input, actor })
          : { text: command ? whoMay(command) : "That is off in this server.", failed: true };
        return withTypedText(result, submitted);
      });
    }
    if (actor?.kind !== "owner") return responder.refuse(whoMay({}));
    return reply(() => menus.submit(interaction.data, { ...place, actor, value: "", fields: {} }));
  }
  if (
    interaction.type === InteractionType.ApplicationCommand &&
    interaction.data.type !== ApplicationCommandType.ChatInput
  ) {
    const { data } = interaction;
    const command = menus.find(data.name, guildId);
    if (!command || data.type !== ApplicationCommandType.Message) return;
    const requirement = command.surfaces.includes("server") ? command : {};
    if (!actor || !may(actor, requirement)) return responder.refuse(whoMay(requirement));
    const modal = menus.modalFor(command, data);
    if (modal) return responder.showModal(modal);
    const about = data.resolved.messages[data.target_id];
    return askOrRun(command, { ...place, actor, value: "", fields: {}, about });
  }
  const isAutocomplete = interaction.type === InteractionType.ApplicationCommandAutocomplete;
  if (!isAutocomplete && interaction.type !== InteractionType.ApplicationCommand) return;

  const { words, options } = flatten(interaction.data);
  const { command, refusal } = findCommand(core, words, guildId, person !== undefined);
  // The bot may have commands that another program serves.
  if (!command && !refusal) return;
  const caller = actorFor(command);
  const isAllowed = caller && may(caller, command ?? {});
  const fields = Object.fromEntries(options.map(({ name, value }) => [name, `${value ?? ""}`.trim()]));
  if (isAutocomplete) {
    const typing = options.find(({ focused }) => focused)?.name ?? "";
    const option = isAllowed && command && optionsOf(command).find(({ name }) => name === typing);
    if (!option) return responder.suggest([]);
    const call = core.commands.callOf(command, { ...place, actor: caller, fields, value: fields[typing] ?? "" });
    const { suggest = option.suggest } = core.commands.overrideOf(command, call.channelId) ?? {};
    return responder.suggest(await suggestionsFor({ ...option, suggest }, call));
  }
  if (!command) {
    return responder.refuse(refusal && (isAllowed || (person && words[0] !== "nova")) ? refusal : whoMay({}));
  }
  if (!isAllowed) return responder.refuse(whoMay(person ? command : {}));
  const value = command.options ? "" : Object.values(fields)[0] ?? "";
  const resolved = "resolved" in interaction.data ? interaction.data.resolved : undefined;
  const attachments = resolved && "attachments" in resolved ? resolved.attachments : undefined;
  return askOrRun(command, { ...place, actor: caller, fields, value, attachments });
}

/** A subcommand is an option of its command's, and has no value. */
function flatten({ name, options = [] }: OptionTree): { words: string[]; options: OptionTree[] } {
  const [first] = options;
  if (!first || first.value !== undefined) return { words: [name], options };
  const inner = flatten(first);
  return { ...inner, words: [name, ...inner.words] };
}

/** Gives the command, or why there is none. With neither, the slash command is not Nova's. */
function findCommand(
  { commands, store }: IntakeDependencies,
  words: string[],
  guildId: string | undefined,
  hasStanding: boolean,
): { command?: Command; refusal?: string } {
  const isSubcommand = words[0] === "nova";
  const name = words.slice(isSubcommand ? 1 : 0).join(" ");
  const candidates = isSubcommand
    ? commands.list("subcommand")
    : [...commands.list("slash"), ...commands.inServer(guildId)];
  const command = candidates.find((one) => one.name === name);
  if (command) return { command };
  if (hasStanding && commands.list("server").some((one) => one.name === name)) {
    return { refusal: "That is off in this server." };
  }
  if (isSubcommand) return { refusal: commands.whyOff(name) ?? noSuchCommand(name, candidates) };
  // Another program may serve a `/ping` or a `/ban` of this bot's.
  const isOurs = guildId && registeredIn(store, guildId).includes(words[0] ?? "");
  return { refusal: commands.whyOff(name, "slash") ?? (isOurs ? commands.whyOff(name, "server") : undefined) };
}

function commandOfButton({ commands, messenger }: IntakeDependencies, buttonId: string): Command | undefined {
  const name = messenger.buttons.commandOf(buttonId);
  return commands.list().find((command) => command.name === name);
}

/** Someone who is not the owner, outside a community server. */
function strangerOf(id: string, guildId = ""): Member {
  const standing = { guildId, roles: [], staffPermissions: 0n, isElevated: false, isTimedOut: false };
  return { kind: "member", id, level: "anyone", ...standing };
}

/** A message's components, without the buttons that run the same command as this one. */
function withoutButtonsLike(
  { messenger: { buttons } }: IntakeDependencies,
  buttonId: string,
  { components = [] }: APIMessage,
): APIMessageTopLevelComponent[] {
  const command = buttons.commandOf(buttonId);
  return components.flatMap((row): APIMessageTopLevelComponent[] => {
    if (row.type !== ComponentType.ActionRow) return [row];
    const kept = row.components.filter((one) => !("custom_id" in one) || buttons.commandOf(one.custom_id) !== command);
    return kept.length > 0 ? [{ ...row, components: kept }] : [];
  });
}

async function pressButton(core: IntakeDependencies, buttonId: string, input: CommandInput): Promise<Reply> {
  const { commands, messenger: { buttons } } = core;
  const named = (name?: string): Command | undefined => commands.list().find((one) => one.name === name);
  const pressed = buttons.find(buttonId, input.channelId ?? "", (name) => Boolean(named(name)?.hasLastingButtons));
  const command = named(pressed?.command);
  if (!pressed || !command) {
    const whyOff = pressed && commands.whyOff(pressed.command);
    return { text: whyOff ?? "That button has expired. `nova help all` lists what to type instead." };
  }
  if (pressed.state !== "fresh") {
    const typed = command.argument?.required ? `${typedName(command.name)} ${pressed.value}` : usageOf(command);
    return {
      text: `That button has ${pressed.state === "used" ? "been used" : "expired"}. Type \`${typed}\` instead.`,
    };
  }
  // Several people may press a button that is for everyone, at the same moment.
  if (!command.isForEveryone && !command.refusesRepeats) buttons.markUsed(buttonId);
  const reply = await commands.run(command, { ...input, value: pressed.value });
  if (reply.failed || reply.keepsButton) buttons.release(buttonId);
  return reply;
}

/** The suggestions that contain what has been typed or, if none does, those nearest to it. */
async function suggestionsFor(option: CommandOption, call: CommandCall): Promise<{ name: string; value: string }[]> {
  const listing = Promise.try(() => option.suggest?.(call) ?? []);
  const all = (await abortable(listing, AbortSignal.timeout(SUGGEST_MS)).catch(() => []))
    .map((one): Exclude<Suggestion, string> => typeof one === "string" ? { name: one, value: one } : one);
  const typed = call.value.toLowerCase();
  const containing = all.filter(({ name }) => name.toLowerCase().includes(typed));
  const shown = containing.length > 0
    ? containing
    : nearest(typed, all.map(({ name }) => name), 5).flatMap((near) => all.find(({ name }) => name === near) ?? []);
  return shown.map(({ name, value, detail }) => ({ name: detail ? `${name} · ${detail}` : name, value }));
}
