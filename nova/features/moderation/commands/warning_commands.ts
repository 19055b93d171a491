import { ignoreFailure, isOutcomeUnknown } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, Suggestion } from "../../../api/command.ts";
import { serverSource } from "../../../api/exposure.ts";
import { countOf } from "../../../api/wording.ts";
import type { ModerationCommand } from "../settings/context.ts";
import { idIn, textIn, USER } from "../actions/options.ts";
import { clearRemarks, remarksOn, type Subject } from "../records/records.ts";
import type { StaffCall, StaffCommand } from "../actions/staff_command.ts";
import { targetOf } from "../actions/targets.ts";
import { nameText, personText, reasonText, timeText } from "../records/wording.ts";

const MAX_LISTED = 20;
const NOT_TOLD = "I could not send them a DM, so tell them yourself.";
/** Discord's limit for a suggestion's label. */
const MAX_SUGGESTION = 100;

interface Kind {
  action: Subject["action"];
  noun: string;
  /** The command that undoes one. */
  undo: string;
}

const KINDS: Kind[] = [
  { action: "warn", noun: "warning", undo: "unwarn" },
  { action: "note", noun: "note", undo: "removenote" },
];

export const WARNING_COMMANDS: StaffCommand[] = [
  {
    name: "warn",
    description: "Warn someone in a DM, and keep it on record",
    permission: "ModerateMembers",
    queuesBy: "remarks",
    options: [USER],
    reason: { name: "reason", description: "They are told this, but not who you are", required: true },
    async plan(call) {
      const { user, member } = await targetOf(call);
      if (!member) throw new UserError(`${personText(user)} is not in the server.`);
      const subject: Subject = { guildId: call.guildId, userId: user.id, action: "warn" };
      const count = remarksOn(call.context.store.database, subject).length + 1;
      return {
        intent: `warn ${personText(user)}`,
        userId: user.id,
        apply: async () => ({
          summary: `Warned ${personText(user)}, who now has ${countOf(count, "warning")}.`,
          aside: user.bot ? NOT_TOLD : await sendWarning(call, user.id).then(() => undefined, whyNotTold),
        }),
      };
    },
  },
  {
    name: "note",
    description: "Keep a note on someone, for staff alone",
    permission: "ModerateMembers",
    queuesBy: "remarks",
    options: [USER],
    reason: { name: "note", description: "They are not told of it", required: true },
    async plan(call) {
      const { user } = await targetOf(call);
      const summary = `Added a note on ${personText(user)}.`;
      return { intent: `add a note on ${personText(user)}`, userId: user.id, apply: () => ({ summary }) };
    },
  },
  ...KINDS.flatMap((kind) => [undoCommand(kind), clearCommand(kind)]),
];

function undoCommand({ action, noun, undo }: Kind): StaffCommand {
  return {
    name: undo,
    description: `Take back one of someone's ${noun}s`,
    permission: "ModerateMembers",
    queuesBy: "remarks",
    options: [USER, {
      name: "number",
      description: `Its number in /${noun}s. By default the latest`,
      suggest: (call) => suggestRemarks(call, action),
    }],
    async plan(call) {
      const { user } = await targetOf(call);
      const { database } = call.context.store;
      const [who, subject] = [personText(user), { guildId: call.guildId, userId: user.id, action }];
      const remarks = remarksOn(database, subject);
      if (remarks.length === 0) throw new UserError(`${who} has no ${noun}s.`);
      const number = call.given.number?.replace(/^#/, "");
      const remark = remarks.find(({ id }) => number === undefined || `${id}` === number);
      if (!remark) throw new UserError(`${who} has no such ${noun}, or it was taken back. \`/${noun}s\` lists theirs.`);
      return {
        intent: `take back ${noun} #${remark.id} of ${who}`,
        userId: user.id,
        apply() {
          clearRemarks(database, subject, remark.id);
          return {
            summary: `Took back ${noun} #${remark.id} of ${who}, who now has ${countOf(remarks.length - 1, noun)}.`,
            aside: `It said: ${reasonText(remark.text)}`,
          };
        },
      };
    },
  };
}

function clearCommand({ action, noun }: Kind): StaffCommand {
  return {
    name: `clear${noun}s`,
    description: `Clear someone's ${noun}s`,
    permission: "ModerateMembers",
    queuesBy: "remarks",
    options: [USER],
    async plan(call) {
      const { user } = await targetOf(call);
      const { database } = call.context.store;
      const [who, subject] = [personText(user), { guildId: call.guildId, userId: user.id, action }];
      if (remarksOn(database, subject).length === 0) throw new UserError(`${who} has no ${noun}s.`);
      return {
        intent: `clear the ${noun}s of ${who}`,
        userId: user.id,
        apply: () => ({ summary: `Cleared ${countOf(clearRemarks(database, subject), noun)} of ${who}.` }),
      };
    },
  };
}

function suggestRemarks({ context, guildId = "", fields }: CommandCall, action: Subject["action"]): Suggestion[] {
  return remarksOn(context.store.database, { guildId, userId: `${fields.user}`, action })
    .map(({ id, text }) => ({ name: `#${id}: ${text}`.slice(0, MAX_SUGGESTION).toWellFormed(), value: `${id}` }));
}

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
      .map(({ id, at, moderatorId, text }) => `- #${id}, ${timeText(at)}, by <@${moderatorId}>: ${reasonText(text)}`);
    const cut = remarks.length > MAX_LISTED ? ` These are the latest ${MAX_LISTED}.` : "";
    return {
      text: [`<@${userId}> has ${countOf(remarks.length, noun)}.${cut}`, ...lines].join("\n"),
      data: { remarks },
    };
  },
}));

async function sendWarning(call: StaffCall, userId: string): Promise<void> {
  const { id, context, bot, moderator: { guild } } = call;
  const direct = await bot.openDirectChannel(userId, "open a DM");
  const reason = reasonText(textIn(call, "reason"));
  const text = `The moderators of ${nameText(guild.name)} have warned you: ${reason}`;
  // The model in that DM will be shown the moderator's words.
  if (userId === context.owner.id) context.conversations.exposeDirect(serverSource(guild.id));
  await context.messenger.post(`${id} warning`, direct.id, { text });
}

function whyNotTold(error: unknown): string {
  ignoreFailure(error);
  return isOutcomeUnknown(error) ? "Discord did not confirm the DM, so they may not have been told." : NOT_TOLD;
}
