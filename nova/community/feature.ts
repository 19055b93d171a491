import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import PQueue from "p-queue";
import { messageOf } from "../../host/user_error.ts";
import { registerServerCommands } from "../controls/slash.ts";
import type { Feature } from "../feature.ts";
import type { Parts } from "../listener/parts.ts";
import { serverCommands } from "./server_command.ts";
import { SETTINGS_COMMANDS } from "./settings_commands.ts";

/** A community server's settings and its list of commands. */
export function communityFeature({ nova }: Parts): Feature {
  const { community, database, log, bot } = nova;
  const inTurn = new PQueue({ concurrency: 1 });
  const register = (guildId: string): Promise<void> =>
    inTurn.add(() => registerServerCommands(nova, guildId)).catch((error) => {
      if (!bot.signal.aborted) log.warn("a server's commands not registered", { guildId, why: messageOf(error) });
    });
  community.onChange(register);
  const hadCommands = (guildId: string): boolean =>
    database.prepare("SELECT 1 FROM server_commands WHERE guild_id = ?").get(guildId) !== undefined;

  return {
    commands: serverCommands(SETTINGS_COMMANDS),
    onEvent({ t: name, d: data }) {
      if (name === Dispatch.GuildCreate && (community.of(data.id) || hadCommands(data.id))) register(data.id);
    },
  };
}
