/** One of the parts into which Discord divides a bot's Gateway events. A small bot has only shard 0 of 1. */
export class Shard {
  constructor(readonly id: number, readonly count: number) {}

  /** Whether this shard gets a server's events. With no server, whether it gets DMs. */
  has(guildId?: string): boolean {
    return shardIdOf(guildId, this.count) === this.id;
  }
}

/** https://discord.com/developers/docs/events/gateway#sharding */
export function shardIdOf(guildId: string | undefined, count: number): number {
  return guildId && count > 1 ? Number((BigInt(guildId) >> 22n) % BigInt(count)) : 0;
}
