import { type APIInteraction, type APIMessageComponentInteraction, InteractionType } from "discord-api-types/v10";
import { Responder } from "../../gateway/interaction.ts";
import { aborting } from "../../gateway/rest/wait.ts";
import { compose } from "../../gateway/send/compose.ts";
import type { Parts } from "../listener/parts.ts";
import { type Command, type Reply, usageOf } from "./command.ts";
import { nearest } from "./nearest.ts";
import { COMMANDS, commandsBy, invocationOf, noSuchCommand, type Occasion, perform } from "./table.ts";

/** Suggestions cannot be deferred, so a back end that is slow to list its models is not waited for. */
const SUGGEST_MS = 1500;

interface Options {
  name: string;
  value?: unknown;
  options?: Options[];
}

/** Slash commands, their suggestions, and buttons. Each is acknowledged before any work is done. */
export async function handleInteraction(interaction: APIInteraction, parts: Parts): Promise<void> {
  const { nova } = parts;
  const responder = new Responder(nova.responder, interaction);
  const isOwner = (interaction.member?.user ?? interaction.user)?.id === nova.ownerId;
  const occasion = {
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
  const data: Options = interaction.data;
  const { name = "", options = [] } = (data.name === "nova" ? data.options?.[0] : data) ?? {};
  const command = commandsBy(data.name === "nova" ? "slash" : "own").find((one) => one.name === name);
  // The bot may have commands that another program serves.
  if (!command && data.name !== "nova") return;
  const asked = { ...occasion, value: `${options[0]?.value ?? ""}`.trim() };
  if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
    return responder.suggest(isOwner && command ? await suggestions(command, asked, parts) : []);
  }
  if (!isOwner) return responder.refuse("Only Nova's owner can use this command.");
  return command ? answer(() => perform(command, asked, parts)) : responder.refuse(noSuchCommand(name, "slash"));
}

async function press(
  { data, message }: APIMessageComponentInteraction,
  occasion: Occasion,
  parts: Parts,
): Promise<Reply> {
  const { buttons } = parts.nova;
  const pressed = buttons.take(data.custom_id, occasion.channelId ?? "");
  const command = COMMANDS.find(({ name }) => name === pressed?.command);
  if (!pressed || !command) return { text: "That button has expired. `nova help` lists what to type instead." };
  if (pressed.state !== "fresh") {
    return {
      text: `That button has ${pressed.state === "used" ? "been used" : "expired"}. Type \`${
        usageOf(command)
      }\` instead.`,
    };
  }
  const reply = await perform(command, { ...occasion, value: pressed.value, about: message }, parts);
  if (reply.failed) buttons.giveBack(data.custom_id);
  return reply;
}

async function suggestions({ argument }: Command, occasion: Occasion, parts: Parts): Promise<string[]> {
  const listing = Promise.try(() => argument?.suggest?.(invocationOf(occasion, parts)) ?? []);
  const all = await aborting(listing, AbortSignal.timeout(SUGGEST_MS)).catch((): string[] => []);
  const typed = occasion.value.toLowerCase();
  const containing = all.filter((one) => one.toLowerCase().includes(typed));
  return containing.length > 0 ? containing : nearest(typed, all, 5);
}
