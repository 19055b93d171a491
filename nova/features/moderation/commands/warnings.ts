import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { ServerCommand } from "../../../api/server_command.ts";
import { idIn, textIn, USER } from "../options.ts";
import { post } from "../post.ts";
import { targetOf } from "../reach.ts";
import { clearRemarks, remarksOn, type Subject } from "../records.ts";
import type { StaffCall, StaffCommand } from "../staff_command.ts";
import { counted, nameText, personText, reasonText, timeText } from "../wording.ts";

const MAX_LISTED = 20;
const KINDS: { action: Subject["action"]; noun: string }[] = [
  { action: "warn", noun: "warning" },
  { action: "note", noun: "note" },
];

export const WARNING_COMMANDS: StaffCommand[] = [
  {
    name: "warn",
    description: "Warn someone in a DM, and keep it on record",
    permission: "ModerateMembers",
    options: [USER],
    reason: { name: "reason", description: "They are told this, but not who you are", required: true },
    async act(call) {
      const { user, member } = await targetOf(call);
      if (!member) throw new UserError(`${personText(user)} is not in the server.`);
      const isTold = !user.bot && await tell(call, user.id).then(() => true, ignoreFailure);
      const earlier = remarksOn(call.nova.database, { guildId: call.guildId, userId: user.id, action: "warn" });
      return {
        summary: `Warned ${personText(user)}, who now has ${counted(earlier.length + 1, "warning")}.`,
        aside: isTold ? undefined : "I could not send them a DM, so tell them yourself.",
        userId: user.id,
      };
    },
  },
  {
    name: "note",
    description: "Keep a note on someone, for staff alone",
    permission: "ModerateMembers",
    options: [USER],
    reason: { name: "note", description: "They are not told of it", required: true },
    async act(call) {
      const { user } = await targetOf(call);
      return { summary: `Added a note on ${personText(user)}.`, userId: user.id };
    },
  },
  ...KINDS.map(({ action, noun }): StaffCommand => ({
    name: `clear${noun}s`,
    description: `Clear someone's ${noun}s`,
    permission: "ModerateMembers",
    options: [USER],
    async act(call) {
      const { user } = await targetOf(call);
      const count = clearRemarks(call.nova.database, { guildId: call.guildId, userId: user.id, action });
      if (count === 0) throw new UserError(`${personText(user)} has no ${noun}s.`);
      return { summary: `Cleared ${counted(count, noun)} of ${personText(user)}.`, userId: user.id };
    },
  })),
];

export const RECORD_LISTS: ServerCommand[] = KINDS.map(({ action, noun }) => ({
  name: `${noun}s`,
  description: `List someone's ${noun}s`,
  level: "moderator",
  permission: "ModerateMembers",
  options: [USER],
  run(call) {
    const userId = idIn(call, "user");
    const remarks = remarksOn(call.nova.database, { guildId: call.guildId, userId, action });
    const lines = remarks.slice(0, MAX_LISTED)
      .map(({ at, moderatorId, text }) => `- ${timeText(at)}, by <@${moderatorId}>: ${reasonText(text)}`);
    const cut = remarks.length > MAX_LISTED ? ` These are the latest ${MAX_LISTED}.` : "";
    return {
      text: [`<@${userId}> has ${counted(remarks.length, noun)}.${cut}`, ...lines].join("\n"),
      data: { remarks },
    };
  },
}));

async function tell(call: StaffCall, userId: string): Promise<void> {
  const { bot, asker: { guild } } = call;
  const direct = await bot.openDirectChannel(userId, "open a DM");
  const reason = reasonText(textIn(call, "reason"));
  await post(bot, direct, `The moderators of ${nameText(guild.name)} have warned you: ${reason}`);
}
