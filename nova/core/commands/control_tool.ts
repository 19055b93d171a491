import { messageOf } from "../../../host/user_error.ts";
import type { Order } from "../../../host/listener/scope.ts";
import type { Parts } from "../runtime/parts.ts";
import { commandsOf, noSuchCommand, perform } from "./registry.ts";

/** The listener's side of `discord_nova_control`. A failed action is a result too. */
export async function performOrder(
  { action, place, value, fields = {} }: Order,
  parts: Parts,
): Promise<Record<string, unknown>> {
  const { nova, listening } = parts;
  const command = commandsOf(nova, "tool").find(({ name, alias }) => name === action || alias === action);
  if (!command) return { error: noSuchCommand(action, commandsOf(nova, "tool")) };
  try {
    const scope = listening.scopes.find((one) => one.place === place);
    const channelId = place === "servers" ? undefined : place === "dms" ? await nova.directChannelId() : place;
    const guildId = channelId && (await nova.bot.cached.channel(channelId)).guild_id;
    const occasion = {
      id: "",
      scope,
      channelId,
      guildId,
      value: command.argument ? value.trim() : "",
      fields,
      isPublic: false,
      byTool: true,
    };
    const { text, data, failed } = await perform(command, occasion, parts);
    return failed ? { error: text } : { ...data, message: text };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
