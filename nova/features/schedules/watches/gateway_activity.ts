import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import type { Shard } from "../../../../gateway/protocol/shard.ts";
import { timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { steadyNow } from "../../../../host/steady_clock.ts";
import type { FeatureContext } from "../../../api/context.ts";

/** Heartbeats come about every 41 s. After this long without one, the link may be dead or the machine asleep. */
const MAX_SILENCE_MS = 120_000;
/** A server's record starts afresh at this size. */
const MAX_PLACES = 10_000;

interface ServerActivity {
  shard: Shard;
  /** Every message since this time has been seen. */
  since: number;
  /** By channel or thread, the time of its last message. */
  lastMessageAt: Map<string, number>;
}

/** Where the Gateway has shown new messages. It saves a watch from listing each channel's archived threads. */
export class GatewayActivity {
  readonly #servers = new Map<string, ServerActivity>();
  readonly #accountId: string;
  /** When each connected shard last proved that no event is missing. */
  readonly #confirmedAt = new WeakMap<Shard, number>();

  constructor({ on, discord }: FeatureContext) {
    this.#accountId = discord.bot.accountId;
    on("gateway", (event, shard) => this.#onEvent(event, shard));
    for (const name of ["connect", "heartbeat"] as const) {
      on(name, (shard) => this.#confirmedAt.set(shard, steadyNow()));
    }
    on("disconnect", (shard) => this.#confirmedAt.delete(shard));
  }

  /** The channels and threads in which a bot has seen a message since a time. Undefined if it may have missed one. */
  placesSince(accountId: string, guildId: string, since: number): string[] | undefined {
    const server = this.#servers.get(guildId);
    const isCurrent = server && steadyNow() - (this.#confirmedAt.get(server.shard) ?? -Infinity) < MAX_SILENCE_MS;
    if (accountId !== this.#accountId || !isCurrent || server.since > since) return undefined;
    return [...server.lastMessageAt].filter(([, at]) => at >= since).map(([id]) => id);
  }

  #onEvent({ t: name, d: data }: GatewayDispatchPayload, shard: Shard): void {
    switch (name) {
      case Dispatch.Ready:
        return this.#servers.forEach((_, guildId) => shard.has(guildId) && this.#servers.delete(guildId));
      case Dispatch.GuildCreate:
        return this.#restart(data.id, shard);
      case Dispatch.GuildDelete:
        return void this.#servers.delete(data.id);
      case Dispatch.MessageCreate: {
        const { guild_id: guildId = "", channel_id: channelId, id } = data;
        const places = this.#servers.get(guildId)?.lastMessageAt;
        places?.set(channelId, Math.max(timeOf(id), places.get(channelId) ?? 0));
        if (places && places.size > MAX_PLACES) this.#restart(guildId, shard);
      }
    }
  }

  #restart(guildId: string, shard: Shard): void {
    this.#servers.set(guildId, { shard, since: discordNow(), lastMessageAt: new Map() });
  }
}
