import { ban, endTimeOut, isTimedOut, kick, timeOut, unban } from "../../../gateway/moderation/members.ts";
import { UserError } from "../../../host/user_error.ts";
import { countIn, secondsIn, USER } from "./options.ts";
import type { StaffCommand } from "./staff_command.ts";
import { targetOf } from "./targets.ts";
import { counted, personText, timeText } from "./wording.ts";

const DAY_SECONDS = 86_400;

export const MEMBER_COMMANDS: StaffCommand[] = [
  {
    name: "kick",
    description: "Remove someone, who can join again",
    permission: "KickMembers",
    options: [USER],
    async act(call) {
      const target = await targetOf(call);
      await kick(call.bot, target, call.audit);
      return { summary: `Kicked ${personText(target.user)}.`, userId: target.user.id };
    },
  },
  {
    name: "ban",
    description: "Remove someone and keep them out",
    permission: "BanMembers",
    options: [USER, {
      name: "days",
      description: "Also delete their messages of this many days, up to 7",
      type: "Integer",
    }],
    async act(call) {
      const days = call.given.days ? countIn(call, "days", 0, 7) : 0;
      const target = await targetOf(call);
      await ban(call.bot, target, days * DAY_SECONDS, call.audit);
      const cleanup = days > 0 ? ` and deleted ${counted(days, "day")} of their messages` : "";
      return { summary: `Banned ${personText(target.user)}${cleanup}.`, userId: target.user.id };
    },
  },
  {
    name: "unban",
    description: "Lift a ban",
    permission: "BanMembers",
    options: [{ ...USER, description: "Paste their ID" }],
    async act(call) {
      const target = await targetOf(call);
      await unban(call.bot, target, call.audit);
      return { summary: `Unbanned ${personText(target.user)}.`, userId: target.user.id };
    },
  },
  {
    name: "timeout",
    description: "Stop someone from writing and speaking for a while",
    permission: "ModerateMembers",
    options: [USER, { name: "duration", description: "Such as 10m, 2h or 7d; 28 days at most", required: true }],
    async act(call) {
      const seconds = secondsIn(call, "duration", "m");
      const target = await targetOf(call);
      const until = await timeOut(call.bot, target, seconds * 1000, call.audit);
      return { summary: `Timed out ${personText(target.user)} until ${timeText(until)}.`, userId: target.user.id };
    },
  },
  {
    name: "untimeout",
    description: "End a time-out",
    permission: "ModerateMembers",
    options: [USER],
    async act(call) {
      const target = await targetOf(call);
      const who = personText(target.user);
      if (target.member && !isTimedOut(target.member)) throw new UserError(`${who} is not timed out.`);
      await endTimeOut(call.bot, target, call.audit);
      return { summary: `Ended the time-out of ${who}.`, userId: target.user.id };
    },
  },
];
