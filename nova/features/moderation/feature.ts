import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import type { Feature } from "../../api/feature.ts";
import { serverCommands } from "../../api/server_command.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import { arrivalChecks } from "./arrivals/arrival_checks.ts";
import { Arrivals } from "./arrivals/arrivals.ts";
import { AutoMod } from "./automod/automod.ts";
import { BAN_LIST } from "./commands/bans.ts";
import { CHANNEL_COMMANDS } from "./commands/channel_commands.ts";
import type { ModerationContext } from "./settings/context.ts";
import { INFO_COMMANDS } from "./commands/info_commands.ts";
import { settleInterrupted } from "./actions/interrupted.ts";
import { LOCK_COMMANDS } from "./commands/lock_commands.ts";
import { MEMBER_COMMANDS } from "./commands/member_commands.ts";
import { noteAuthor } from "./commands/member_search.ts";
import { ModerationLog } from "./records/moderation_log.ts";
import { PURGE_COMMAND } from "./commands/purge_command.ts";
import { ROLE_COMMANDS } from "./commands/role_commands.ts";
import { Screening } from "./automod/screening.ts";
import { SpeechReview } from "./automod/speech_review.ts";
import { spamActionCheck } from "./spam/spam_action_check.ts";
import { SpamCheck } from "./spam/spam_check.ts";
import { staffCommands } from "./actions/staff_command.ts";
import { SubjectQueue } from "./actions/subject_queue.ts";
import { RECORD_LISTS, WARNING_COMMANDS } from "./commands/warning_commands.ts";

export function open(context: ModerationContext): Feature {
  const moderationLog = new ModerationLog(context);
  const automod = new AutoMod(context, moderationLog);
  context.on("gateway", ({ t: name, d: data }, shard) => {
    // A setting that is being saved must not wait for the rechecks of thousands of servers.
    if (name === Dispatch.GuildCreate) automod.recheck(data.id, shard.count > 1 ? -1 : 0);
  });
  if (context.servers.ids.length === 0) return {};

  const screening = new Screening(context, moderationLog);
  const speechReview = new SpeechReview(context, screening, moderationLog);
  const queue = new SubjectQueue();
  const spam = new SpamCheck(context, moderationLog, queue);
  const arrivals = new Arrivals(context, moderationLog);
  context.services.provide(MODERATION, {
    screen: (words) => screening.screen(words),
    screenerFor: (audience) => screening.screenerFor(audience),
    forbids: (audience, text) => screening.forbids(audience, text),
    reviewSpeech: (speech) => speechReview.review(speech),
    logChannelOf: (guildId) => context.servers.settingsOf(guildId)?.logChannel,
    notifyStaff: async (guildId, id, text) =>
      Boolean(context.servers.settingsOf(guildId)?.logChannel) && await moderationLog.notify(guildId, id, text),
  });
  for (const check of [automod.check, spamActionCheck(context), ...arrivalChecks(context, arrivals)]) {
    context.servers.addCheck(check);
  }
  context.on("serverSettingsChange", (guildId) => {
    automod.sync(guildId);
    arrivals.retry(guildId);
  });
  // Roles decide what the bot may do, and who is exempt from AutoMod.
  const followRoles = (guildId: string): void => {
    automod.recheck(guildId);
    arrivals.retry(guildId);
  };
  context.on("gateway", ({ t: name, d: data }) => {
    switch (name) {
      case Dispatch.MessageCreate:
        noteAuthor(context.discord.bot, data);
        return spam.onMessage(data);
      case Dispatch.GuildCreate:
        return arrivals.onServerAvailable(data.id);
      case Dispatch.GuildRoleCreate:
      case Dispatch.GuildRoleUpdate:
      case Dispatch.GuildRoleDelete:
        return followRoles(data.guild_id);
      case Dispatch.GuildMemberAdd:
        return arrivals.onJoin(data);
      case Dispatch.GuildMemberUpdate:
        return data.user.id === context.discord.self.id ? followRoles(data.guild_id) : arrivals.onUpdate(data);
      case Dispatch.GuildMemberRemove:
        return arrivals.onLeave(data);
    }
  });

  const actions = [
    ...MEMBER_COMMANDS,
    ...WARNING_COMMANDS,
    PURGE_COMMAND,
    ...CHANNEL_COMMANDS,
    ...LOCK_COMMANDS,
    ...ROLE_COMMANDS,
  ];
  return {
    commands: serverCommands(context, [
      ...staffCommands(actions, moderationLog, queue),
      BAN_LIST,
      ...RECORD_LISTS,
      ...INFO_COMMANDS,
    ]),
    pages: () => import("./pages/dashboard.tsx").then(({ dashboardContent }) => dashboardContent()),
    start() {
      settleInterrupted(context, moderationLog);
      return arrivals.checkIntent();
    },
    get intents() {
      return arrivals.hasIntent ? Intents.GuildMembers : 0;
    },
  };
}
