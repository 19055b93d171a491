import { GatewayCloseCodes as Close } from "discord-api-types/v10";

/** The events whose `id` is a server's. Every other event of a server has a `guild_id`. */
const OF_A_SERVER = ["GUILD_CREATE", "GUILD_UPDATE", "GUILD_DELETE"];
const OF_A_SESSION = ["READY", "RESUMED"];

/** Whether a shard has a server or, with none, all that belongs to no server. */
export function carries([id, count], guildId) {
  return id === (guildId ? Number((BigInt(guildId) >> 22n) % BigInt(count)) : 0);
}

export function isForShard(shard, name, payload) {
  return OF_A_SESSION.includes(name) || carries(shard, OF_A_SERVER.includes(name) ? payload.id : payload.guild_id);
}

/** The close code for a shard that this bot cannot have, if any. */
export function shardRefusal({ discord, maxServersOfShard, shardMultiple }, bot, shard) {
  const isWhole = Array.isArray(shard) && shard.length === 2 && shard.every(Number.isInteger);
  if (!isWhole || shard[0] < 0 || shard[0] >= shard[1] || shard[1] % shardMultiple) return Close.InvalidShard;
  const servers = discord.guildsOf(bot).filter(({ id }) => carries(shard, id)).length;
  // A shard holds up to 2,500 servers, but a bot with exactly that many must be sharded already.
  if (servers > maxServersOfShard - Number(shard[1] === 1)) return Close.ShardingRequired;
}
