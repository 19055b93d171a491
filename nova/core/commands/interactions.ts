import { type APIInteraction, type APIMessageComponentInteraction, InteractionType } from "discord-api-types/v10";
import { compose } from "../../../gateway/send/compose.ts";
import { InteractionResponder } from "../../../gateway/send/interaction.ts";
import { aborting } from "../../../host/wait.ts";
import { may, whoMay } from "../../api/actor.ts";
import type { Parts } from "../runtime/parts.ts";
import { type Option, optionsOf, type Reply, typedName, usageOf } from "../../api/command.ts";
import { nearest } from "../../api/nearest.ts";
import { commandsIn, commandsOf, invocationOf, noSuchCommand, type Occasion, perform } from "./registry.ts";

/** Suggestions cannot be deferred, so a back end that is slow to list its models is not waited for. */
const SUGGEST_MS = 1500;

interface Options {
  name: string;
  value?: unknown;
  focused?: boolean;
  options?: Options[];
}

/** Slash commands, their suggestions, and buttons. Each is acknowledged before any work is done. */
export async function handleInteraction(interaction: APIInteraction, parts: Parts): Promise<void> {
  const { nova } = parts;
  const responder = new InteractionResponder(nova.bot, interaction);
  const isOwner = (interaction.member?.user ?? interaction.user)?.id === nova.ownerId;
  const person = interaction.member && nova.community.personOf(interaction.guild_id, interaction.member);
  const occasion = {
    person,
    id: interaction.id,
    channelId: interaction.channel?.id,
    guildId: interaction.guild_id,
    isPublic: false,
    value: "",
  };
  const answer = async (run: () => Promise<Reply>): Promise<void> => {
    // A repeated event is refused here, so nothing runs twice.
    await responder.defer();
    const { text, buttons } = await run();
    await responder.reply(
      compose({ content: text, components: nova.buttons.issue(occasion.channelId ?? "", buttons) }),
    );
  };

  if (interaction.type === InteractionType.MessageComponent) {
    if (!interaction.data.custom_id.startsWith("nova:")) return;
    return isOwner
      ? answer(() => press(interaction, occasion, parts))
      : responder.refuse("Only Nova's owner can use these buttons.");
  }
  if (
    interaction.type !== InteractionType.ApplicationCommand &&
    interaction.type !== InteractionType.ApplicationCommandAutocomplete
  ) return;
  const { words, options } = unwrap(interaction.data);
  const isNova = words[0] === "nova";
  const name = words.slice(isNova ? 1 : 0).join(" ");
  const table = isNova
    ? commandsOf(nova, "slash")
    : [...commandsOf(nova, "own"), ...commandsIn(nova, interaction.guild_id)];
  const command = table.find((one) => one.name === name);
  const known = nova.features.flatMap(({ commands = [] }) => commands).find((one) => one.name === name);
  const off = known?.off ?? (person && known?.isOnIn ? "That is off in this server." : undefined);
  const isAllowed = person && command ? may(person, command) : isOwner;
  // The bot may have commands that another program serves.
  if (!command && !isNova && !off) return;
  const fields = Object.fromEntries(options.map(({ name, value }) => [name, `${value ?? ""}`.trim()]));
  if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
    const typing = options.find(({ focused }) => focused)?.name ?? "";
    const option = isAllowed && command && optionsOf(command).find((one) => one.name === typing);
    const asked = { ...occasion, fields, value: fields[typing] ?? "" };
    return responder.suggest(option ? await suggestions(option, asked, parts) : []);
  }
  const asked = { ...occasion, fields, value: command?.options ? "" : Object.values(fields)[0] ?? "" };
  if (!isAllowed) return responder.refuse(person && !command && off || whoMay(person && command || {}));
  return command
    ? answer(() => perform(command, asked, parts))
    : responder.refuse(off ?? noSuchCommand(name, commandsOf(nova, "slash")));
}

/** A subcommand is an option of its command's, and has no value. */
function unwrap({ name, options = [] }: Options): { words: string[]; options: Options[] } {
  const [first] = options;
  if (!first || first.value !== undefined) return { words: [name], options };
  const inner = unwrap(first);
  return { ...inner, words: [name, ...inner.words] };
}

async function press(
  { data, message }: APIMessageComponentInteraction,
  occasion: Occasion,
  parts: Parts,
): Promise<Reply> {
  const { buttons } = parts.nova;
  const pressed = buttons.take(data.custom_id, occasion.channelId ?? "");
  const command = commandsOf(parts.nova).find(({ name }) => name === pressed?.command);
  if (!pressed || !command) return { text: "That button has expired. `nova help` lists what to type instead." };
  if (pressed.state !== "fresh") {
    const typed = command.argument?.required ? `${typedName(command.name)} ${pressed.value}` : usageOf(command);
    return {
      text: `That button has ${pressed.state === "used" ? "been used" : "expired"}. Type \`${typed}\` instead.`,
    };
  }
  const reply = await perform(command, { ...occasion, value: pressed.value, about: message }, parts);
  if (reply.failed) buttons.giveBack(data.custom_id);
  return reply;
}

async function suggestions(
  option: Option,
  occasion: Occasion,
  parts: Parts,
): Promise<{ name: string; value: string }[]> {
  const listing = Promise.try(() => option.suggest?.(invocationOf(occasion, parts)) ?? []);
  const all = (await aborting(listing, AbortSignal.timeout(SUGGEST_MS)).catch(() => []))
    .map((one) => typeof one === "string" ? { name: one, value: one } : one);
  const typed = occasion.value.toLowerCase();
  const containing = all.filter(({ name }) => name.toLowerCase().includes(typed));
  if (containing.length > 0) return containing;
  return nearest(typed, all.map(({ name }) => name), 5).flatMap((near) => all.find(({ name }) => name === near) ?? []);
}
