import type { DatabaseSync } from "node:sqlite";
import PQueue from "p-queue";
import { lock, planLock, type SavedOverwrite, unlock } from "../../../../gateway/moderation/lock.ts";
import { asDiscordError } from "../../../../gateway/protocol/errors.ts";
import { uniqueById } from "../../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../../host/user_error.ts";
import { CHANNEL } from "../options.ts";
import { channelOf, isStaffRole } from "../reach.ts";
import type { Done, StaffCall, StaffCommand } from "../staff_command.ts";

export function lockCommands(): StaffCommand[] {
  // Two at once would each take the other's half-made change for the earlier state.
  const queues = new Map<string, PQueue>();
  const inTurn = (act: StaffCommand["act"]) => (call: StaffCall): Promise<Done> =>
    queues.getOrInsertComputed(call.guildId, () => new PQueue({ concurrency: 1 })).add(() => act(call));
  const common: Pick<StaffCommand, "permission" | "options"> = { permission: "ManageChannels", options: [CHANNEL] };
  return [
    { ...common, name: "lock", description: "Stop all but staff from writing in a channel", act: inTurn(lockChannel) },
    { ...common, name: "unlock", description: "Put a locked channel back as it was", act: inTurn(unlockChannel) },
  ];
}

async function lockChannel(call: StaffCall): Promise<Done> {
  const { bot, guildId, nova: { database, community } } = call;
  const channel = await channelOf(call);
  const plan = await planLock(bot, channel, (role) => isStaffRole(community, guildId, role));
  if (plan.overwrites.length === 0) throw new UserError(`<#${channel.id}> is locked already.`);
  // Stored first, so that a crash halfway can be undone. What an earlier lock changed, and this need not, still counts.
  const earlier = uniqueById([...plan.earlier, ...earlierIn(database, channel.id) ?? []]);
  database.prepare("INSERT OR REPLACE INTO channel_locks VALUES (?, ?)").run(channel.id, JSON.stringify(earlier));
  await lock(bot, channel, plan, call.audit).catch((error) => {
    throw new UserError(
      `${asDiscordError(error).message} It may be partly locked: \`/lock\` goes on, \`/unlock\` goes back.`,
    );
  });
  return { summary: `Locked <#${channel.id}>.`, channelId: channel.id };
}

async function unlockChannel(call: StaffCall): Promise<Done> {
  const { database } = call.nova;
  const channel = await channelOf(call);
  const earlier = earlierIn(database, channel.id);
  if (!earlier) throw new UserError(`<#${channel.id}> was not locked with \`/lock\`, so there is nothing to put back.`);
  await unlock(call.bot, channel, earlier, call.audit);
  database.prepare("DELETE FROM channel_locks WHERE channel_id = ?").run(channel.id);
  return { summary: `Unlocked <#${channel.id}>.`, channelId: channel.id };
}

export function isLocked(database: DatabaseSync, channelId: string): boolean {
  return earlierIn(database, channelId) !== undefined;
}

function earlierIn(database: DatabaseSync, channelId: string): SavedOverwrite[] | undefined {
  const row = database.prepare("SELECT earlier FROM channel_locks WHERE channel_id = ?").get(channelId);
  return row && JSON.parse(`${row.earlier}`);
}
