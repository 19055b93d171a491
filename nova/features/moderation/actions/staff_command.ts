import type { BotMembership } from "../../../../gateway/access.ts";
import type { Bot } from "../../../../gateway/bot.ts";
import type { Permission } from "../../../../gateway/protocol/permissions.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CommandOption, Reply } from "../../../api/command.ts";
import { joinLines } from "../../../api/wording.ts";
import { type Action, attempt } from "./attempt.ts";
import type { ModerationCall, ModerationCommand, ModerationContext } from "../settings/context.ts";
import type { ModerationLog } from "../records/moderation_log.ts";
import type { SubjectQueue } from "./subject_queue.ts";
import { MAX_REASON } from "../records/wording.ts";

/** A reply waits no longer for its line in the log channel, whose rate limit a few quick actions can use up. */
const LOG_WAIT_MS = 2000;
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

/** A moderator's command that changes something. */
export interface StaffCommand {
  name: string;
  description: string;
  permission: Permission;
  options: CommandOption[];
  /** The last option, if it is not just an optional `reason`. */
  reason?: CommandOption;
  /**
   * Commands on the same person, or in the same channel, run one at a time, so that each sees what the last did. A
   * person's warnings and notes have a queue of their own, so that a slow DM never holds up a ban.
   */
  queuesBy?: "user" | "remarks" | "channel";
  /** Checks the call, and changes nothing. It gives the change to make, or a reply if only a preview was asked for. */
  plan(call: StaffCall): Promise<Action | Reply> | Action;
}

/** Wraps each command so that it gets an audit reason, a record and a line in the log channel. */
export function staffCommands(
  commands: StaffCommand[],
  moderationLog: ModerationLog,
  queue: SubjectQueue,
): ModerationCommand[] {
  return commands.map(({ plan, queuesBy, reason: why = REASON, ...command }) => ({
    ...command,
    level: "moderator",
    options: [...command.options, why],
    async run(call) {
      const { context, guildId, actor, given: { [why.name]: reason } } = call;
      const { bot } = context.discord;
      if (why.required && !reason) throw new UserError(`Give \`${why.name}\`.`);
      if (reason && reason.length > MAX_REASON) {
        throw new UserError(`A ${why.name} holds ${MAX_REASON} characters, and this has ${reason.length}.`);
      }
      const { user, channel = call.channelId } = call.given;
      const subjectId = (queuesBy && { user, remarks: `${user} remarks`, channel }[queuesBy]) ?? call.id;
      const result = await queue.run(guildId, subjectId, async () => {
        const [guild, member] = await Promise.all([bot.server(guildId), bot.member(guildId, actor.id)]);
        const audit = `${member.user.username} (${actor.id}): ${reason ?? `/${command.name}`}`;
        const planned = await plan({
          ...call,
          bot,
          moderator: { guild, member },
          permission: command.permission,
          audit,
        });
        const origin = { guildId, action: command.name, moderatorId: actor.id, reason };
        return "text" in planned ? planned : attempt(context, moderationLog, origin, planned);
      });
      if ("text" in result) return result;
      const { summary, aside, outcome, isLogged } = result;
      return {
        text: joinLines(summary, aside, await logNote(context, isLogged)),
        failed: outcome !== "done",
        unknown: outcome === "unknown",
      };
    },
  }));
}

/** What a reply has to say about its line in the log channel, if anything. */
async function logNote({ clock }: ModerationContext, isLogged: Promise<boolean>): Promise<string> {
  const late = Promise.withResolvers<string>();
  using _timer = clock.after(
    LOG_WAIT_MS,
    () => late.resolve("It is on record. Its line in the log channel is still on its way."),
  );
  const refused = "It is on record, but I could not write to the log channel. Nova's log says why.";
  return await Promise.race([late.promise, isLogged.then((is) => is ? "" : refused)]);
}
