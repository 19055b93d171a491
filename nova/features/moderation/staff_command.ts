import type { Membership } from "../../../gateway/access.ts";
import type { Bot } from "../../../gateway/bot.ts";
import type { Permission } from "../../../gateway/protocol/permissions.ts";
import { UserError } from "../../../host/user_error.ts";
import type { ServerCall, ServerCommand } from "../../api/server_command.ts";
import type { Option } from "../../api/command.ts";
import type { Journal } from "./journal.ts";
import { MAX_REASON } from "./wording.ts";

const REASON: Option = { name: "reason", description: "Why, for the audit log and the log channel" };

export interface StaffCall extends ServerCall {
  bot: Bot;
  /** As Discord has them now. */
  asker: Membership;
  permission: Permission;
  /** For Discord's audit log, which would otherwise name only the bot. */
  audit: string;
}

export interface Done {
  /** For the asker, the record and the log channel alike. */
  summary: string;
  /** For the asker alone. */
  aside?: string;
  userId?: string;
  channelId?: string;
}

/** A command that changes something. */
export interface StaffCommand {
  name: string;
  description: string;
  permission: Permission;
  options: Option[];
  /** The last option, if it is not just an optional `reason`. */
  reason?: Option;
  act(call: StaffCall): Promise<Done>;
}

/** Gives each its audit reason, its record and its line in the log channel, so that none can forget them. */
export function staffCommands(commands: StaffCommand[], journal: Journal): ServerCommand[] {
  return commands.map(({ act, reason: why = REASON, ...command }) => ({
    ...command,
    level: "moderator",
    options: [...command.options, why],
    async run(call) {
      const { nova: { bot }, guildId, person, given: { [why.name]: reason } } = call;
      if (why.required && !reason) throw new UserError(`Give \`${why.name}\`.`);
      if (reason && reason.length > MAX_REASON) {
        throw new UserError(`A ${why.name} holds ${MAX_REASON} characters, and this has ${reason.length}.`);
      }
      const [guild, member] = await Promise.all([bot.server(guildId), bot.member(guildId, person.id)]);
      const audit = `${member.user.username} (${person.id}): ${reason ?? `/${command.name}`}`;
      const { aside, ...done } = await act({
        ...call,
        bot,
        asker: { guild, member },
        permission: command.permission,
        audit,
      });
      const isLogged = await journal.enter({ ...done, guildId, action: command.name, moderatorId: person.id, reason });
      const unlogged = !isLogged && "It is on record, but I could not write to the log channel. Nova's log says why.";
      return { text: [done.summary, aside, unlogged].filter(Boolean).join("\n") };
    },
  }));
}
