import { isDeepStrictEqual } from "node:util";
import type { Bot } from "../../../../gateway/bot.ts";
import { overwritesOf } from "../../../../gateway/channels/overwrites.ts";
import { isChangedSince, lock, type LockPlan, planLock, unlock } from "../../../../gateway/moderation/lock.ts";
import type { Channel } from "../../../../gateway/protocol/channel.ts";
import {
  asDiscordError,
  DiscordError,
  isOutcomeUnknown,
  withoutToolHints,
} from "../../../../gateway/protocol/errors.ts";
import { uniqueById } from "../../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Action, Effect } from "../actions/attempt.ts";
import { earlierIn, forgetEarlier, otherWriters, saveEarlier } from "../actions/lock_state.ts";
import { CHANNEL } from "../actions/options.ts";
import type { StaffCall, StaffCommand } from "../actions/staff_command.ts";
import { channelOf, isStaffRole } from "../actions/targets.ts";

// Two at once in a channel would each save the other's half-made change as the earlier state.
const COMMON: Pick<StaffCommand, "permission" | "options" | "queuesBy"> = {
  permission: "ManageChannels",
  options: [CHANNEL],
  queuesBy: "channel",
};

export const LOCK_COMMANDS: StaffCommand[] = [
  { ...COMMON, name: "lock", description: "Stop all but staff from writing in a channel", plan: lockAction },
  { ...COMMON, name: "unlock", description: "Put a locked channel back as it was", plan: unlockAction },
];

async function lockAction(call: StaffCall): Promise<Action> {
  const { guildId, context, moderator: { guild } } = call;
  const { database } = context.store;
  const channel = await channelOf(call);
  const planFor = (bot: Bot, one: Channel): Promise<LockPlan> =>
    planLock(bot, one, (role) => isStaffRole(context, guildId, role));
  const plan = await planFor(call.bot, channel);
  if (plan.overwrites.length === 0) throw new UserError(`<#${channel.id}> is locked already.`);
  // What a previous lock saved is kept, unless that lock has been undone by hand.
  const saved = earlierIn(database, channel.id) ?? [];
  const earlier = uniqueById([...plan.earlier, ...isChangedSince(channel, saved) ? saved : []]);
  const done = { summary: `Locked <#${channel.id}>.` };
  return overwriteAction(call, channel, "lock", {
    async write() {
      // Stored first, so that a lock that stops halfway can be undone.
      saveEarlier(database, channel.id, earlier);
      await lock(call.bot, channel, plan, call.audit);
      return done;
    },
    async effectIn(now, bot) {
      if ((await planFor(bot, now)).overwrites.length === 0) return done;
      const writers = otherWriters(context, guild, now).join(", ");
      return {
        summary: `<#${channel.id}> is only partly locked.`,
        aside: `${writers && `${writers} can still write there. `}Lock it again to finish, or unlock it to go back.`,
        isPartial: true,
      };
    },
  });
}

async function unlockAction(call: StaffCall): Promise<Action> {
  const { database } = call.context.store;
  const channel = await channelOf(call);
  const earlier = earlierIn(database, channel.id);
  if (!earlier || !isChangedSince(channel, earlier)) {
    const undone = earlier ? ", or that lock has been undone" : "";
    throw new UserError(`<#${channel.id}> was not locked with \`/lock\`${undone}, so there is nothing to put back.`);
  }
  const finish = (): Effect => {
    forgetEarlier(database, channel.id);
    return { summary: `Unlocked <#${channel.id}>.` };
  };
  return overwriteAction(call, channel, "unlock", {
    write: () => unlock(call.bot, channel, earlier, call.audit).then(finish),
    effectIn: (now) =>
      isChangedSince(now, earlier)
        ? { summary: `<#${channel.id}> is only partly unlocked.`, aside: "Unlock it again to finish.", isPartial: true }
        : finish(),
  });
}

interface OverwriteChange {
  write(): Promise<Effect>;
  /** What a failed write has done all the same, given the channel with its changed overwrites. */
  effectIn(now: Channel, bot: Bot): Promise<Effect> | Effect;
}

/** An action of several writes, which any failure can leave half done. The channel is then read again. */
function overwriteAction(call: StaffCall, channel: Channel, verb: string, change: OverwriteChange): Action {
  const lookUp = async (bot: Bot): Promise<Effect | false> => {
    const now = await bot.channel(channel.id);
    return !isDeepStrictEqual(overwritesOf(now), overwritesOf(channel)) && await change.effectIn(now, bot);
  };
  return {
    intent: `${verb} <#${channel.id}>`,
    channelId: channel.id,
    lookUp,
    apply: () =>
      change.write().catch(async (error) => {
        if (isOutcomeUnknown(error)) throw error;
        const why = withoutToolHints(asDiscordError(error).message);
        const effect = await lookUp(call.bot.withShortTimeout).catch((cause) => {
          throw new DiscordError("outcome_unknown", why, { cause: asDiscordError(cause) });
        });
        if (!effect) throw new UserError(`${why} Nothing has changed there.`);
        return effect.isPartial ? { ...effect, aside: `${why} ${effect.aside}` } : effect;
      }),
  };
}
