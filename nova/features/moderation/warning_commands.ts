import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { UserError } from "../../../host/user_error.ts";
import type { ModerationCommand } from "./context.ts";
import { idIn, textIn, USER } from "./options.ts";
import { clearRemarks, remarksOn, type Subject } from "./records.ts";
import type { StaffCall, StaffCommand } from "./staff_command.ts";
import { targetOf } from "./targets.ts";
import { counted, nameText, personText, reasonText, timeText } from "./wording.ts";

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
      const isTold = !user.bot && await sendWarning(call, user.id).then(() => true, ignoreFailure);
      const earlier = remarksOn(call.context.store.database, {
        guildId: call.guildId,
        userId: user.id,
        action: "warn",
      });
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
      const count = clearRemarks(call.context.store.database, { guildId: call.guildId, userId: user.id, action });
      if (count === 0) throw new UserError(`${personText(user)} has no ${noun}s.`);
      return { summary: `Cleared ${counted(count, noun)} of ${personText(user)}.`, userId: user.id };
    },
  })),
];

export const RECORD_LISTS: ModerationCommand[] = KINDS.map(({ action, noun }) => ({
  name: `${noun}s`,
  description: `List someone's ${noun}s`,
  level: "moderator",
  permission: "ModerateMembers",
  options: [USER],
  run(call) {
    const userId = idIn(call, "user");
    const remarks = remarksOn(call.context.store.database, { guildId: call.guildId, userId, action });
    const lines = remarks.slice(0, MAX_LISTED)
      .map(({ at, moderatorId, text }) => `- ${timeText(at)}, by <@${moderatorId}>: ${reasonText(text)}`);
    const cut = remarks.length > MAX_LISTED ? ` These are the latest ${MAX_LISTED}.` : "";
    return {
      text: [`<@${userId}> has ${counted(remarks.length, noun)}.${cut}`, ...lines].join("\n"),
      data: { remarks },
    };
  },
}));

async function sendWarning(call: StaffCall, userId: string): Promise<void> {
  const { id, context, bot, moderator: { guild } } = call;
  const direct = await bot.openDirectChannel(userId, "open a DM");
  const reason = reasonText(textIn(call, "reason"));
  const text = `The moderators of ${nameText(guild.name)} have warned you: ${reason}`;
  await context.messenger.post(`${id} warning`, direct.id, { text });
}
