import { RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import { endTimeOut, isTimedOut, kick, unban } from "../../../../gateway/moderation/members.ts";
import { ignoreCode } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import { countOf } from "../../../api/wording.ts";
import { oneWrite } from "../actions/attempt.ts";
import { banAction, isBanned, memberNow, timeOutAction } from "../actions/member_actions.ts";
import { countIn, secondsIn, USER } from "../actions/options.ts";
import type { StaffCommand } from "../actions/staff_command.ts";
import { targetOf } from "../actions/targets.ts";
import { personText } from "../records/wording.ts";

const DAY_SECONDS = 86_400;

export const MEMBER_COMMANDS: StaffCommand[] = [
  {
    name: "kick",
    description: "Remove someone, who can join again",
    permission: "KickMembers",
    queuesBy: "user",
    options: [USER],
    async plan(call) {
      const target = await targetOf(call);
      const who = personText(target.user);
      return {
        intent: `kick ${who}`,
        userId: target.user.id,
        ...oneWrite(
          `Kicked ${who}.`,
          () => kick(call.bot, target, call.audit),
          // They may have joined again since.
          async (bot) => (await memberNow(bot, target))?.joined_at !== target.member?.joined_at,
        ),
      };
    },
  },
  {
    name: "ban",
    description: "Remove someone and keep them out",
    permission: "BanMembers",
    queuesBy: "user",
    options: [USER, {
      name: "days",
      description: "Also delete their messages of this many days, up to 7",
      type: "Integer",
    }],
    async plan(call) {
      const days = call.given.days ? countIn(call, "days", 0, 7) : 0;
      const target = await targetOf(call);
      const ending = days > 0 ? ` and deleted ${countOf(days, "day")} of their messages.` : ".";
      return banAction(call.bot, target, { cleanupSeconds: days * DAY_SECONDS, audit: call.audit, ending });
    },
  },
  {
    name: "unban",
    description: "Lift a ban",
    permission: "BanMembers",
    queuesBy: "user",
    options: [{ ...USER, description: "Paste their ID" }],
    async plan(call) {
      const target = await targetOf(call);
      const who = personText(target.user);
      if (!await isBanned(call.bot, target)) throw new UserError(`${who} is not banned.`);
      return {
        intent: `unban ${who}`,
        userId: target.user.id,
        ...oneWrite(
          `Unbanned ${who}.`,
          // A retry finds no ban if the first try worked, and only its answer was lost.
          () => unban(call.bot, target, call.audit).catch(ignoreCode(Code.UnknownBan)),
          async (bot) => !await isBanned(bot, target),
        ),
      };
    },
  },
  {
    name: "timeout",
    description: "Stop someone from writing and speaking for a while",
    permission: "ModerateMembers",
    queuesBy: "user",
    options: [USER, { name: "duration", description: "Such as 10m, 2h or 7d; 28 days at most", required: true }],
    async plan(call) {
      const seconds = secondsIn(call, "duration", "m");
      return timeOutAction(call.bot, await targetOf(call), { ms: seconds * 1000, audit: call.audit, ending: "." });
    },
  },
  {
    name: "untimeout",
    description: "End a time-out",
    permission: "ModerateMembers",
    queuesBy: "user",
    options: [USER],
    async plan(call) {
      const target = await targetOf(call);
      const who = personText(target.user);
      if (target.member && !isTimedOut(target.member)) throw new UserError(`${who} is not timed out.`);
      return {
        intent: `end the time-out of ${who}`,
        userId: target.user.id,
        ...oneWrite(
          `Ended the time-out of ${who}.`,
          () => endTimeOut(call.bot, target, call.audit),
          async (bot) => !isTimedOut(await bot.member(call.guildId, target.user.id)),
        ),
      };
    },
  },
];
