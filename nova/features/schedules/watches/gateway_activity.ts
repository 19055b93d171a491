import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { steadyNow } from "../../../../host/steady_clock.ts";
import type { FeatureContext } from "../../../api/context.ts";

/** Heartbeats come about every 41 s. After this long without one, the link may be dead or the machine asleep. */
const MAX_SILENCE_MS = 120_000;
/** A server's record starts afresh at this size. */
const MAX_PLACES = 10_000;

interface ServerActivity {
  /** Every message since this time has been seen. */
  since: number;
  /** By channel or thread, the time of its last message. */
  lastMessageAt: Map<string, number>;
}

/** Where the Gateway has shown new messages. It saves a watch from listing each channel's archived threads. */
export class GatewayActivity {
  readonly #servers = new Map<string, ServerActivity>();
  readonly #accountId: string;
  /** When the Gateway last proved that no event is missing. */
  #confirmedAt = -Infinity;

  constructor({ on, discord }: FeatureContext) {
    this.#accountId = discord.bot.accountId;
    on("gateway", (event) => this.#onEvent(event));
    for (const name of ["connect", "heartbeat"] as const) on(name, () => this.#confirmedAt = steadyNow());
    on("disconnect", () => this.#confirmedAt = -Infinity);
  }

  /** The channels and threads in which a bot has seen a message since a time. Undefined if it may have missed one. */
  placesSince(accountId: string, guildId: string, since: number): string[] | undefined {
    const server = this.#servers.get(guildId);
    const isCurrent = steadyNow() - this.#confirmedAt < MAX_SILENCE_MS;
    if (accountId !== this.#accountId || !isCurrent || !server || server.since > since) return undefined;
    return [...server.lastMessageAt].filter(([, at]) => at >= since).map(([id]) => id);
  }

  #onEvent({ t: name, d: data }: GatewayDispatchPayload): void {
    switch (name) {
      case Dispatch.Ready:
        return this.#servers.clear();
      case Dispatch.GuildCreate:
        return this.#restart(data.id);
      case Dispatch.GuildDelete:
        return void this.#servers.delete(data.id);
      case Dispatch.MessageCreate: {
        const { guild_id: guildId = "", channel_id: channelId, id } = data;
        const places = this.#servers.get(guildId)?.lastMessageAt;
        places?.set(channelId, Math.max(timeOf(id), places.get(channelId) ?? 0));
        if (places && places.size > MAX_PLACES) this.#restart(guildId);
      }
    }
  }

  #restart(guildId: string): void {
    this.#servers.set(guildId, { since: discordNow(), lastMessageAt: new Map() });
  }
}
