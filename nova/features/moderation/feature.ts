import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import { serverCommands } from "../../api/server_command.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { Arrivals } from "./arrivals.ts";
import { AutoMod } from "./automod.ts";
import { CHANNEL_COMMANDS } from "./commands/channels.ts";
import { INFO_COMMANDS } from "./commands/info.ts";
import { lockCommands } from "./commands/locks.ts";
import { MEMBER_COMMANDS } from "./commands/members.ts";
import { ROLE_COMMANDS } from "./commands/roles.ts";
import { RECORD_LISTS, WARNING_COMMANDS } from "./commands/warnings.ts";
import { Journal } from "./journal.ts";
import { SpamCheck } from "./spam_check.ts";
import { staffCommands } from "./staff_command.ts";

/** Moderation of the community servers. No model has any part in it. */
export function moderationFeature({ nova }: Parts): Feature {
  const journal = new Journal(nova);
  const [automod, spam, arrivals] = [
    new AutoMod(nova, journal),
    new SpamCheck(nova, journal),
    new Arrivals(nova, journal),
  ];
  const actions = [...MEMBER_COMMANDS, ...WARNING_COMMANDS, ...CHANNEL_COMMANDS, ...lockCommands(), ...ROLE_COMMANDS];
  nova.community.onChange((guildId) => {
    automod.follow(guildId);
    arrivals.warnIfDeaf(guildId);
  });

  return {
    commands: serverCommands([...staffCommands(actions, journal), ...RECORD_LISTS, ...INFO_COMMANDS]),
    prepare: () => arrivals.prepare(),
    get intents() {
      return arrivals.areHeard ? Intents.GuildMembers : 0;
    },
    onEvent({ t: name, d: data }) {
      switch (name) {
        case Dispatch.MessageCreate:
          return spam.hear(data);
        case Dispatch.GuildCreate:
          automod.review(data.id);
          return arrivals.warnIfDeaf(data.id);
        case Dispatch.GuildMemberAdd:
          return arrivals.joined(data);
        case Dispatch.GuildMemberUpdate:
          return arrivals.changed(data);
        case Dispatch.GuildMemberRemove:
          return arrivals.left(data);
      }
    },
  };
}
