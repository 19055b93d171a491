import { carries } from "./emulator/gateway/shards.ts";
import { LONG_AGO } from "./emulator/state/snowflake.ts";
import { setStage, started } from "./nova.ts";

/** How long Nova leaves between two identifies of one bucket. */
export const IDENTIFY_GAP_MS = 5250;

/** The options of an emulator that recommends this many shards, and lets them all identify at once. */
export const sharded = (shards) => ({ gateway: { shards, maxConcurrency: 16 } });

/** Adds a server that falls on one shard of `count`, with these members, and gives its #general. */
export function addChannelOn(discord, [id, count], members) {
  for (let createdAt = LONG_AGO;; createdAt++) {
    if (!carries([id, count], `${BigInt(createdAt - Date.UTC(2015, 0, 1)) << 22n}`)) continue;
    return discord.addServer(`on shard ${id}`, { members, createdAt }).addChannel("general");
  }
}

/** The shard of every server that is not given a time of creation, such as Acme. */
export const usualShard = ({ server }, count) => [...Array(count).keys()].find((id) => carries([id, count], server.id));

/** A stage with `channels`, each in a server on the shard of its index. */
export async function setShardedStage(count, options = {}) {
  const nova = await setStage({ ...options, discord: { ...sharded(count), ...options.discord } });
  const { discord, bot, owner } = nova;
  return Object.assign(nova, {
    channels: Array.from({ length: count }, (_, id) => addChannelOn(discord, [id, count], [bot, owner])),
    connectedOn: (...ids) => connectedOn(nova, ids),
  });
}

/** Returns when exactly these shards are connected, and their clients have read what they were sent. */
export async function connectedOn({ discord, bot }, ids) {
  const live = () => `${discord.gateway.liveSessions(bot).map(({ shard }) => shard[0])}`;
  await discord.until(() => live() === `${ids}`, `shards ${ids} to be connected`);
  await discord.gateway.delivered();
}

export async function openSharded(count, options) {
  const nova = await started(await setShardedStage(count, options));
  await nova.connectedOn(...nova.channels.keys());
  return nova;
}

/** The shard of each identify so far, such as "0/3". */
export const shardsOf = ({ discord }) => discord.gateway.identifies.map(({ shard }) => shard.join("/"));

export async function heartbeat({ discord, clock }) {
  discord.gateway.askForHeartbeat();
  await clock.quiet();
}
