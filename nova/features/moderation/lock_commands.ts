import type { DatabaseSync } from "node:sqlite";
import PQueue from "p-queue";
import { lock, planLock, type SavedOverwrite, unlock } from "../../../gateway/moderation/lock.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { uniqueById } from "../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../host/user_error.ts";
import { CHANNEL } from "./options.ts";
import type { StaffCall, StaffCommand, StaffResult } from "./staff_command.ts";
import { channelOf, isStaffRole } from "./targets.ts";

export function lockCommands(): StaffCommand[] {
  // One lock or unlock runs at a time in a server, or each would save the other's half-made change as the earlier state.
  const queues = new Map<string, PQueue>();
  const queued = (act: StaffCommand["act"]) => (call: StaffCall): Promise<StaffResult> =>
    queues.getOrInsertComputed(call.guildId, () => new PQueue({ concurrency: 1 })).add(() => act(call));
  const common: Pick<StaffCommand, "permission" | "options"> = { permission: "ManageChannels", options: [CHANNEL] };
  return [
    { ...common, name: "lock", description: "Stop all but staff from writing in a channel", act: queued(lockChannel) },
    { ...common, name: "unlock", description: "Put a locked channel back as it was", act: queued(unlockChannel) },
  ];
}

async function lockChannel(call: StaffCall): Promise<StaffResult> {
  const { bot, guildId, context } = call;
  const { database } = context.store;
  const channel = await channelOf(call);
  const plan = await planLock(bot, channel, (role) => isStaffRole(context, guildId, role));
  if (plan.overwrites.length === 0) throw new UserError(`<#${channel.id}> is locked already.`);
  // The earlier overwrites are stored first, so that a lock that stops halfway can be undone. Those that a previous
  // lock saved are kept.
  const earlier = uniqueById([...plan.earlier, ...earlierIn(database, channel.id) ?? []]);
  database.prepare("INSERT OR REPLACE INTO channel_locks VALUES (?, ?)").run(channel.id, JSON.stringify(earlier));
  await lock(bot, channel, plan, call.audit).catch((error) => {
    throw new UserError(
      `${asDiscordError(error).message} It may be partly locked: \`/lock\` goes on, \`/unlock\` goes back.`,
    );
  });
  return { summary: `Locked <#${channel.id}>.`, channelId: channel.id };
}

async function unlockChannel(call: StaffCall): Promise<StaffResult> {
  const { database } = call.context.store;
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
