import { GatewayDispatchEvents as Dispatch } from "discord-api-types/v10";
import PQueue from "p-queue";
import { messageOf } from "../../../host/user_error.ts";
import { registerServerCommands } from "../../core/commands/registration.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { CHAT_COMMANDS } from "./chat_commands.ts";
import { elevationFeature } from "./elevate.ts";
import { FORGET_ME } from "./forget_me.ts";
import { KNOWLEDGE_COMMANDS, knowledgeActions } from "./knowledge_ways.ts";
import { Manuscript } from "./manuscript.ts";
import { PROFILE_COMMANDS } from "./profiles.ts";
import { reconsider } from "./requests.ts";
import { serverCommands } from "../../api/server_command.ts";
import { SETTINGS_COMMANDS } from "./settings_commands.ts";

const CHANGES_OF_ACCESS = [Dispatch.ChannelUpdate, Dispatch.GuildRoleUpdate, Dispatch.GuildRoleDelete];

/** Member chat, with each community server's settings and its list of commands. */
export function communityFeatures(parts: Parts): Feature[] {
  const { nova } = parts;
  const { community, database, log, bot } = nova;
  const inTurn = new PQueue({ concurrency: 1 });
  const register = (guildId: string): Promise<void> =>
    inTurn.add(() => registerServerCommands(nova, guildId)).catch((error) => {
      if (!bot.signal.aborted) log.warn("a server's commands not registered", { guildId, why: messageOf(error) });
    });
  community.onChange(register);
  const hadCommands = (guildId: string): boolean =>
    database.prepare("SELECT 1 FROM server_commands WHERE guild_id = ?").get(guildId) !== undefined;

  const registering: Feature = {
    onEvent({ t: name, d: data }) {
      if (name === Dispatch.GuildCreate && (community.of(data.id) || hadCommands(data.id))) register(data.id);
    },
  };
  if (community.guildIds.length === 0) return [registering];

  community.onChange((guildId) => reconsider(guildId, parts));
  const manuscript = new Manuscript(nova);
  const commands = [
    ...CHAT_COMMANDS,
    ...KNOWLEDGE_COMMANDS,
    ...PROFILE_COMMANDS,
    FORGET_ME,
    ...manuscript.commands(),
    ...SETTINGS_COMMANDS,
  ];
  return [registering, elevationFeature(parts), {
    commands: serverCommands(commands),
    actions: knowledgeActions(nova),
    onTurn: (request) => manuscript.keep(request).catch(() => log.warn("manuscript not kept")),
    onEvent: ({ t: name, d: data }) => CHANGES_OF_ACCESS.includes(name) && reconsider(Object(data).guild_id, parts),
  }];
}
