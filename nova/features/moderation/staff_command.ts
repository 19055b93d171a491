import type { BotMembership } from "../../../gateway/access.ts";
import type { Bot } from "../../../gateway/bot.ts";
import type { Permission } from "../../../gateway/protocol/permissions.ts";
import { UserError } from "../../../host/user_error.ts";
import type { CommandOption } from "../../api/command.ts";
import type { ModerationCall, ModerationCommand } from "./context.ts";
import type { ModerationLog } from "./moderation_log.ts";
import { MAX_REASON } from "./wording.ts";

const REASON: CommandOption = { name: "reason", description: "Why, for the audit log and the log channel" };

/** One use of a `StaffCommand`. */
export interface StaffCall extends ModerationCall {
  bot: Bot;
  /** The person who gave the command and their server, freshly read from Discord. */
  moderator: BotMembership;
  permission: Permission;
  /** The reason for Discord's audit log, which would otherwise name only the bot. */
  audit: string;
}

/** What a `StaffCommand` has done. */
export interface StaffResult {
  /** Goes into the reply, the record and the log channel. */
  summary: string;
  /** Goes only into the reply. */
  aside?: string;
  userId?: string;
  channelId?: string;
}

/** A moderator's command that changes something. */
export interface StaffCommand {
  name: string;
  description: string;
  permission: Permission;
  options: CommandOption[];
  /** The last option, if it is not just an optional `reason`. */
  reason?: CommandOption;
  act(call: StaffCall): Promise<StaffResult>;
}

/** Wraps each command so that it gets an audit reason, a record and a line in the log channel. */
export function staffCommands(commands: StaffCommand[], moderationLog: ModerationLog): ModerationCommand[] {
  return commands.map(({ act, reason: why = REASON, ...command }) => ({
    ...command,
    level: "moderator",
    options: [...command.options, why],
    async run(call) {
      const { context: { discord: { bot } }, guildId, actor, given: { [why.name]: reason } } = call;
      if (why.required && !reason) throw new UserError(`Give \`${why.name}\`.`);
      if (reason && reason.length > MAX_REASON) {
        throw new UserError(`A ${why.name} holds ${MAX_REASON} characters, and this has ${reason.length}.`);
      }
      const [guild, member] = await Promise.all([bot.server(guildId), bot.member(guildId, actor.id)]);
      const audit = `${member.user.username} (${actor.id}): ${reason ?? `/${command.name}`}`;
      const { aside, ...done } = await act({
        ...call,
        bot,
        moderator: { guild, member },
        permission: command.permission,
        audit,
      });
      const isLogged = await moderationLog.record({
        ...done,
        guildId,
        action: command.name,
        moderatorId: actor.id,
        reason,
      });
      const unlogged = !isLogged && "It is on record, but I could not write to the log channel. Nova's log says why.";
      return { text: [done.summary, aside, unlogged].filter(Boolean).join("\n") };
    },
  }));
}
