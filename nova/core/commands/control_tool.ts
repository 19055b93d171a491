import type { CommandRequest } from "../../../host/listener/scope.ts";
import { messageOf } from "../../../host/user_error.ts";
import type { CommandDependencies } from "./dependencies.ts";
import { type CommandRegistry, noSuchCommand } from "./registry.ts";

/** The listener's side of `discord_nova_control`. A command that fails gives a result too. */
export async function runFromTool(
  { commands, listening, owner, bot }: Pick<CommandDependencies, "listening" | "owner" | "bot"> & {
    commands: CommandRegistry;
  },
  { action, place, value, fields = {} }: CommandRequest,
): Promise<Record<string, unknown>> {
  const command = commands.list("tool").find(({ name, alias }) => name === action || alias === action);
  if (!command) return { error: commands.whyOff(action) ?? noSuchCommand(action, commands.list("tool")) };
  try {
    const channelId = place === "servers" ? undefined : place === "dms" ? await owner.directChannelId() : place;
    const { text, data, failed } = await commands.run(command, {
      id: "",
      actor: owner,
      scope: listening.at(place),
      channelId,
      guildId: channelId && (await bot.cached.channel(channelId)).guild_id,
      value: command.argument ? value.trim() : "",
      fields,
      isPublic: false,
      byTool: true,
    });
    return failed ? { error: text } : { ...data, message: text };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
